"""Finds the owner's last decision on a record, and takes it back.

Nothing is erased: the ledger gains an event, which `policy/fold.py` cancels against the decision.
"""

from collections.abc import Iterable
from datetime import datetime

from onrecord.admin.record_pages import audit_shown
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import history, load, require
from onrecord.model.display import short
from onrecord.model.errors import InputError
from onrecord.model.events import UNDO, Action, Change
from onrecord.model.records import OWNER
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Reason, Status
from onrecord.policy.fold import DECISIONS, without_undone
from onrecord.store.interface import Reader
from onrecord.vault.erasure.record_erasure import descendants
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner

# What release 0.1.0 takes an undo for. For any other decision, that is a hold.
_OPPOSITES = {
    Action.PIN: Action.UNPIN,
    Action.UNPIN: Action.PIN,
    Action.DECLINE_FORGET: Action.REQUEST_FORGET,
}


class PastDecision(Value):
    """A decision that can be undone: what the owner did to one record at one time."""

    at: datetime
    actions: tuple[Action, ...]
    replaced: tuple[Record, ...]


def last_decision(reader: Reader, record: Record) -> PastDecision | None:
    """Return the owner's last decision on a record, unless something has happened to it since.

    A write of the owner's is a decision too. An agent's request to forget does not count as a
    later event, or any agent could keep a decision from being undone.
    """
    events = [
        event
        for event in without_undone(history(reader, [record.id]))
        if (event.change.record in record.replaced_by and record.id in event.change.replaces)
        or (event.change.record == record.id and event.change.action is not Action.REQUEST_FORGET)
    ]
    last = [event.change for event in events if event.at == events[-1].at]
    if not all(_is_decision(change) and change.record == record.id for change in last):
        return None
    replaced = load(reader, [i for change in last for i in change.replaces]).values()
    return PastDecision(
        at=events[-1].at, actions=tuple(change.action for change in last), replaced=tuple(replaced)
    )


def last_decisions(owner: Owner, records: Iterable[Record]) -> list[PastDecision | None]:
    """Return `last_decision` for each record, and audit the replaced records as shown."""
    with context_of(owner).store.reading(owner.principal) as reader:
        found = [last_decision(reader, record) for record in records]
    audit_shown(owner, "review", [r.id for past in found if past for r in past.replaced])
    return found


def undo(owner: Owner, ids: Iterable[str], at: datetime | None = None) -> list[Record]:
    """Undo the last decision on all of these records or on none, and return them.

    Args:
        at: When that decision was made. If it has been undone already, nothing changes.

    Raises:
        InputError: A record's last event is not a decision of the owner's, or not that one.
    """
    with context_of(owner).transaction(owner.principal) as transaction:
        store = transaction.store
        wanted = list(dict.fromkeys(require(store, given).id for given in ids))
        for record_id in reversed(wanted):
            record = require(store, record_id)
            past = last_decision(store, record)
            if past and at in (None, past.at):
                _undo(transaction, record, past)
            elif not (at and _was_undone(store, record, at)):
                raise InputError(
                    "changed" if at else "not_found",
                    f"There is nothing to undo on record {short(record.id)}, or it has changed "
                    "since that decision. Look at its history.",
                )
        return [require(store, record_id) for record_id in wanted]


def _undo(transaction: Transaction, record: Record, past: PastDecision) -> None:
    # A write cannot be cancelled, but its record can leave use and free what it had replaced.
    action = Action.RETIRE
    if Action.WRITE not in past.actions:
        action = _OPPOSITES.get(past.actions[0], Action.HOLD)
    undoing = Change(action=action, actor=OWNER, record=record.id, topic=UNDO, since=past.at)
    transaction.append(undoing)
    if not {Action.WRITE, Action.APPROVE, Action.CONFIRM}.isdisjoint(past.actions):
        _hold_what_relied_on(transaction, require(transaction.store, record.id), past.at)


def _hold_what_relied_on(transaction: Transaction, record: Record, since: datetime) -> None:
    """Hold the notes that agents derived from a record meanwhile, and could not derive now."""
    for note in load(transaction.store, descendants(transaction.store, [record.id])).values():
        is_new = note.recorded_at >= since and note.writer != OWNER
        relied = record.status is not Status.ACTIVE or note.trust.outranks(record.trust)
        if is_new and relied and note.status is Status.ACTIVE:
            hold = Change(action=Action.HOLD, actor=OWNER, record=note.id)
            transaction.append(hold.replace(reasons=(Reason.HELD_ANCESTOR,)))


def _was_undone(reader: Reader, record: Record, at: datetime) -> bool:
    """Return whether a record's latest event is the undo of its decision at this time."""
    own = [event.change for event in history(reader, [record.id])]
    latest = next(change for change in reversed(own) if change.record == record.id)
    return latest.is_undo and latest.since == at


def _is_decision(change: Change) -> bool:
    is_own = change.actor == OWNER and not change.is_undo
    return is_own and (change.action in DECISIONS or change.action is Action.WRITE)
