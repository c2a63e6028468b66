"""Computes each record's standing (status, trust, pin, replacements) from its events.

The result depends on which events there are and never on the order in which they arrived, so
replicas that hold the same events agree. A record's standing needs only the events about it and
about the records that were admitted, or approved, in its place.

An undo is an ordinary event that also names the time of one of the owner's decisions on its record.
The two cancel out. Release 0.1.0 applies both, so an undo's own action is one that errs towards
distrust: where a confirmation is undone, that release quarantines the record.
"""

from collections.abc import Iterable
from datetime import datetime

from onrecord.model.events import Action, Event
from onrecord.model.records import OWNER, Standing
from onrecord.model.vocabulary import Basis, Status, Trust

DECISIONS = frozenset(
    (Action.APPROVE, Action.CONFIRM, Action.REJECT, Action.DECLINE_FORGET, Action.PIN, Action.UNPIN)
)


class _History:
    """The state that one record's own events give it, before replacements are counted."""

    def __init__(self, write: Event) -> None:
        change = write.change
        assert change.status and change.trust and change.basis and change.since  # noqa: PT018
        self.status, self.trust, self.basis = change.status, change.trust, change.basis
        self.since = change.since
        self.pinned = change.pinned
        self.merged = change.basis is Basis.MERGED
        self.forgotten = self.forget_requested = False
        self.last_approval: Event | None = None
        # A held write only proposes its replacements; the approval names the real ones.
        self.replacements = [write] if change.status is Status.ACTIVE else []

    def apply(self, event: Event) -> None:
        """Update the state with the record's next event."""
        match event.change.action:
            case Action.APPROVE:
                self.status, self.last_approval = Status.ACTIVE, event
                self.pinned |= event.change.pinned
                self.replacements.append(event)
            case Action.REJECT:
                self.status = Status.REJECTED
            case Action.HOLD if self.status is Status.ACTIVE:
                self.status = Status.QUARANTINED
            case Action.RETIRE:
                self.status = Status.SUPERSEDED
            case Action.CONFIRM:
                self.trust, self.basis = Trust.TOLD, Basis.CONFIRMED
            case Action.PIN | Action.UNPIN:
                self.pinned = event.change.action is Action.PIN
            case Action.REQUEST_FORGET | Action.DECLINE_FORGET:
                self.forget_requested = event.change.action is Action.REQUEST_FORGET
            case Action.FORGET:
                self.forgotten = True

    @property
    def retires_others(self) -> bool:
        """Whether the records that this one replaces stay superseded.

        Forgetting a merge restores its inputs. Forgetting a correction does not restore the old
        value.
        """
        return self.status is Status.ACTIVE and not (self.merged and self.forgotten)

    def survives(self, replacement: Event) -> bool:
        """Return whether the record was approved after `replacement`, which restores it."""
        return self.last_approval is not None and self.last_approval.order > replacement.order

    def standing(self, successors: dict[str, datetime]) -> Standing:
        """Return the final standing, given the ids and start times of its replacements."""
        status = self.status
        retired_from = self.since if status is Status.SUPERSEDED else None
        if self.forgotten:
            status = Status.FORGOTTEN
        elif status is Status.ACTIVE and successors:
            status = Status.SUPERSEDED
        return Standing(
            status=status,
            trust=self.trust,
            basis=self.basis,
            pinned=self.pinned,
            forget_requested=self.forget_requested and not self.forgotten,
            replaced_by=tuple(sorted(successors)),
            replaced_at=min(successors.values(), default=retired_from),
        )


def fold(events: Iterable[Event]) -> dict[str, Standing]:
    """Return the standing of every record whose write is among `events`, by id."""
    histories: dict[str, _History] = {}
    for event in without_undone(sorted(events, key=lambda event: event.order)):
        record_id = event.change.record
        if record_id in histories:
            histories[record_id].apply(event)
        elif record_id and event.change.action is Action.WRITE:
            histories[record_id] = _History(event)
    successors = _successors(histories)
    return {
        record_id: history.standing(successors.get(record_id, {}))
        for record_id, history in histories.items()
    }


def without_undone(events: list[Event]) -> list[Event]:
    """Return the events without the decisions that were undone, and without their undos.

    An undo whose decision is not among them stays, and has the effect of its action.
    """
    named = {_decision_of(event) for event in events if event.change.is_undo}
    if not named:
        return events
    cancelled = named & {_decision_of(event) for event in events if not event.change.is_undo}
    # A write cannot be cancelled. Its undo is the event that retires its record.
    return [
        e for e in events if _decision_of(e) not in cancelled or e.change.action is Action.RETIRE
    ]


def _decision_of(event: Event) -> tuple[str | None, datetime | None] | None:
    """Return the record and time of the decision that an event is part of or undoes, if any."""
    change = event.change
    if change.is_undo:
        return change.record, change.since
    is_decision = change.actor == OWNER and change.action in DECISIONS
    return (change.record, event.at) if is_decision else None


def first_standing(write: Event) -> Standing:
    """Return the standing of a record whose only event is its write."""
    return _History(write).standing({})


def _successors(histories: dict[str, _History]) -> dict[str, dict[str, datetime]]:
    """Return, for each replaced record, the ids that replaced it and from when."""
    successors: dict[str, dict[str, datetime]] = {}
    for record_id, history in histories.items():
        for event in history.replacements if history.retires_others else ():
            for replaced in event.change.replaces:
                if replaced in histories and not histories[replaced].survives(event):
                    successors.setdefault(replaced, {})[record_id] = history.since
    return successors
