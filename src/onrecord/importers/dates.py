"""Parses dates as people and programs write them. An ambiguous date is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from onrecord.importers.faults import FileError

_YEARS = range(1900, 2200)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR_FIRST = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"

DATE = (
    rf"(?i:{_YEAR_FIRST}|\d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{4}}"
    rf"|{_DAY}[ -]{_MONTH},?[ -]\d{{4}}|{_MONTH} {_DAY},? \d{{4}})(?!\d)"
)
_MOMENT = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{DATE})"
    r"(?:(?:T|,? (?:at )?)(?P<hour>\d{1,2})(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"(\d{10})(?:\d{3}|\.\d+)?")


def read(written: object, place: str) -> datetime | None:
    """Parse a date field, or return None if it is blank. A time without a zone is local.

    Raises:
        FileError: The date is unreadable or could mean two days. The message names `place`.
    """
    text = "" if written is None else " ".join(str(written).split())
    if not text:
        return None
    meanings = meanings_of(text)
    if len(meanings) > 1:
        days = " or ".join(sorted(f"{moment:%Y-%m-%d}" for moment in meanings))
        raise FileError("ambiguous_date", place, f"The date could be {days}. Write the right one.")
    if not meanings:
        raise FileError("invalid_time", place, "The date cannot be read. Write it like 2027-01-15.")
    return meanings[0]


def meanings_of(text: str) -> list[datetime]:
    """Return every datetime that `text` could mean: none, one, or two if it is ambiguous."""
    if epoch := _EPOCH.fullmatch(text):
        return [datetime.fromtimestamp(int(epoch[1]), UTC)]
    match = _MOMENT.fullmatch(text)
    spellings = [day + _time(match) for day in _days(match["date"])] if match else [text]
    moments = []
    for spelling in spellings:
        with suppress(ValueError):
            moment = datetime.fromisoformat(spelling)
            if moment.year in _YEARS:
                moments.append(moment if moment.tzinfo else moment.astimezone())
    return moments


def _days(written: str) -> set[str]:
    """Return the ISO dates that a written date could mean, trying both day-month orders."""
    numbers = [int(number) for number in re.findall(r"\d+", written)]
    if name := re.search("|".join(f"({month})" for month in _MONTHS), written, re.IGNORECASE):
        orders = [(numbers[1], name.lastindex or 0, numbers[0])]
    elif re.fullmatch(_YEAR_FIRST, written):
        orders = [(numbers[0], numbers[1], numbers[2])]
    else:
        orders = [(numbers[2], numbers[0], numbers[1]), (numbers[2], numbers[1], numbers[0])]
    return {f"{year:04}-{month:02}-{day:02}" for year, month, day in orders}


def _time(match: re.Match[str]) -> str:
    """Return the matched time of day as an ISO suffix, or "" if there is none."""
    if not match["hour"]:
        return ""
    hour, zone = int(match["hour"]), match["zone"] or ""
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    return f"T{hour:02}{match['rest']}{'Z' if zone.isalpha() else zone}"
