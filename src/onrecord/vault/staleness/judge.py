"""Judges whether a checked record is stale, for recall, briefings and the guard alike."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from onrecord.model.citations import ATTACHMENT as CITES
from onrecord.model.expiry import EXPIRES, has_expired, why_expired
from onrecord.model.records import Content
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Kind, Status
from onrecord.policy.journal.ticket_status import may_name_ticket
from onrecord.policy.staleness.time_cues import may_name_time
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.staleness.claim_judge import StatusClaims
from onrecord.vault.staleness.rivals import rivals_of

if TYPE_CHECKING:
    from onrecord.vault.staleness.cited_files import CitedFiles

_REWRITTEN = "the code that it is about has since been rewritten"


class Staleness:
    """A judge of staleness for one read, which judges each record and reads each file once."""

    def __init__(
        self, context: Context, reader: Reader, author: Author, as_of: datetime | None = None
    ) -> None:
        self._context = context
        self._reader = reader
        self._author = author
        self._now = as_of or context.now()
        self._claims = StatusClaims(reader, author, self._now, as_of)
        self._verdicts: dict[str, str | None] = {}

    def why(self, record: Record) -> str | None:
        """Return why a record in use no longer holds, or None.

        The wording is safe to show to any session.
        """
        if record.id not in self._verdicts:
            in_use = record.status is Status.ACTIVE
            self._verdicts[record.id] = self._judge(record) if in_use else None
        return self._verdicts[record.id]

    def is_contested(self, record: Record) -> bool:
        """Return whether another device concurrently revised the record that this one replaces."""
        revision = record.status is Status.ACTIVE and bool(record.replaces)
        return revision and self._has_peers and bool(rivals_of(self._reader, record.id))

    def marked(self, record: Record) -> Record:
        """Return the record, with `stale_because` set if it is stale."""
        cause = self.why(record)
        return record.replace(stale_because=cause) if cause else record

    def may_be_stale(self, content: Content) -> bool:
        """Return whether content may be stale. It is False only if `why` would find nothing.

        This cheap test lets a scan skip checking most records.
        """
        bound, text = not {CITES, EXPIRES}.isdisjoint(content.attachments), content.text
        if bound or may_name_ticket(text) or self._claims.may_object(text):
            return True
        return may_name_time(text)

    def expired(self, record: Record) -> str | None:
        """Return that a record has expired and when, if it has."""
        expires_at = record.expires_at
        return why_expired(expires_at) if expires_at and has_expired(record, self._now) else None

    def outdated(self, record: Record) -> str | None:
        """Return why later work has overtaken a record, in words that its writer did not choose."""
        if record.kind is Kind.EPISODE and self._changed_citation(record):
            return _REWRITTEN
        return self.settled(record)

    def settled(self, record: Record) -> str | None:
        """Return why the pull request or issue that a record waits for is finished, if it is."""
        if not may_name_ticket(record.text):
            return None
        from onrecord.vault.staleness.settled_tickets import why_settled

        return why_settled(self._reader, record)

    def _judge(self, record: Record) -> str | None:
        return next(filter(None, (judge(record) for judge in self._judges())), None)

    def _judges(self) -> tuple[Callable[[Record], str | None], ...]:
        return (self.expired, self.outdated, self._changed_citation, self._claims.why_stale)

    def _changed_citation(self, record: Record) -> str | None:
        return self._cited_files.why_stale(record) if record.cites else None

    @cached_property
    def _has_peers(self) -> bool:
        return len(self._reader.heads()) > 1

    @cached_property
    def _cited_files(self) -> "CitedFiles":
        from onrecord.vault.staleness.cited_files import CitedFiles

        return CitedFiles(self._context.folder, self._author)
