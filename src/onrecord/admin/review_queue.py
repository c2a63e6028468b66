"""The review queue a page at a time, decisions in bulk, and pins."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

from onrecord.admin.record_pages import PAGE, note_shown, page_of, read_offset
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
from onrecord.vault.handles import behind, context_of
from onrecord.vault.owner import Owner
from onrecord.vault.writes import owner_decisions

_RIVALS_SHOWN = 4
_HELD, _REQUESTS = owner_decisions.PENDING


class ReviewSection(StrEnum):
    HELD = "held"
    REQUESTS = "requests"
    UNVOUCHED = "unvouched"


class Decision(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    CONFIRM = "confirm"


_TRAYS = {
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
    page: Page
    cases: tuple[ReviewCase, ...]
    counts: Mapping[ReviewSection, int]


def pending_count(owner: Owner) -> int:
    with context_of(owner).store.reading(owner.principal) as reader:
        return owner_decisions.pending_count(reader)


def queue(owner: Owner, tray: ReviewSection, offset: int) -> Queue:
    context, author = behind(owner)
    with context.store.reading(owner.principal) as reader:
        counts = {name: reader.count(selection) for name, selection in _TRAYS.items()}
        ids = reader.find(_TRAYS[tray], PAGE, read_offset(offset))
        page = page_of(context, reader, author, ids, counts[tray] - offset - len(ids))
        rivals = load(reader, {i for r in page.records for i in _rivals(r)[:_RIVALS_SHOWN]})
        cases = tuple(_case(reader, record, rivals) for record in page.records)
    note_shown(owner, "review", [*ids, *rivals])
    return Queue(page=page, cases=cases, counts=counts)


def decide(owner: Owner, decision: Decision, ids: Iterable[str]) -> list[Record]:
    """On all of these records, or on none."""
    steps = {
        Decision.APPROVE: owner_decisions.approve,
        Decision.REJECT: owner_decisions.reject,
        Decision.CONFIRM: owner_decisions.confirmation(*behind(owner)),
    }
    return owner_decisions.decide(
        context_of(owner), owner.principal, steps[decision], list(inputs.strings(ids, "ids"))
    )


def confirmable(owner: Owner, *, agent: str | None, pack: str | None, session: str | None) -> Page:
    """What may be confirmed in one batch: outside content only from a session that is named."""
    trusts = (Trust.REPORTED, Trust.RESEARCHED) if session else (Trust.REPORTED,)
    return owner.records(trust=trusts, agent=agent, pack=pack, session=session, limit=PAGE_ROWS)


def set_pin(owner: Owner, id: str, *, pinned: bool) -> Record:
    """To pin a record is to vouch for it, so that also confirms it. It keeps its id."""

    def step(transaction: Transaction, record: Record) -> None:
        if pinned and record.status is not Status.ACTIVE:
            message = f"Record {short(record.id)} is not in use. Approve it first."
            raise InputError("not_active", message)
        if pinned and record.trust is not Trust.TOLD:
            owner_decisions.confirmation(*behind(owner))(transaction, record)
        if pinned != record.pinned:
            action = Action.PIN if pinned else Action.UNPIN
            transaction.append(Change(action=action, actor=OWNER, record=record.id))

    return owner_decisions.decide(context_of(owner), owner.principal, step, [id])[0]


def _rivals(record: Record) -> list[str]:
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
    stored = reader.latest_naming(record.id, (Role.SUBJECT,), PAGE)
    changes = (event.change for row in stored if (event := check_event(row, reader.principal)))
    return next((c.actor for c in changes if c.action is Action.REQUEST_FORGET), None)
