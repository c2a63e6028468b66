"""Erases a record with its earlier versions and all that was derived from any of them.

It follows links without checking them, because a damaged record must be erasable too.
"""

from collections.abc import Callable, Collection, Mapping

from onrecord.language.words import wording
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import decode_event, require_id
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change, Role
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER, Content
from onrecord.model.results import ErasedRecord, Erasure
from onrecord.model.vocabulary import Basis, Status
from onrecord.policy.grounding.checksums import telling_checksums
from onrecord.policy.sessions import scratch
from onrecord.store import reserve
from onrecord.store.interface import Reader
from onrecord.store.source_log import remove_from_logs
from onrecord.vault.context import Context
from onrecord.vault.erasure import backup_register, file_cleanup
from onrecord.vault.erasure.captured_copies import captured_copies, notes_of_the_same_turn
from onrecord.vault.import_batches import clear_abandoned
from onrecord.vault.origins.recorder import forget_origins

# Maps the ids to erase to their relation ("target", "copy", ...). Descendants are erased too.
Choice = Callable[[Reader], dict[str, str]]


def named(*given: object) -> Choice:
    """Return a `Choice` of these records, their earlier versions and their captured copies."""

    def choose(reader: Reader) -> dict[str, str]:
        targets = dict.fromkeys((require_id(reader, each) for each in given), "target")
        earlier = (i for target in targets for i in _earlier_versions(reader, target))
        chosen = targets | {i: "earlier_version" for i in earlier if i not in targets}
        return chosen | dict.fromkeys(captured_copies(reader, chosen), "copy")

    return choose


def preview(context: Context, principal: str, choose: Choice) -> Erasure:
    """Return what `forget` would erase, without erasing it. The read is logged."""
    with context.store.reading(principal) as reader:
        planned, _ = _plan(reader, choose(reader))
        ids = [item.id for item in planned.records]
        files = file_cleanup.planned(context, reader, ids)
    context.audit_read(principal, OWNER, "preview_forget", ids)
    return planned.replace(files=files)


def forget(context: Context, principal: str, choose: Choice, shown: Erasure | None) -> Erasure:
    """Erase the chosen records, all that was derived from them, and their traces in files.

    Args:
        shown: The preview that the owner agreed to, if there was one.

    Raises:
        InputError: `changed`, if a record would be erased that `shown` does not list.
    """
    with reserve.lent(context.folder):
        return _forget(context, principal, choose, shown)


def _forget(context: Context, principal: str, choose: Choice, shown: Erasure | None) -> Erasure:
    # An import that was cut short may have left a copy of the text.
    clear_abandoned(context, principal)
    with context.transaction(principal) as transaction:
        planned, contents = _plan(transaction.store, choose(transaction.store))
        ids = [item.id for item in planned.records]
        if shown is not None and not set(ids) <= {item.id for item in shown.records}:
            raise InputError("changed", "More would go now than the preview showed. Look again.")
        # Purge before the commit: afterwards the text to search the scratch data for is gone.
        purged = purge_scratch(context, principal, contents)
        Tombstones(context.key, principal).leave(transaction.store, contents)
        forget_origins(context, transaction, contents)
        backed_up = backup_register.backups_holding(transaction.store, ids)
        retire_outdated(transaction, ids)
        erase(transaction, ids)
    files = file_cleanup.settle(context, principal, ids) + backup_register.settle(
        context, principal, backed_up
    )
    finished = context.finish_erasure(own=True) and not any(file.problem for file in files)
    return planned.replace(
        status="erased" if finished else "pending",
        files=files,
        records=tuple(item.replace(text=None) for item in planned.records),
        scratch=purged,
    )


def retire_outdated(transaction: Transaction, doomed: Collection[str]) -> None:
    """Retire the inputs of corrected merges in `doomed`, so that erasure does not revive them."""
    for outdated in _outdated_inputs(transaction.store, doomed):
        transaction.append(Change(action=Action.RETIRE, actor=OWNER, record=outdated))


def erase(transaction: Transaction, ids: Collection[str]) -> None:
    """Append a forget event for each record, and erase its content."""
    for record_id in ids:
        transaction.append(Change(action=Action.FORGET, actor=OWNER, record=record_id))
        transaction.store.erase(record_id)


