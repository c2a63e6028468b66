"""Settles a note's expiry against the records that it repeats or revises."""

from collections.abc import Iterable
from datetime import datetime

from onrecord.model.expiry import EXPIRES, NEVER, has_expired, stated_expiry
from onrecord.model.notes import Note
from onrecord.model.records import Content
from onrecord.model.results import Record
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.staleness.record_times import times_of
from onrecord.policy.write_gate import RelatedRecords
from onrecord.policy.write_screen import Screened


def with_expiry(
    screened: Screened, around: RelatedRecords, now: datetime
) -> tuple[Screened, RelatedRecords]:
    """Return the note with the expiry that it is to state, and only the copies that it repeats."""
    note = screened.note
    if not (around.same_text or around.revised or EXPIRES in note.content.attachments):
        return screened, around
    by_words = _by_words(note.content.text, note, min(note.at or now, now))
    around = around.replace(
        same_text=tuple(c for c in around.same_text if _is_repeated(screened, c, by_words, now))
    )
    copies = [copy for copy in around.same_text if copy.status is Status.ACTIVE]
    attachments = dict(note.content.attachments)
    if screened.users_words and not _may_limit_users_words(note, by_words, copies):
        attachments.pop(EXPIRES, None)
    if EXPIRES not in attachments:
        # A correction keeps the expiry that is still ahead, unless its words or writer end that.
        lifted = by_words or stated_expiry(note.content.attachments) == NEVER
        attachments |= _inherited([*copies, *(() if lifted else around.revised)], now)
    if attachments == note.content.attachments:
        return screened, around
    note = note.replace(content=note.content.replace(attachments=attachments))
    return screened.replace(note=note), around


def _is_repeated(
    screened: Screened, copy: Record, by_words: datetime | None, now: datetime
) -> bool:
    """Return whether a note says what a record of the same text does, as far as time goes.

    "Until Friday", said in another week, does not. Nor does the user's statement of something whose
    stated expiry has passed. An agent's repeat of that only echoes what it recalled.
    """
    if not copy.status.admitted or EXPIRES in screened.note.content.attachments:
        return True
    if screened.trust is Trust.TOLD and EXPIRES in copy._attachments and has_expired(copy, now):
        return False
    written = min(copy.at, copy.recorded_at)
    return by_words == _by_words(copy.text, screened.note, written)


def _may_limit_users_words(note: Note, by_words: datetime | None, copies: list[Record]) -> bool:
    """Return whether the expiry that an agent put on the user's sentence may stand.

    It may not make the sentence hold longer than the user said, or end what they told earlier.
    """
    stated = stated_expiry(note.content.attachments)
    if stated in (None, NEVER) or any(copy.trust is Trust.TOLD for copy in copies):
        return False
    return by_words is None or datetime.fromisoformat(str(stated)) <= by_words


def _inherited(records: Iterable[Record], now: datetime) -> dict[str, str]:
    """Return the first stated expiry that is in force on one of these records, as an attachment."""
    for record in records:
        stated = stated_expiry(record._attachments)
        if stated == NEVER or (stated and record.expires_at and not has_expired(record, now)):
            return {EXPIRES: record._attachments[EXPIRES]}
    return {}


def _by_words(text: str, note: Note, written: datetime) -> datetime | None:
    return times_of(Content.bare(text), note.kind, written).get("expires_at")
