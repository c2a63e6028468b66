"""Pages through the review queue, applies decisions in bulk, and sets pins."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

from onrecord.admin.record_pages import PAGE, audit_shown, page_of, read_offset
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import check_event, load
from onrecord.model import inputs
from onrecord.model.display import short
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change, Role
from onrecord.model.limits import PAGE_ROWS
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER
from onrecord.model.results import Page, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status, Trust
from onrecord.store.interface import Reader
from onrecord.vault.handles import context_of, owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.writes import owner_decisions

_RIVALS_SHOWN = 4
_HELD, _REQUESTS = owner_decisions.PENDING


class ReviewSection(StrEnum):
    """The sections of the queue: held writes, requests to forget, and unvouched notes."""

    HELD = "held"
    REQUESTS = "requests"
    UNVOUCHED = "unvouched"


class Decision(StrEnum):
    """The decisions that the owner can make on a record in the queue."""

    APPROVE = "approve"
    REJECT = "reject"
    CONFIRM = "confirm"


_SECTIONS = {
    ReviewSection.HELD: _HELD,
    ReviewSection.REQUESTS: _REQUESTS,
    ReviewSection.UNVOUCHED: Selection(
        statuses=(Status.ACTIVE,), trusts=(Trust.REPORTED, Trust.RESEARCHED)
    ),
}


class ReviewCase(Value):
    """One record that awaits the owner, with what is needed to judge it."""

    record: Record
    rivals: tuple[Record, ...]  # what it clashes with, or would replace
    rivals_omitted: int
    asked_by: str | None  # the agent that wants it forgotten


class Queue(Value):
    """One page of a review section, with the size of every section."""

    page: Page
    cases: tuple[ReviewCase, ...]
    counts: Mapping[ReviewSection, int]


def pending_count(owner: Owner) -> int:
    """Return how many records are held or have a request to forget them."""
    with context_of(owner).store.reading(owner.principal) as reader:
        return owner_decisions.pending_count(reader)


def queue(owner: Owner, tray: ReviewSection, offset: int) -> Queue:
    """Return the page at `offset` of the review section `tray`."""
    context, author = owner_parts(owner)
    with context.store.reading(owner.principal) as reader:
        counts = {name: reader.count(selection) for name, selection in _SECTIONS.items()}
        ids = reader.find(_SECTIONS[tray], PAGE, read_offset(offset))
        page = page_of(context, reader, author, ids, counts[tray] - offset - len(ids))
        rivals = load(reader, {i for r in page.records for i in _rivals(r)[:_RIVALS_SHOWN]})
        cases = tuple(_case(reader, record, rivals) for record in page.records)
    audit_shown(owner, "review", [*ids, *rivals])
    return Queue(page=page, cases=cases, counts=counts)


def decide(owner: Owner, decision: Decision, ids: Iterable[str]) -> list[Record]:
    """Apply a decision to all of these records or to none, and return them."""
    steps = {
        Decision.APPROVE: owner_decisions.approve,
        Decision.REJECT: owner_decisions.reject,
        Decision.CONFIRM: owner_decisions.confirmation(*owner_parts(owner)),
    }
    return owner_decisions.decide(
        context_of(owner), owner.principal, steps[decision], list(inputs.strings(ids, "ids"))
    )


def confirmable(owner: Owner, *, agent: str | None, pack: str | None, session: str | None) -> Page:
    """Return the unvouched records that match the filters and may be confirmed in bulk.

    Researched records are included only if a session is named.
    """
    trusts = (Trust.REPORTED, Trust.RESEARCHED) if session else (Trust.REPORTED,)
    return owner.records(trust=trusts, agent=agent, pack=pack, session=session, limit=PAGE_ROWS)


def set_pin(owner: Owner, id: str, *, pinned: bool) -> Record:
    """Pin or unpin a record, which keeps its id, and return it.

    Pinning vouches for the record, so it also confirms it.

    Raises:
        InputError: If a record to be pinned is not active.
    """

    def step(transaction: Transaction, record: Record) -> None:
        if pinned and record.status is not Status.ACTIVE:
            message = f"Record {short(record.id)} is not in use. Approve it first."
            raise InputError("not_active", message)
        if pinned and record.trust is not Trust.TOLD:
            owner_decisions.confirmation(*owner_parts(owner))(transaction, record)
        if pinned != record.pinned:
            action = Action.PIN if pinned else Action.UNPIN
            transaction.append(Change(action=action, actor=OWNER, record=record.id))

    return owner_decisions.decide(context_of(owner), owner.principal, step, [id])[0]


def _rivals(record: Record) -> list[str]:
    """Return the ids that a held record clashes with or would replace."""
    return list(dict.fromkeys((*record.clashes, *record.replaces))) if record.status.held else []


def _case(reader: Reader, record: Record, loaded: Mapping[str, Record]) -> ReviewCase:
    rivals = _rivals(record)
    return ReviewCase(
        record=record,
        rivals=tuple(loaded[i] for i in rivals[:_RIVALS_SHOWN] if i in loaded),
        rivals_omitted=len(rivals[_RIVALS_SHOWN:]),
        asked_by=_asker(reader, record) if record.forget_requested else None,
    )


def _asker(reader: Reader, record: Record) -> str | None:
    """Return the actor who last asked for a record to be forgotten, or None."""
    stored = reader.latest_naming(record.id, (Role.SUBJECT,), PAGE)
    changes = (event.change for row in stored if (event := check_event(row, reader.principal)))
    return next((c.actor for c in changes if c.action is Action.REQUEST_FORGET), None)
