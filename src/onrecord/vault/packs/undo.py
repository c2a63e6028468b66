"""Undoes a consolidation, or one merge. Nothing is erased: the ledger only gains events."""

from onrecord.ledger.declarations import declare, declared
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import load, require
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change
from onrecord.model.records import OWNER
from onrecord.model.results import Consolidation, Merge, Record
from onrecord.model.vocabulary import Reason, Status
from onrecord.store.interface import Reader
from onrecord.vault.packs import archive

CONSOLIDATION = "consolidation"  # the writer of merges and rules

_RUNS = "consolidation"  # each step of a run, named by what it made, with the run as its value
_APART = "kept apart"
_ARCHIVE = "archive"


def note_merge(transaction: Transaction, run: str, merge_id: str) -> None:
    """Record that a run made this merge or rule."""
    declare(transaction, _RUNS, merge_id, run)


def note_archive(transaction: Transaction, run: str, pack: str) -> None:
    """Record that a run archived records of this pack."""
    declare(transaction, _RUNS, f"{_ARCHIVE} {run} {pack}", run)


def kept_apart(reader: Reader) -> set[str]:
    """Return the records that must not be merged, because the owner undid a merge of them."""
    return {i for event in declared(reader, _APART).values() for i in event.change.concerns}


def undo_run(transaction: Transaction) -> Consolidation:
    """Undo the latest run that is not yet undone, and return what was reversed.

    A merge that was revised since is left alone.

    Raises:
        InputError: If there is no such run.
    """
    steps = declared(transaction.store, _RUNS)
    if not steps:
        raise InputError("not_found", "There is no consolidation to undo.")
    run = max(steps.values(), key=lambda event: event.order).change.value
    names = [name for name, event in steps.items() if event.change.value == run]
    for name in names:
        declare(transaction, _RUNS, name, "")
    packs = [name.split()[-1] for name in names if name.startswith(_ARCHIVE)]
    made = load(transaction.store, [name for name in names if not name.startswith(_ARCHIVE)])
    undone = [record for record in made.values() if _can_be_undone(record)]
    return _undo(transaction, undone).replace(
        archived=tuple(
            i for pack in packs for i in archive.unarchive_records(transaction, pack, run)
        ),
        skipped=sum(bool(record.replaced_by) for record in made.values()),
    )


def undo_merge(transaction: Transaction, given: object) -> Consolidation:
    """Undo one merge, and return what was reversed.

    The owner has found it wrong, so its inputs are never merged again.

    Raises:
        InputError: If `given` does not name a merge in use or a proposed rule.
    """
    record = require(transaction.store, given)
    if not _can_be_undone(record):
        raise InputError(
            "not_a_merge", "That is not a merge in use. Give the id that `consolidate` showed."
        )
    declare(transaction, _APART, record.id, "undone", record.derived_from)
    return _undo(transaction, [record])


def _can_be_undone(record: Record) -> bool:
    """Return whether a record is a merge in use, or a rule that awaits review.

    This goes by its links, since confirming a merge changes its basis.
    """
    merges = len(record.derived_from) > 1 and set(record.replaces) <= set(record.derived_from)
    proposed = record.status is Status.REVIEW and record.writer == CONSOLIDATION
    return merges and bool(record.replaces) and (record.status is Status.ACTIVE or proposed)


def _undo(transaction: Transaction, records: list[Record]) -> Consolidation:
    for record in records:
        transaction.append(Change(action=Action.RETIRE, actor=OWNER, record=record.id))
    return Consolidation(
        merges=tuple(_merge(r) for r in records if Reason.PROPOSED not in r.reasons),
        rules=tuple(_merge(r) for r in records if Reason.PROPOSED in r.reasons),
        applied=True,
    )


def _merge(record: Record) -> Merge:
    return Merge(id=record.id, text=record.text, trust=record.trust, inputs=record.derived_from)
