"""Records the owner's decisions on records, each as an event."""

from collections.abc import Callable, Sequence

from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import load, require
from onrecord.model.display import short
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change
from onrecord.model.expiry import STILL_HOLDS, has_expired
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER
from onrecord.model.results import Record
from onrecord.model.rights import PackSet
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Status, Trust
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.staleness.rivals import rivals_of
from onrecord.vault.writes.displacement import RivalFinder, takes_pin

PENDING = (
    Selection(statuses=(Status.QUARANTINED, Status.REVIEW)),
    Selection(statuses=(Status.ACTIVE, Status.SUPERSEDED, Status.REJECTED), forget_requested=True),
)
_REQUESTS_COMPARED = 100

Step = Callable[[Transaction, Record], None]


def pending_ids(reader: Reader) -> list[str]:
    """Return the ids of held writes, then of records that an agent asked to have forgotten."""
    return [record_id for selection in PENDING for record_id in reader.find(selection)]


def pending_count(reader: Reader, packs: PackSet | None = None) -> int:
    """Return the number of held writes and requests to forget, in these packs or in all."""
    return sum(reader.count(selection.replace(readable=packs)) for selection in PENDING)


def newest_pending(reader: Reader, packs: PackSet | None) -> list[str]:
    """Return the ids of the newest held write and of up to 100 requests to forget.

    Several requests are returned because a new request may name an old record.
    """
    held, requested = (selection.replace(readable=packs) for selection in PENDING)
    return [*reader.find(held, 1), *reader.find(requested, _REQUESTS_COMPARED)]


def decide(context: Context, principal: str, step: Step, ids: list[str]) -> list[Record]:
    """Apply `step` to all of these records or to none, and return them as they are afterwards."""
    with context.transaction(principal) as transaction:
        for given in ids:
            step(transaction, require(transaction.store, given))
        return [require(transaction.store, given) for given in ids]


def approve(transaction: Transaction, record: Record, *, keep_both: bool = False) -> None:
    """Put a held, rejected or replaced record into use, at its own trust, in its rivals' place.

    A record that is already in use replaces its concurrent revisions.

    Raises:
        InputError: If the record is in use and has a request to forget it, which only `forget` can
            grant.
    """
    if record.status is Status.ACTIVE and record.forget_requested:
        raise InputError(
            "needs_forget",
            f"To grant the request, run `onrecord forget {short(record.id)}`, "
            "which first shows what will go.",
        )
    store, in_use = transaction.store, record.status is Status.ACTIVE
    if keep_both:
        rivals: Sequence[Record] = ()
    elif in_use:
        rivals = list(load(store, rivals_of(store, record.id)).values())
    else:
        rivals = RivalFinder(store).rivals(record)
    if rivals or not in_use:
        replace(transaction, record, rivals, pin=takes_pin(record, rivals, confirming=False))


def replace(
    transaction: Transaction, record: Record, rivals: Sequence[Record], *, pin: bool
) -> None:
    """Approve a record in the place of these others, and pin it if `pin` is set."""
    change = _decision(Action.APPROVE, record)
    transaction.append(change.replace(replaces=tuple(rival.id for rival in rivals), pinned=pin))


def reject(transaction: Transaction, record: Record) -> None:
    """Reject a held write, or decline a request to forget.

    Raises:
        InputError: If the record is neither awaiting review nor already rejected.
    """
    if record.status.held:
        transaction.append(_decision(Action.REJECT, record))
    elif record.forget_requested:
        transaction.append(_decision(Action.DECLINE_FORGET, record))
    elif record.status is not Status.REJECTED:
        raise InputError(
            "not_pending",
            f"Record {short(record.id)} is not awaiting review. Revise or forget it instead.",
        )


def confirmation(context: Context, author: Author, *, keep_both: bool = False) -> Step:
    """Return a `Step` that confirms a record, with its cited files as this author finds them."""
    from onrecord.vault.staleness.cited_files import CitedFiles

    def step(transaction: Transaction, record: Record) -> None:
        cited = CitedFiles(context.folder, author).as_confirmed(record)
        confirm(transaction, record, cited, keep_both=keep_both)
        # Vouching for a note says that it was true, and must not bring back one that has expired.
        # Confirming one that is vouched for and in use can only mean that it still holds.
        vouched_for = record.trust is Trust.TOLD and record.status is Status.ACTIVE
        if vouched_for and has_expired(record, transaction.now):
            transaction.append(_decision(Action.CONFIRM, record).replace(value=STILL_HOLDS))

    return step


def confirm(
    transaction: Transaction,
    record: Record,
    cited: tuple[str, ...] = (),
    *,
    keep_both: bool = False,
) -> None:
    """Vouch for a record and the text that it now cites, approving it first if needed.

    Records derived from it keep their trust, and one that was replaced stays so.

    Args:
        keep_both: Leave its rivals in use.
    """
    from onrecord.policy.staleness.status_claims import is_status_claim

    replaces = not keep_both and record.status is not Status.SUPERSEDED
    rivals = RivalFinder(transaction.store).rivals(record) if replaces else ()
    if rivals or not record.status.admitted:
        replace(transaction, record, rivals, pin=takes_pin(record, rivals, confirming=True))
    # Confirming a status claim says that it still holds, and so starts its age anew.
    if record.trust is not Trust.TOLD or cited or is_status_claim(record.text):
        transaction.append(_decision(Action.CONFIRM, record).replace(cited=cited))


def _decision(action: Action, record: Record) -> Change:
    return Change(action=action, actor=OWNER, record=record.id)