def purge_scratch(context: Context, principal: str, contents: Collection[Content]) -> int:
    """Remove traces of these contents from session logs and scratch data.

    Return the number of scratch items that were removed.
    """
    texts = [text for c in contents for text in (c.text, c.subject, c.origin) if text]
    if texts:
        remove_from_logs(context.folder, principal, telling_checksums("\n".join(texts)))
    return context.purge_scratch(principal, lambda kept: scratch.has_trace_of(kept, texts))


def descendants(reader: Reader, ids: Collection[str]) -> list[str]:
    """Return the ids of all records derived from these, nearest first."""
    found = dict.fromkeys(ids)
    frontier = list(ids)
    while frontier:
        children = reader.records_naming(frontier, (Role.PARENT,))
        frontier = [child for child in children if child not in found]
        found |= dict.fromkeys(frontier)
    return list(found)[len(ids) :]


def _plan(reader: Reader, chosen: dict[str, str]) -> tuple[Erasure, list[Content]]:
    """Return a preview of erasing these records and their descendants, and their contents."""
    relations = chosen | dict.fromkeys(descendants(reader, chosen), "derived")
    rows = reader.records(relations)
    contents = {i: row.content for i in relations if (row := rows.get(i)) and row.content}
    records = tuple(
        ErasedRecord(id=i, relation=relation, text=contents[i].text if i in contents else None)
        for i, relation in relations.items()
        if i in contents or relation == "target"
    )
    reactivated = _reactivated(reader, relations)
    planned = Erasure(
        status="preview",
        count=len(records),
        records=records,
        reactivated=reactivated,
        remaining=tuple(sorted(_remaining(reader, contents) - {*relations, *reactivated})),
        scratch=0,
    )
    return planned, list(contents.values())


def _earlier_versions(reader: Reader, target: str) -> list[str]:
    """Return the records that `target` replaced, directly or through other versions.

    Only replacements that took effect count: forgetting a held revision must not erase the fact
    that it proposed to replace.
    """
    found = {target: None}
    frontier = [target]
    while frontier:
        aimed_at = {
            i for change in _changes(reader, frontier, Role.SUBJECT) for i in change.replaces
        }
        frontier = [
            record_id
            for record_id, standing in reader.standings(sorted(aimed_at - found.keys())).items()
            if found.keys() & standing.replaced_by
        ]
        found |= dict.fromkeys(frontier)
    return list(found)[1:]


def _reactivated(reader: Reader, doomed: Collection[str]) -> tuple[str, ...]:
    """Return the merge inputs that come back into use when these records are erased."""
    merges = [c for c in _changes(reader, doomed, Role.SUBJECT) if c.basis is Basis.MERGED]
    inputs = {record_id for merge in merges for record_id in merge.replaces}
    inputs -= {*doomed, *_outdated_inputs(reader, doomed)}
    return tuple(
        record_id
        for record_id, standing in reader.standings(sorted(inputs)).items()
        if standing.status is Status.SUPERSEDED
        and set(standing.replaced_by) <= {merge.record for merge in merges}
    )


def _outdated_inputs(reader: Reader, doomed: Collection[str]) -> list[str]:
    """Return the inputs of those merges in `doomed` that have since been corrected.

    They must not come back into use when the merge is erased.
    """
    merges = [
        c.record or "" for c in _changes(reader, doomed, Role.SUBJECT) if c.basis is Basis.MERGED
    ]
    corrected = [i for i, s in reader.standings(merges).items() if set(s.replaced_by) - set(doomed)]
    earlier = {i for merge in corrected for i in _earlier_versions(reader, merge)}
    return sorted(earlier - set(doomed))


def _remaining(reader: Reader, contents: Mapping[str, Content]) -> set[str]:
    """Return records that may say the same, which the owner may want to forget as well."""
    later = reader.records_naming(contents, (Role.REPLACED, Role.CONTESTED))
    kept = {i for i, row in reader.records(later).items() if row.content}
    kept.update(notes_of_the_same_turn(reader, contents))
    wordings = {wording(content.text) for content in contents.values()}
    return kept.union(*(reader.find(Selection(wording=text)) for text in wordings))


def _changes(reader: Reader, ids: Collection[str], role: Role) -> list[Change]:
    events = map(decode_event, reader.events_naming(ids, (role,)))
    return [event.change for event in events if event]
