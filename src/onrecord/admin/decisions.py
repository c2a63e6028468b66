"""Makes the owner's decisions on records, and says what each does.

A decision can carry a digest of what the owner was shown: the record, its state and its rivals. It
is refused if that is no longer so.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import StrEnum

from onrecord.admin.undo import last_decision
from onrecord.ledger.muted_records import set_muted
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import require
from onrecord.model.digests import digest_of
from onrecord.model.display import short
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.records import OWNER
from onrecord.model.results import Outcome, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status, Trust
from onrecord.store.interface import Reader
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.writes import owner_decisions, revision
from onrecord.vault.writes.displacement import RivalFinder, takes_pin


class Decision(StrEnum):
    """What the owner can decide on a record, short of revising or erasing it."""

    APPROVE = "approve"
    APPROVE_BESIDE = "approve_beside"  # its rivals stay in use
    CONFIRM = "confirm"
    CONFIRM_BESIDE = "confirm_beside"
    REJECT = "reject"
    KEEP = "keep"  # against a request to forget it
    PIN = "pin"
    UNPIN = "unpin"
    MUTE = "mute"
    UNMUTE = "unmute"


class Decided(Value):
    """When a decision was made, and its records as they are afterwards, marked if stale."""

    at: datetime
    records: tuple[Record, ...]


_BESIDE = (Decision.APPROVE_BESIDE, Decision.CONFIRM_BESIDE)
_MUTING = (Decision.MUTE, Decision.UNMUTE)
# The action that a decision's last event has.
_LAST_ACTIONS = {
    Decision.APPROVE: Action.APPROVE,
    Decision.APPROVE_BESIDE: Action.APPROVE,
    Decision.CONFIRM: Action.CONFIRM,
    Decision.CONFIRM_BESIDE: Action.CONFIRM,
    Decision.REJECT: Action.REJECT,
    Decision.KEEP: Action.DECLINE_FORGET,
    Decision.PIN: Action.PIN,
    Decision.UNPIN: Action.UNPIN,
}


def state_digest(record: Record, rivals: Sequence[Record] = ()) -> str:
    """Return a digest of a record's state and its rivals'. To mute a record, give no rivals."""
    return digest_of(
        *(
            f"{r.id} {r.status} {r.trust} {r.pinned} {r.forget_requested} {r.replaced_by}"
            for r in (record, *sorted(rivals, key=lambda rival: rival.id))
        )
    )


def decide(owner: Owner, decision: Decision, seen: Mapping[str, str | None]) -> Decided:
    """Make a decision on all of these records or on none.

    One that has just been made, as by the first half of a double click, is not made again.

    Args:
        seen: For each record's id, the `state_digest` of what the owner was shown, or None to
            decide on the record as it is.

    Raises:
        InputError: `changed`, if a record is not as it was shown.
    """
    context, author = owner_parts(owner)
    with context.transaction(owner.principal) as transaction:
        store, at = transaction.store, transaction.now
        records = {given: require(store, given) for given in seen}
        finder = None if decision in _MUTING else RivalFinder(store)
        if changed := [r for i, r in records.items() if not _is_as_seen(finder, r, seen[i])]:
            made = {_when_made(store, decision, record) for record in records.values()}
            if len(made) > 1 or (earlier := made.pop()) is None:
                raise _changed(changed[0])
            return Decided(at=earlier, records=tuple(records.values()))
        for given in seen:
            record = require(store, given)
            if not _is_as_seen(finder and RivalFinder(store), record, seen[given]):
                message = "Two of these would take the same place, so nothing was decided."
                raise InputError("changed", f"{message} Decide on them one at a time.")
            _apply(owner, transaction, decision, record)
        marked = Staleness(context, store, author).marked
        return Decided(at=at, records=tuple(marked(require(store, given)) for given in seen))


def revise(owner: Owner, id: str, text: str, seen: str | None) -> Outcome:
    """Revise a record as `Owner.revise` does, unless it is no longer as it was shown."""

    def check(transaction: Transaction, record: Record) -> None:
        if not _is_as_seen(RivalFinder(transaction.store), record, seen):
            raise _changed(record)

    return revision.revise(*owner_parts(owner), id, text, check=check)


def cautions(record: Record, rivals: Sequence[Record], *, confirming: bool) -> list[str]:
    """Return what the owner must know if a record takes the place of its rivals.

    The sentences hold both before and after the decision.
    """
    vouched, said = confirming or record.trust.vouched, []
    if takes_pin(record, rivals, confirming=confirming):
        said += [
            f"The pin passes to it{'' if vouched else ', although you have not confirmed it'}."
        ]
    elif any(rival.pinned for rival in rivals):
        said += ["The pin is dropped, since this is outside content."]
    if not vouched and any(rival.trust.vouched for rival in rivals):
        said += ["Agents have nothing to act on here until you confirm it."]
    if record.pack.startswith(PROJECT_PREFIX) and any(r.pack != record.pack for r in rivals):
        said += ["It belongs to one project, so elsewhere agents have no value for this."]
    return said


def _apply(owner: Owner, transaction: Transaction, decision: Decision, record: Record) -> None:
    keep_both = decision in _BESIDE
    confirm = owner_decisions.confirmation(*owner_parts(owner), keep_both=keep_both)
    match decision:
        case Decision.APPROVE | Decision.APPROVE_BESIDE:
            owner_decisions.approve(transaction, record, keep_both=keep_both)
        case Decision.CONFIRM | Decision.CONFIRM_BESIDE:
            confirm(transaction, record)
        case Decision.REJECT | Decision.KEEP:
            owner_decisions.reject(transaction, record)
        case Decision.MUTE | Decision.UNMUTE:
            set_muted(transaction, record.id, muted=decision is Decision.MUTE)
        case Decision.PIN if record.status is not Status.ACTIVE:
            message = f"Record {short(record.id)} is not in use. Approve it first."
            raise InputError("not_active", message)
        case Decision.PIN | Decision.UNPIN:
            # Pinning vouches for a record.
            if decision is Decision.PIN and record.trust is not Trust.TOLD:
                confirm(transaction, record)
            if record.pinned != (decision is Decision.PIN):
                action = _LAST_ACTIONS[decision]
                transaction.append(Change(action=action, actor=OWNER, record=record.id))


def _is_as_seen(finder: RivalFinder | None, record: Record, seen: str | None) -> bool:
    return seen is None or seen == state_digest(record, finder.rivals(record) if finder else ())


def _when_made(reader: Reader, decision: Decision, record: Record) -> datetime | None:
    """Return when this decision was made, if it is the last thing that happened to the record."""
    last = last_decision(reader, record)
    if last is None or last.actions[-1] is not _LAST_ACTIONS.get(decision):
        return None
    # Keeping both records is another decision than replacing one, though its actions are the same.
    if decision in _BESIDE:
        return None if last.replaced else last.at
    replaces = decision in (Decision.APPROVE, Decision.CONFIRM)
    kept_both = replaces and not last.replaced and RivalFinder(reader).contradicted_pins(record)
    return None if kept_both else last.at


def _changed(record: Record) -> InputError:
    state = "held" if record.status.held else record.status.replace("active", "in use")
    return InputError(
        "changed",
        f"Record {short(record.id)}, or what it would replace, has changed since you saw it. "
        f"It is now {state}. Nothing was decided: look again.",
    )
