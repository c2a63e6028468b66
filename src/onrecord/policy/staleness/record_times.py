"""Gives a record's expiry and resolved dates, from its writer's statement or its own words."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from onrecord.model.expiry import END_OF_DAY, NEVER, Dates, stated_expiry
from onrecord.model.records import Content
from onrecord.model.vocabulary import Kind
from onrecord.policy.staleness.time_cues import may_name_time

if TYPE_CHECKING:
    from onrecord.policy.staleness.time_limits import TextTimes

# A longer text is a document, which one outdated line does not end.
_LONGEST_NOTE = 2_000
# A journal entry tells of its own day, and a row or a manifest is replaced when it changes.
_NOT_LIMITED = (Kind.EPISODE, Kind.STATE, Kind.MANIFEST)
# How an import has always kept the expiry that another tool gave an entry.
_IMPORTED_LIMIT = r"\(valid until \d{4}-\d\d-\d\d\)$"
_IMPORTED_LENGTH = len("(valid until 2027-01-15)")


def times_of(content: Content, kind: Kind, written: datetime) -> dict[str, Any]:
    """Return the fields `expires_at` and `dates` of a record, as far as it has them."""
    text, stated = content.text, stated_expiry(content.attachments)
    if len(text) > _LONGEST_NOTE:
        ending = text[-_IMPORTED_LENGTH:]
        text = ending if re.match(_IMPORTED_LIMIT, ending) else ""
    fields: dict[str, Any] = {}
    if may_name_time(text):
        local = written.astimezone()
        times = _read(text, local.replace(tzinfo=None))
        fields["dates"] = times.dates
        if times.last_day and kind not in _NOT_LIMITED and not stated:
            fields["expires_at"] = datetime.combine(times.last_day, END_OF_DAY).astimezone(UTC)
    if stated and stated != NEVER:
        fields["expires_at"] = datetime.fromisoformat(stated)
    return fields


def dates_in(text: str, dates: Dates) -> Dates:
    """Return those of a record's resolved dates whose words are in this part of its text."""
    plain = " ".join(text.lower().replace("-", " ").split()) if dates else ""
    return tuple((words, days) for words, days in dates if words.replace("-", " ") in plain)


@lru_cache(maxsize=4096)
def _read(text: str, written: datetime) -> "TextTimes":
    from onrecord.policy.staleness.time_limits import read_times

    return read_times(text, written)
