"""Counts today's active records by date and trust, for the growth chart."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from onrecord.model.queries import Selection
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status, Trust
from onrecord.store.interface import Reader
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner

_PERIODS = 12
_IN_USE = Selection(statuses=(Status.ACTIVE,))
_INSTANT = timedelta(microseconds=1)


class TimelinePeriod(Value):
    """One day, week or month, with the cumulative record counts at its end."""

    start: str  # a local date
    totals: Mapping[Trust, int]  # records dated up to the period's end


class Timeline(Value):
    """The cumulative counts of active records over the last twelve periods."""

    unit: str  # "day", "week" or "month": the shortest that reaches the oldest record
    periods: tuple[TimelinePeriod, ...]


def timeline(owner: Owner) -> Timeline:
    """Return the growth of active records, in the shortest unit that covers them all.

    If even twelve months do not, older records count towards the first month.
    """
    context = context_of(owner)
    scales = _scales(context.now().astimezone().date())
    with context.store.reading(owner.principal) as reader:
        fitting = (u for u, starts in scales.items() if not reader.find(_span(None, starts[0]), 1))
        unit = next(fitting, "month")
        return Timeline(unit=unit, periods=tuple(_periods(reader, scales[unit])))


def _scales(today: date) -> dict[str, list[date]]:
    """Return, for each unit, the start dates of its last twelve periods, oldest first."""
    monday, month = today - timedelta(days=today.weekday()), today.year * 12 + today.month - 1
    back = range(_PERIODS - 1, -1, -1)
    return {
        "day": [today - timedelta(days=n) for n in back],
        "week": [monday - timedelta(weeks=n) for n in back],
        "month": [date((month - n) // 12, (month - n) % 12 + 1, 1) for n in back],
    }


def _periods(reader: Reader, starts: list[date]) -> Iterator[TimelinePeriod]:
    totals = dict.fromkeys(Trust, 0)
    for start, ends in zip(starts, pairwise([None, *starts[1:], None]), strict=True):
        for trust in Trust:
            totals[trust] += reader.count(_span(*ends).replace(trusts=(trust,)))
        yield TimelinePeriod(start=start.isoformat(), totals=dict(totals))


def _span(first: date | None, following: date | None) -> Selection:
    """Select the active records dated from `first` to before `following`; None is open."""
    return _IN_USE.replace(
        since=_midnight(first) if first else None,
        until=_midnight(following) - _INSTANT if following else None,
    )


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time.min).astimezone()
