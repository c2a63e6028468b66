"""Loads one pack through the recall gate."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import cast

from onrecord.ledger.verified_records import load_all
from onrecord.model import inputs, limits
from onrecord.model.errors import InputError
from onrecord.model.manifests import (
    ARCHIVE,
    Manifest,
    read_manifest,
)
from onrecord.model.pack_results import Pack
from onrecord.model.packs import named_pack
from onrecord.model.queries import Candidate, Selection
from onrecord.model.recall import Hit, Recall
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Freshness, Kind, Purpose, Status
from onrecord.policy.likeness.contradictions import contradicting_groups
from onrecord.policy.pack_routing import topics_for
from onrecord.policy.recall_gate import RecallGate
from onrecord.search.terms import Query
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.packs.archive import archived
from onrecord.vault.packs.manifest_records import manifest_records
from onrecord.vault.reads.hits import gated
from onrecord.vault.reads.read_log import log_read_and_attach_receipt
from onrecord.vault.staleness.judge import Staleness

# What is worth loading first. The other kinds follow.
KINDS = (Kind.PREFERENCE, Kind.PROCEDURE, Kind.POINTER, Kind.GOAL, Kind.DECISION, Kind.FACT)

_NO_QUERY = Query(text="", terms=(), identifiers=())


class LoadRequest(Value):
    """The validated arguments of a request to load a pack."""

    pack: str
    topic: str | None
    gate: RecallGate
    k: int
    offset: int


def read_request(
    author: Author, pack: object, topic: object, purpose: object, k: object, offset: object
) -> LoadRequest:
    """Validate a caller's arguments for loading a pack, and raise `InputError` on a bad one."""
    label = inputs.label(topic, "topic")
    return LoadRequest(
        pack=require_pack(author, pack),
        topic=label and label.lower(),
        gate=RecallGate(purpose=inputs.choice(purpose, Purpose, "purpose")),
        k=inputs.number(k, "k", 1, limits.PACK_RECORDS),
        offset=inputs.number(offset, "offset", 0, limits.PACK_RECORDS),
    )


def require_pack(author: Author, pack: object) -> str:
    """Return the full name of the given pack, or raise `InputError` if it is empty or invalid."""
    if name := named_pack(inputs.pack(pack), author.projects):
        return name
    raise InputError("invalid_name", "Name a pack.")


def load_pack(context: Context, author: Author, request: LoadRequest) -> Pack:
    """Return one page of a pack or of its topic, and log the read.

    A pack that the agent may not read looks as empty as one that does not exist.
    """
    with context.store.reading(author.principal) as reader:
        scope = rights.readable(reader, author, Selection(pack=request.pack))
        described = manifest_records(reader, scope).get(request.pack)
        manifest = read_manifest(described.text) if described else None
        pack = _load(reader, scope, request, manifest, Staleness(context, reader, author))
    if described:
        context.audit_read(author.principal, author.actor, "load_manifest", [described.id])
    return cast(Pack, log_read_and_attach_receipt(context, author, "load", pack, pack.purpose))


def topic_of(record: Record, manifest: Manifest | None, cold: Collection[str]) -> str | None:
    """Return the topic that a record is filed under, or None if it is always loaded.

    Args:
        cold: The ids of the pack's archived records.
    """
    if record.id in cold:
        return ARCHIVE
    if record.pinned or manifest is None:
        return None
    return next(iter(topics_for(f"{record.text}\n{record.subject or ''}", manifest)), None)


def _load(
    reader: Reader,
    scope: Selection,
    request: LoadRequest,
    manifest: Manifest | None,
    staleness: Staleness,
) -> Pack:
    if request.topic not in (None, ARCHIVE, *(manifest.topics if manifest else ())):
        raise InputError("not_found", "There is no such topic. Load the pack to see its topics.")
    ids, cold = ids_by_priority(reader, scope), archived(reader, request.pack)
    wanted = [record_id for record_id in ids if (record_id in cold) == (request.topic == ARCHIVE)]
    read = wanted[: limits.PACK_RECORDS]
    records = {record.id: record for record in load_all(reader, read)}
    filed = {record.id: topic_of(record, manifest, cold) for record in records.values()}
    chosen = [i for i in read if filed.get(i, request.topic) == request.topic]
    recall = judged(chosen, records, request.gate, scope, staleness)
    counts = Counter(filter(None, filed.values())) | Counter({ARCHIVE: len(cold & {*ids})})
    hits = sorted(recall.hits, key=lambda hit: not hit.trust.vouched)[request.offset :]
    held = reader.count(scope.replace(statuses=(Status.QUARANTINED, Status.REVIEW)))
    return Pack(
        name=request.pack,
        manifest=manifest,
        topic=request.topic,
        topics=dict(sorted(counts.items())),
        purpose=recall.purpose,
        hits=_marked(reader, hits[: request.k], records, request.gate.showable(scope)),
        withheld=recall.withheld[: limits.HITS],
        omitted=len(hits[request.k :]) + len(wanted) - len(read),
        withheld_omitted=len(recall.withheld[limits.HITS :]) + held,
    )


def _marked(
    reader: Reader, hits: Sequence[Hit], records: dict[str, Record], showable: Selection
) -> tuple[Hit, ...]:
    """Return the hits, with those that a later record changes labelled as conflicting."""
    # Imported late: every command that opens a session imports this module.
    from onrecord.vault.staleness.later_statements import StoreLookup, updates_of

    current = [Candidate.of(records[hit.id]) for hit in hits if hit.freshness is Freshness.CURRENT]
    outdated = updates_of(reader, current, None, StoreLookup(reader, showable))
    return tuple(
        hit.replace(freshness=Freshness.CONFLICTING) if hit.id in outdated else hit for hit in hits
    )


def ids_by_priority(reader: Reader, scope: Selection) -> list[str]:
    """Return the ids in use, most valuable first, without manifests.

    Pinned records come first, then each of `KINDS`, then the rest. Each group is newest first.
    """
    active = scope.replace(statuses=(Status.ACTIVE,))
    ranks = (active.replace(pinned=True), *(active.replace(kind=kind) for kind in KINDS), active)
    manifests = set(reader.find(active.replace(kind=Kind.MANIFEST)))
    ids = dict.fromkeys(record_id for rank in ranks for record_id in reader.find(rank))
    return [record_id for record_id in ids if record_id not in manifests]


def judged(
    ids: Sequence[str],
    records: dict[str, Record],
    gate: RecallGate,
    scope: Selection,
    staleness: Staleness,
) -> Recall:
    """Pass these records through the recall gate, flagging those that contradict each other.

    An id that is not in `records` has failed its check, and is listed as withheld.
    """
    conflicting = {
        record.id
        for group in contradicting_groups(records.values())
        for record in group
        if any(other is not record and not record.trust.outranks(other.trust) for other in group)
    }
    blank = Candidate(id="", score=0, text="", subject=None, pack="", at="")
    candidates = [blank.replace(id=i, conflicting=i in conflicting) for i in ids]
    return gated(records, candidates, gate, scope, _NO_QUERY, staleness)
