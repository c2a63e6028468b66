"""Pages through the review queue, and gathers what the owner needs to decide on a record."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

from onrecord.admin.decisions import cautions, state_digest
from onrecord.admin.record_pages import PAGE, audit_shown, page_of, read_offset
from onrecord.ledger.muted_records import muted_among
from onrecord.ledger.verified_records import check_event
from onrecord.model.events import Action, Role
from onrecord.model.imports import IMPORT_AGENT
from onrecord.model.limits import PAGE_ROWS
from onrecord.model.queries import Selection
from onrecord.model.records import agent_actor
from onrecord.model.results import Page, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status, Trust
from onrecord.store.interface import Reader
from onrecord.vault.handles import context_of, owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.writes import owner_decisions
from onrecord.vault.writes.displacement import RivalFinder

_RIVALS_SHOWN = 4
_HELD, _REQUESTS = owner_decisions.PENDING


class ReviewSection(StrEnum):
    """The sections of the queue: held writes, requests to forget, and unvouched notes."""

    HELD = "held"
    REQUESTS = "requests"
    UNVOUCHED = "unvouched"


_SECTIONS = {
    ReviewSection.HELD: _HELD,
    ReviewSection.REQUESTS: _REQUESTS,
    ReviewSection.UNVOUCHED: Selection(
        statuses=(Status.ACTIVE,), trusts=(Trust.REPORTED, Trust.RESEARCHED)
    ),
}


class ReviewCase(Value):
    """One record, with what is needed to decide on it."""

    record: Record
    rivals: tuple[Record, ...]  # what it would replace, as that is now
    rivals_omitted: int
    seen: str  # the digest that a decision on it carries
    on_approval: tuple[str, ...]  # what the owner must know of approving it
    on_confirmation: tuple[str, ...]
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


def unvouched_imports(owner: Owner) -> int:
    """Return how many imported records are in use with nothing to vouch for them."""
    imported = Selection(
        statuses=(Status.ACTIVE,), trusts=(Trust.REPORTED,), writer=agent_actor(IMPORT_AGENT)
    )
    with context_of(owner).store.reading(owner.principal) as reader:
        return reader.count(imported)


def queue(owner: Owner, tray: ReviewSection, offset: int) -> Queue:
    """Return the page at `offset` of the review section `tray`."""
    context, author = owner_parts(owner)
    with context.store.reading(owner.principal) as reader:
        counts = {name: reader.count(selection) for name, selection in _SECTIONS.items()}
        ids = reader.find(_SECTIONS[tray], PAGE, read_offset(offset))
        page = page_of(context, reader, author, ids, counts[tray] - offset - len(ids))
        found = _cases(reader, page.records)
    audit_shown(owner, "review", [*ids, *_rival_ids(found)])
    return Queue(page=page, cases=found, counts=counts)


def cases(owner: Owner, records: Iterable[Record]) -> tuple[ReviewCase, ...]:
    """Return a case for each of these records, whether or not it is in the queue."""
    with context_of(owner).store.reading(owner.principal) as reader:
        found = _cases(reader, records)
    audit_shown(owner, "review", _rival_ids(found))
    return found


def is_muted(owner: Owner, record: Record) -> bool:
    """Return whether the owner has marked a record as not useful."""
    with context_of(owner).store.reading(owner.principal) as reader:
        return bool(muted_among(reader, [record.id]))


def confirmable(
    owner: Owner, *, agent: str | None, pack: str | None, session: str | None
) -> tuple[Page, list[Record]]:
    """Return the unvouched records that match the filters and may be confirmed in bulk.

    Researched records are included only if a session is named. Those that contradict a pinned fact
    are returned apart, since each needs a decision of its own.
    """
    trusts = (Trust.REPORTED, Trust.RESEARCHED) if session else (Trust.REPORTED,)
    page = owner.records(trust=trusts, agent=agent, pack=pack, session=session, limit=PAGE_ROWS)
    with context_of(owner).store.reading(owner.principal) as reader:
        finder = RivalFinder(reader)
        clashing = {record.id: record for record in page.records if finder.rivals(record)}
    plain = tuple(record for record in page.records if record.id not in clashing)
    return page.replace(records=plain), list(clashing.values())


def _cases(reader: Reader, records: Iterable[Record]) -> tuple[ReviewCase, ...]:
    finder = RivalFinder(reader)
    return tuple(_case(reader, record, finder.rivals(record)) for record in records)


def _case(reader: Reader, record: Record, rivals: tuple[Record, ...]) -> ReviewCase:
    return ReviewCase(
        record=record,
        rivals=tuple(sorted(rivals, key=lambda rival: not rival.pinned)[:_RIVALS_SHOWN]),
        rivals_omitted=len(rivals[_RIVALS_SHOWN:]),
        seen=state_digest(record, rivals),
        on_approval=tuple(cautions(record, rivals, confirming=False)),
        on_confirmation=tuple(cautions(record, rivals, confirming=True)),
        asked_by=_asker(reader, record) if record.forget_requested else None,
    )


def _rival_ids(found: Iterable[ReviewCase]) -> list[str]:
    return list(dict.fromkeys(rival.id for case in found for rival in case.rivals))


def _asker(reader: Reader, record: Record) -> str | None:
    """Return the actor who last asked for a record to be forgotten, or None."""
    stored = reader.latest_naming(record.id, (Role.SUBJECT,), PAGE)
    changes = (event.change for row in stored if (event := check_event(row, reader.principal)))
    requests = (c for c in changes if c.action is Action.REQUEST_FORGET and not c.is_undo)
    return next((request.actor for request in requests), None)
