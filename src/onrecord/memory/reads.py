"""Reads memories through the recall gate, and puts them in the form of Mem0's results."""

import hashlib
from collections.abc import Collection, Iterable, Sequence, Set
from itertools import islice
from typing import Any

from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words
from onrecord.ledger.verified_records import load, load_all, require, resolve
from onrecord.memory.accounts import Account
from onrecord.memory.filters import Filter
from onrecord.memory.tag_index import TagIndex
from onrecord.memory.tags import Tags
from onrecord.model.canonical import timestamp
from onrecord.model.queries import Candidate, Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Freshness, Purpose, Status
from onrecord.policy.recall_gate import RecallGate, freshness
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.reads.read_log import log_read_and_attach_receipt
from onrecord.vault.reads.recall_query import RecallRequest, search_without_audit
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.staleness.later_statements import StoreLookup, corrections_of, updates_of

Item = dict[str, Any]

# The same question, asked earlier, is the best match for a query and no answer to it.
_QUESTIONS_SHARE = 0.5
_QUESTION_MARKS = ("?", "？")


def search(
    context: Context,
    index: TagIndex,
    account: Account,
    request: RecallRequest,
    wanted: Filter,
    *,
    expired: bool,
) -> list[Item]:
    """Return the best of an account's memories, ranked among those that match the filter."""
    author = account.author()
    # Most searches are of all that a user has, and need no look at the others' tags.
    for is_narrowed in (wanted.fields != {"user_id"}, True):
        if is_narrowed:
            rows = index.matching(account, wanted, expired=expired)
            if not rows:
                return []
            serials = tuple(row.serial for row in rows)
            request = request.replace(scope=request.scope.replace(serials=serials))
        recall = search_without_audit(context, author, request)
        with context.store.reading(account.principal) as reader:
            records = load(reader, [hit.id for hit in recall.hits])
        kept = {i for i, record in records.items() if _is_wanted(account, record, wanted, expired)}
        if is_narrowed or len(kept) == len(records):
            break
    if recall.purpose is Purpose.ACT:
        with context.store.reading(account.principal) as reader:
            kept = {i for i in kept if not _is_corrected(reader, account, records[i], wanted)}
    recall = recall.replace(hits=tuple(hit for hit in recall.hits if hit.id in kept))
    log_read_and_attach_receipt(context, author, "recall", recall, recall.purpose)
    items = (
        _item(account, records[hit.id], hit.freshness, hit.stale_because)
        | {"score": hit.score, "weak": hit.weak}
        for hit in recall.hits
    )
    return _with_questions_lowered(items, request.query.text)


def newest(
    context: Context,
    index: TagIndex,
    account: Account,
    wanted: Filter,
    purpose: Purpose,
    count: int,
    *,
    expired: bool,
) -> list[Item]:
    """Return the newest of an account's memories that match the filter."""
    rows = sorted(index.matching(account, wanted, expired=expired), reverse=True)
    with context.store.reading(account.principal) as reader:
        records = load_all(reader, [row.id for row in rows])
        matches = (r for r in records if _is_wanted(account, r, wanted, expired))
        if purpose is Purpose.ACT:
            matches = (r for r in matches if not _is_corrected(reader, account, r, wanted))
        items = _gated(context, reader, account, matches, purpose, count)
    _audit(context, account, "list", items)
    return list(items.values())


def one(context: Context, account: Account, record: Record) -> Item | None:
    """Return a memory's present version, or None if it is not in use."""
    with context.store.reading(account.principal) as reader:
        items = _gated(context, reader, account, [record], Purpose.ANSWER, 1)
    _audit(context, account, "get", items)
    return items.get(record.id)


def versions(context: Context, account: Account, prefix: str) -> list[Record]:
    """Return the versions of a memory that are or were in use, oldest first.

    Raises:
        StoreError: Its first version does not match the ledger (`failed_check`).
    """
    with context.store.reading(account.principal) as reader:
        found = [require(reader, prefix)] if resolve(reader, prefix) else []
        if not found or not found[0].status.admitted or Tags.of(found[0]._attachments).first:
            return []
        while later := [r for r in load(reader, found[-1].replaced_by).values() if r not in found]:
            found.append(later[-1])
    return found


