"""Lists recent sessions, and loads the records that a page of one session's steps names."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from onrecord.admin.decisions import state_digest
from onrecord.admin.record_pages import PAGE, audit_shown, read_offset
from onrecord.admin.session_steps import UNASKED, SessionSteps, Step, StepKind, read_steps
from onrecord.ledger.muted_records import muted_among
from onrecord.ledger.verified_records import load
from onrecord.model.canonical import MALFORMED
from onrecord.model.errors import InputError
from onrecord.model.host_memory import read_host_memory_link
from onrecord.model.reads import Shown, decode_verdicts
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Reason, Status
from onrecord.store.interface import Reader
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner

STEPS = 40

_MOST_SESSIONS = 5_000
_MOST_ITEMS = 100  # of one step
_SESSION = re.compile(r"[0-9a-f]{32}")


class StepItem(Value):
    """A record that a step showed, withheld or saved."""

    id: str
    record: Record | None  # as it is now; None if it is forgotten, or fails its check
    is_erased: bool
    text: str = ""  # as much of it as the agent got
    then: Shown | None = None  # its labels when it was shown
    is_withheld: bool = False
    reason: Reason | None = None  # why it was withheld, if that was logged
    is_host_memory: bool = False
    is_muted: bool = False
    seen: str = ""  # the digest that marking it as not useful carries


class LoadedStep(Value):
    """A step with its records."""

    step: Step
    items: tuple[StepItem, ...]
    omitted: int


class SessionEntry(Value):
    """A session in the list of recent ones."""

    steps: SessionSteps
    headline: Record | None  # its first journal entry, or else the first thing that it saved


def recent_sessions(owner: Owner, offset: int) -> tuple[list[SessionEntry], bool]:
    """Return a page of the sessions in which anything happened, and whether more follow."""
    context, start = context_of(owner), read_offset(offset)
    names = context.store.activity.recent_sessions(owner.principal, _MOST_SESSIONS)
    with context.store.reading(owner.principal) as reader:
        known = (read_steps(context, reader, name) for name in names)
        found = list(islice((each for each in known if each.steps), start, start + PAGE + 1))
        entries = [SessionEntry(steps=s, headline=_headline(reader, s)) for s in found[:PAGE]]
    audit_shown(owner, "sessions", [entry.headline.id for entry in entries if entry.headline])
    return entries, len(found) > PAGE


def session_page(owner: Owner, session: str, offset: int) -> tuple[SessionSteps, list[LoadedStep]]:
    """Return a session's steps, and one page of them with their records.

    Raises:
        InputError: Nothing is known of such a session.
    """
    context, start = context_of(owner), read_offset(offset)
    with context.store.reading(owner.principal) as reader:
        found = read_steps(context, reader, session) if _SESSION.fullmatch(session) else None
        if not (found and found.steps):
            raise InputError("not_found", "Nothing is known of that session. Choose a recent one.")
        page = found.steps[start : start + STEPS]
        ids = list(dict.fromkeys(i for step in page for i in _named(step)[:_MOST_ITEMS]))
        records, muted = load(reader, ids), muted_among(reader, ids)
        erased = {i for i, s in reader.standings(ids).items() if s.status is Status.FORGOTTEN}
    audit_shown(owner, "sessions", list(records))
    return found, [
        LoadedStep(
            step=step,
            items=tuple(_items(step, records, muted, erased)),
            omitted=len(_named(step)[_MOST_ITEMS:]),
        )
        for step in page
    ]


def _named(step: Step) -> tuple[str, ...]:
    return (*step.ids, *(step.read.withheld if step.read else ()))


def _items(
    step: Step, records: Mapping[str, Record], muted: set[str], erased: set[str]
) -> Iterator[StepItem]:
    shown: dict[str, Shown] = {}
    reasons: dict[str, Reason] = {}
    # A read without a receipt has no verdicts.
    with suppress(*MALFORMED):
        if step.read and step.read.receipt_id:
            verdicts = decode_verdicts(step.read)
            shown, reasons = {each.id: each for each in verdicts.shown}, dict(verdicts.withheld)
    for record_id in _named(step)[:_MOST_ITEMS]:
        item = StepItem(
            id=record_id,
            record=records.get(record_id),
            is_erased=record_id in erased,
            then=shown.get(record_id),
            is_withheld=record_id not in step.ids,
            reason=reasons.get(record_id),
        )
        if record := item.record:
            part = record.grounding if step.kind in UNASKED else None
            item = item.replace(
                text=(part and part.shown_text(record.text)) or record.text,
                is_host_memory=read_host_memory_link(record._attachments) is not None,
                is_muted=record_id in muted,
                seen=state_digest(record),
            )
        yield item


def _headline(reader: Reader, found: SessionSteps) -> Record | None:
    """Return the record that best says what a session was about. None that is held will do."""
    saved = [i for step in found.steps if step.kind is StepKind.SAVED for i in step.ids]
    records = [record for record in load(reader, saved[:8]).values() if record.status.admitted]
    return min(records, key=lambda record: record.kind is not Kind.EPISODE, default=None)
