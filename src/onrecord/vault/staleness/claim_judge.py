"""Judges whether a record's claim is contradicted by the shared state, or too old to rely on.

Every recall runs this, so the rules for drift are imported only if there are rows.
"""

from contextlib import suppress
from datetime import datetime
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from onrecord.model.display import counted
from onrecord.model.errors import InputError
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.shared_state import Markers, StateConfig
from onrecord.model.vocabulary import Kind, Status
from onrecord.policy.staleness.status_cues import may_claim_status
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.staleness.record_age import HISTORY, affirmed_at, can_age
from onrecord.vault.staleness.state_config import find_config, has_shared_state

if TYPE_CHECKING:
    from onrecord.vault.staleness.row_judge import RowJudge


# A longer text is a document, which one outdated line does not make stale.
_LONGEST_CLAIM = 2_000
_MOST_ROWS = 2_000
_DAY_SECONDS = 86_400
_DEFAULT_CONFIG = StateConfig(root="", state_file="", out_dir="")
_ROWS = Selection(kind=Kind.STATE, statuses=(Status.ACTIVE, Status.REVIEW))


@lru_cache(maxsize=4096)
def _claims_status(text: str, markers: Markers) -> bool:
    if not markers.stale and not may_claim_status(text):
        return False
    from onrecord.policy.staleness.status_claims import status_lines

    return any(status_lines(text, markers))


class StatusClaims:
    """A judge of records by shared state and by age, valid for one read."""

    def __init__(
        self, reader: Reader, author: Author, now: datetime, as_of: datetime | None
    ) -> None:
        self._reader, self._author = reader, author
        self._now, self._as_of = as_of or now, as_of

    def why_stale(self, record: Record) -> str | None:
        """Return why the shared state or its age makes a record stale, or None."""
        if record.kind is Kind.STATE:
            return self._rows.objection_to_row(record) if self._rows else None
        if record.kind in HISTORY or len(record.text) > _LONGEST_CLAIM:
            return None
        return (self._rows and self._rows.objection(record)) or self._why_too_old(record)

    def may_object(self, text: str) -> bool:
        """Return whether a text claims a status or contradicts a row, and so may be stale."""
        if len(text) > _LONGEST_CLAIM:
            return False
        markers = (self._config or _DEFAULT_CONFIG).markers
        return _claims_status(text, markers) or bool(self._rows and self._rows.contradicting(text))

    def _why_too_old(self, record: Record) -> str | None:
        """Return why a record is stale if it is a status claim past the age limit, or None."""
        settings = self._config or _DEFAULT_CONFIG
        limit, markers = settings.stale_days, settings.markers
        if self._days_since(record.at) < limit or not can_age(record):
            return None
        if not _claims_status(record.text, markers):
            return None
        days = self._days_since(affirmed_at(self._reader, record))
        return f"it is a status claim, {counted(days, 'day')} old" if days >= limit else None

    def _days_since(self, moment: datetime) -> int:
        return int((self._now - moment).total_seconds() // _DAY_SECONDS)

    @cached_property
    def _config(self) -> StateConfig | None:
        """Return the workspace's shared state config, or None if it is absent or invalid.

        `state scan` and the start hook report mistakes in it.
        """
        with suppress(InputError):
            return next((find_config(r) for r in self._author.roots if has_shared_state(r)), None)
        return None

    @cached_property
    def _rows(self) -> "RowJudge | None":
        """Return the judge of shared state rows, or None if no rows apply to this read."""
        # The table says how things stand now, and so nothing about an earlier day.
        if self._as_of:
            return None
        ids = self._reader.find(rights.readable(self._reader, self._author, _ROWS), _MOST_ROWS)
        if not ids and not self._config:
            return None
        from onrecord.vault.staleness.row_judge import RowJudge

        return RowJudge(self._reader, self._author, ids, self._config)
