"""How much of the memory that is in use today dates from when, by trust."""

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
    start: str  # a local date
    totals: Mapping[Trust, int]  # dated up to its end


class Timeline(Value):
    unit: str  # "day", "week" or "month": the shortest at which the periods reach the oldest
    periods: tuple[TimelinePeriod, ...]


def timeline(owner: Owner) -> Timeline:
    context = context_of(owner)
    scales = _scales(context.now().astimezone().date())
    with context.store.reading(owner.principal) as reader:
        fitting = (u for u, starts in scales.items() if not reader.find(_span(None, starts[0]), 1))
        unit = next(fitting, "month")
        return Timeline(unit=unit, periods=tuple(_periods(reader, scales[unit])))


def _scales(today: date) -> dict[str, list[date]]:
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
    return _IN_USE.replace(
        since=_midnight(first) if first else None,
        until=_midnight(following) - _INSTANT if following else None,
    )


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time.min).astimezone()
