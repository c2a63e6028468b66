"""Formats ids, dates and stored text for display, to people and to models alike."""

import re
from datetime import datetime

from onrecord.model.limits import SHORT_ID

# Control codes, direction overrides, invisible tag characters and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)


def short(record_id: str) -> str:
    """Return the short form of a record's id."""
    return record_id[:SHORT_ID]


def day(moment: datetime) -> str:
    """Return the date in the local time zone, as YYYY-MM-DD."""
    return moment.astimezone().date().isoformat()


def minute(moment: datetime) -> str:
    """Return the time in the local time zone, as YYYY-MM-DD HH:MM."""
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def printable(text: str) -> str:
    """Return `text` with LF line breaks, and characters that could steer a display escaped."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], "\n".join(text.splitlines()))


def counted(number: int, noun: str) -> str:
    """Return a number with its noun in the singular or plural, such as "2 matches"."""
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def gist(text: str, width: int) -> str:
    """Return `text` on one printable line, cut to `width` characters."""
    line = " ".join(printable(text).split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