def history(context: Context, account: Account, records: Sequence[Record]) -> list[Item]:
    """Return an entry for each of a memory's versions."""
    _audit(context, account, "history", [record.id for record in records])
    return [
        {
            "id": account.memory_id(record.id),
            "memory_id": account.memory_id(records[0].id),
            "old_memory": before and before.text,
            "new_memory": record.text,
            "event": "UPDATE" if before else "ADD",
            **_times(record, tags := Tags.of(record._attachments)),
            "is_deleted": False,
            "actor_id": tags.actor_id,
            "role": tags.role,
            "trust": record.trust.value,
        }
        for before, record in zip([None, *records], records, strict=False)
    ]


def outdated(reader: Reader, records: Iterable[Record]) -> Collection[str]:
    """Return the ids of those records that a later statement changes."""
    lookup = StoreLookup(reader, Selection(statuses=(Status.ACTIVE,)))
    shown = [Candidate.of(record) for record in records]
    return {*updates_of(reader, shown, None, lookup), *corrections_of(reader, shown, bool)}


def _is_corrected(reader: Reader, account: Account, record: Record, wanted: Filter) -> bool:
    """Return whether the speaker has since said the same with another value.

    One that the filter leaves out does not count, as it may be about another trip or another shop.
    """
    speaker = Tags.of(record._attachments).actor_id

    def counts(other: Record) -> bool:
        same_speaker = Tags.of(other._attachments).actor_id == speaker
        return same_speaker and _is_wanted(account, other, wanted, expired=False)

    return bool(corrections_of(reader, [Candidate.of(record)], counts))


def _gated(
    context: Context,
    reader: Reader,
    account: Account,
    records: Iterable[Record],
    purpose: Purpose,
    count: int,
) -> dict[str, Item]:
    """Return, by record id, the first `count` of the records that the recall gate lets through."""
    gate, staleness = RecallGate(purpose=purpose), Staleness(context, reader, account.author())
    allowed = (
        record
        for record in records
        if not gate.reason_to_withhold(
            record.status, record.trust, stale=bool(staleness.why(record))
        )
    )
    shown = list(islice(allowed, count))
    changed, items = outdated(reader, shown), {}
    for record in shown:
        cause = staleness.why(record)
        fresh = freshness(record.status, conflicting=record.id in changed, stale=bool(cause))
        items[record.id] = _item(account, record, fresh, cause)
    return items


def _is_wanted(account: Account, record: Record, wanted: Filter, expired: bool) -> bool:
    tags = Tags.of(record._attachments)
    fields = tags.searchable(account.user_id, timestamp(record.at))
    return (expired or not tags.has_expired) and wanted.matches(fields)


def _item(account: Account, record: Record, fresh: Freshness, cause: str | None) -> Item:
    tags = Tags.of(record._attachments)
    return {
        "id": account.memory_id(tags.first or record.id),
        "memory": record.text,
        "hash": hashlib.md5(record.text.encode(), usedforsecurity=False).hexdigest(),
        "metadata": tags.metadata,
        **_times(record, tags),
        **({"user_id": account.user_id} if account.user_id else {}),
        **tags.shown(),
        "trust": record.trust.value,
        "freshness": fresh.value,
        **({"stale_because": cause} if cause else {}),
    }


def _times(record: Record, tags: Tags) -> dict[str, str]:
    changed = record.recorded_at if tags.first else record.at
    created = tags.created_at or record.at.isoformat()
    return {"created_at": created, "updated_at": changed.isoformat()}


def _with_questions_lowered(items: Iterable[Item], query: str) -> list[Item]:
    """Return the items in order, but with the questions that add little to the query moved down."""
    asked = content_words(query)
    ordered: list[Item] = []
    questions: list[Item] = []
    for item in items:
        (questions if _only_asks(item["memory"], asked) else ordered).append(item)
    for item in questions:
        item["score"] = score = round(item["score"] * _QUESTIONS_SHARE, 4)
        ordered.insert(sum(other["score"] >= score for other in ordered), item)
    return ordered


def _only_asks(text: str, asked: Set[str]) -> bool:
    """Return whether a text is all questions, and mostly in the query's words."""
    if not text.rstrip().endswith(_QUESTION_MARKS):
        return False
    words = content_words(text)
    asks = all(sentence.endswith(_QUESTION_MARKS) for sentence in split_sentences(text))
    return asks and len(words - asked) <= len(words & asked)


def _audit(context: Context, account: Account, action: str, ids: Iterable[str]) -> None:
    context.audit_read(account.principal, account.author().actor, action, ids)
