"""The stretch of time that a query speaks of, such as "last week" or "in May"."""

import re
from datetime import date, timedelta

from onrecord.model.value import Value

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_COUNTS = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
_MONTH = (
    rf"(\b(?:in|during|of|last|early|late|mid) )?(?:\b{_DAY} (?:of )?)?"
    rf"\b({'|'.join(_MONTHS)})\b(?: {_DAY})?(?:,? ((?:19|20)\d\d))?"
)
_AGO = (
    rf"\b(\d{{1,3}}|{'|'.join(_COUNTS)}) (day|week|month|year)s? ago\b"
    r"|\b(this|last) (week|month|year)\b"
)
_ROLLING = r"\b(?:last|past) (\d{1,3}) (day|week|month)s\b"
_WHEN = r"(?:since )?when\b|how long\b|(?:[io]n )?(?:what|which) (?:year|month|week|day|date)\b"
_DAYS_IN = {"day": 1, "week": 7, "month": 30}


class Period(Value):
    """In the reader's time zone, both days included."""

    first: date
    last: date
    yearly: bool = False  # no year was given, so it may mean any


def asks_when(query: str) -> bool:
    return re.match(_WHEN, query.lstrip().lower()) is not None


def period_in(query: str, today: date) -> Period | None:
    text = query.lower()
    try:
        return _calendar(text, today) or _relative(text, today)
    except (ValueError, OverflowError):
        # Such as 31 February.
        return None


def _calendar(text: str, today: date) -> Period | None:
    if written := re.search(r"\b(?:19|20)\d\d-\d\d-\d\d\b", text):
        return _around("day", date.fromisoformat(written[0]))
    for lead, day, month, day_after, year in re.findall(_MONTH, text):
        # On their own, "may" and "march" are verbs.
        if lead or day or day_after or year or month not in ("may", "march"):
            named = date(
                int(year or today.year), _MONTHS.index(month) + 1, int(day or day_after or 1)
            )
            if not year and named > today:
                named = named.replace(year=today.year - 1)
            return _around("day" if day or day_after else "month", named).replace(yearly=not year)
    if written := re.search(r"\b(?:in|during|of) ((?:19|20)\d\d)\b", text):
        return _around("year", date(int(written[1]), 1, 1))
    return None


def _relative(text: str, today: date) -> Period | None:
    if word := re.search(r"\b(?:today|yesterday)\b", text):
        return _around("day", today - timedelta(days=word[0] == "yesterday"))
    if span := re.search(_ROLLING, text):
        return Period(first=today - timedelta(days=int(span[1]) * _DAYS_IN[span[2]]), last=today)
    if not (ago := re.search(_AGO, text)):
        return None
    count, unit = ago[1] or str(int(ago[3] == "last")), ago[2] or ago[4]
    period = _around(unit, today)
    for _ in range(int(count) if count.isdigit() else _COUNTS.index(count) + 1):
        period = _around(unit, period.first - timedelta(days=1))
    return period


def _around(unit: str, day: date) -> Period:
    """The calendar day, week, month or year that `day` is in."""
    if unit == "year":
        return Period(first=date(day.year, 1, 1), last=date(day.year, 12, 31))
    if unit == "month":
        following = (day.replace(day=1) + timedelta(days=31)).replace(day=1)
        return Period(first=day.replace(day=1), last=following - timedelta(days=1))
    first = day - timedelta(days=day.weekday() if unit == "week" else 0)
    return Period(first=first, last=first + timedelta(days=_DAYS_IN[unit] - 1))
