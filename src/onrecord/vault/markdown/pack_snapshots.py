"""Reads whole packs for an export, from one snapshot and through the recall gate."""

from collections.abc import Collection

from onrecord.ledger.verified_records import check_envelope, load_all
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.manifests import read_manifest
from onrecord.model.queries import Selection
from onrecord.model.recall import Hit
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Purpose, Status
from onrecord.policy.recall_gate import RecallGate
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.markdown.page_writer import PackSnapshot
from onrecord.vault.packs import loader
from onrecord.vault.packs.archive import archived
from onrecord.vault.packs.manifest_records import manifest_records
from onrecord.vault.staleness.judge import Staleness

_GATE = RecallGate(purpose=Purpose.ANSWER)


def take(
    context: Context,
    author: Author,
    names: Collection[str] | None,
    agent: str | None,
    *,
    strict: bool = True,
) -> list[PackSnapshot]:
    """Return snapshots of the named packs, or of all packs if `names` is None.

    Args:
        agent: Leave out the packs that this agent may not read.
        strict: Raise `InputError` if a named pack has no record in use.
    """
    with context.store.reading(author.principal) as reader:
        in_use = {pack for status, _, pack, _ in reader.tally() if status == Status.ACTIVE}
        wanted = in_use if names is None else {loader.require_pack(author, n) for n in names}
        if strict and (missing := sorted(wanted - in_use)):
            raise InputError(
                "not_found", f"There is no pack {missing[0]}. `onrecord pack list` has the names."
            )
        if agent is not None:
            wanted = set(
                filter(rights.reach_of(reader, inputs.name(agent, "agent")).may_read, wanted)
            )
        staleness = Staleness(context, reader, author)
        return [_snapshot(reader, name, staleness) for name in sorted(wanted & in_use)]


def packs_of(context: Context, principal: str, ids: Collection[str]) -> set[str]:
    """Return the names of the packs that these records belong to."""
    with context.store.reading(principal) as reader:
        envelopes = (check_envelope(row, principal) for row in reader.records(ids).values())
        return {envelope.pack for envelope in envelopes if envelope}


def unforgotten(context: Context, principal: str, ids: Collection[str]) -> list[str]:
    """Return the ids of those of these records that are not forgotten."""
    with context.store.reading(principal) as reader:
        return [i for i, s in reader.standings(ids).items() if s.status is not Status.FORGOTTEN]


def _snapshot(reader: Reader, name: str, staleness: Staleness) -> PackSnapshot:
    scope = Selection(pack=name)
    described, cold = manifest_records(reader, scope).get(name), archived(reader, name)
    manifest = read_manifest(described.text) if described else None
    ids = loader.ids_by_priority(reader, scope)
    records = {record.id: record for record in load_all(reader, ids)}
    recall = loader.judged(ids, records, _GATE, scope, staleness)
    parts: dict[str | None, list[Hit]] = {}
    for hit in recall.hits:
        parts.setdefault(loader.topic_of(records[hit.id], manifest, cold), []).append(hit)
    damaged = tuple(item.id for item in recall.withheld)
    return PackSnapshot(name=name, manifest=described, parts=parts, damaged=damaged)
