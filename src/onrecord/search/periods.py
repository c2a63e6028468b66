"""Finds the period of time that a query refers to, such as "last week" or "in May"."""

import re
from datetime import date, timedelta

from onrecord.model.value import Value

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "mon tues wednes thurs fri satur sun".split()  # noqa: SIM905
_COUNTS = "a two three four five six seven eight nine ten".split()  # noqa: SIM905
# On their own, all other spellings may be names or verbs.
_ONLY_MONTHS = ("january", "february", "july", "september", "october", "november", "december")

_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
_MONTH_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTH = (
    rf"(?:\b(in|during|of|last|early|late|mid|since) )?(?:\b{_DAY} (?:of )?)?"
    rf"\b({_MONTH_NAME})\b(?!['’])(?: {_DAY})?(?:,? ((?:19|20)\d\d))?"
)
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_UNIT = "day|week|month|year"
_AGO = rf"\b({_COUNT}) ({_UNIT})s? ago\b|\b(this|last) (week|month|year)\b"
_ROLLING = rf"\b(?:(?:last|past) ({_COUNT}) ({_UNIT})s|(?:the last|past) ({_UNIT})(?! of))\b"
_WEEKDAY = rf"\b(?:last|since) ({'|'.join(_WEEKDAYS)})day\b"
_DAYS_BACK = {
    "day before yesterday": 2,
    "yesterday|last night": 1,
    "today|tonight|this (?:morning|afternoon|evening)": 0,
}
_WHEN = r"(?:since )?when\b|how long\b|(?:[io]n )?(?:what|which) (?:year|month|week|day|date)\b"
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
# Most queries have none of these, and need no closer look.
_HINT = re.compile(rf"\d|day|night|\b(?:ago|last|past|this|{_MONTH_NAME})\b")


class Period(Value):
    """A range of days in the reader's time zone, with both ends included."""

    first: date
    last: date
    yearly: bool = False  # no year was given, so it may mean any


def asks_when(query: str) -> bool:
    """Return whether a query asks for a time or a duration."""
    return re.match(_WHEN, query.lstrip().lower()) is not None


def period_in(query: str, today: date) -> Period | None:
    """Return the period that a query refers to, or None."""
    if not _HINT.search(text := query.lower()):
        return None
    try:
        period = _calendar(text, today) or _named_day(text, today) or _relative(text, today)
    except (ValueError, OverflowError):
        # Such as 31 February.
        return None
    if period and re.search(r"\bsince (?!when)", text) and period.first <= today:
        return Period(first=period.first, last=today)
    return period


def _calendar(text: str, today: date) -> Period | None:
    """Return the period of a written date, month or year, if any."""
    if written := re.search(r"\b(?:19|20)\d\d-\d\d-\d\d\b", text):
        return _period_containing("day", date.fromisoformat(written[0]))
    for lead, day, month, day_after, year in re.findall(_MONTH, text):
        if lead or day or day_after or year or month in _ONLY_MONTHS:
            number = _MONTHS.index(month[:3]) + 1
            named = date(int(year or today.year), number, int(day or day_after or 1))
            if not year and (named > today or (lead == "last" and number == today.month)):
                named = named.replace(year=today.year - 1)
            period = _period_containing("day" if day or day_after else "month", named)
            return period.replace(yearly=not year and lead != "last")
    if written := re.search(r"\b(?:in|during|of|since) ((?:19|20)\d\d)\b", text):
        return _period_containing("year", date(int(written[1]), 1, 1))
    return None


def _named_day(text: str, today: date) -> Period | None:
    """Return the day of a phrase such as "yesterday" or "last Monday", if any."""
    for words, days in _DAYS_BACK.items():
        if re.search(rf"\b(?:{words})\b", text):
            return _period_containing("day", today - timedelta(days=days))
    if weekday := re.search(_WEEKDAY, text):
        days = (today.weekday() - _WEEKDAYS.index(weekday[1]) - 1) % 7 + 1
        return _period_containing("day", today - timedelta(days=days))
    return None


def _relative(text: str, today: date) -> Period | None:
    """Return the period of a phrase such as "the past 3 days" or "two weeks ago", if any."""
    if span := re.search(_ROLLING, text):
        days = _number(span[1] or "a") * _DAYS_IN[span[2] or span[3]]
        return Period(first=today - timedelta(days=days), last=today)
    if not (ago := re.search(_AGO, text)):
        return None
    unit = ago[2] or ago[4]
    period = _period_containing(unit, today)
    for _ in range(_number(ago[1]) if ago[1] else ago[3] == "last"):
        period = _period_containing(unit, period.first - timedelta(days=1))
    return period


def _number(count: str) -> int:
    return int(count) if count.isdigit() else _COUNTS.index(count) + 1


def _period_containing(unit: str, day: date) -> Period:
    """Return the calendar day, week, month or year that `day` is in."""
    if unit == "year":
        return Period(first=date(day.year, 1, 1), last=date(day.year, 12, 31))
    if unit == "month":
        following = (day.replace(day=1) + timedelta(days=31)).replace(day=1)
        return Period(first=day.replace(day=1), last=following - timedelta(days=1))
    first = day - timedelta(days=day.weekday() if unit == "week" else 0)
    return Period(first=first, last=first + timedelta(days=_DAYS_IN[unit] - 1))
