"""How records' dates stand to the period that a query speaks of."""

from datetime import date, datetime, time

import numpy as np
from numpy.typing import NDArray

from onrecord.search.periods import Period
from onrecord.search.record_columns import Mask, Places, Roster
from onrecord.search.signals import Scores

_DAY_SECONDS = 86_400
_YEAR_DAYS = 365.25


def dated_within(roster: Roster, period: Period, among: Mask) -> Places:
    first, last = _bounds(period)
    return np.flatnonzero(among & (roster["at"] >= first) & (roster["at"] <= last))


def closeness(period: Period, times: NDArray[np.signedinteger]) -> Scores:
    """1 inside the period. It fades slowly afterwards, since things are told some days late."""
    first, last = _bounds(period)
    days = (times - (first + last) / 2) / _DAY_SECONDS
    if period.yearly:
        days = (days + _YEAR_DAYS / 2) % _YEAR_DAYS - _YEAR_DAYS / 2
    outside = np.minimum(np.abs(days) - (last - first) / 2 / _DAY_SECONDS, _YEAR_DAYS).clip(0)
    fading = np.where(days > 0, 0.6 * 0.9**outside, 0.4 * 0.7**outside)
    return np.where(outside > 0, fading, 1.0)


def _bounds(period: Period) -> tuple[int, int]:
    return _second(period.first, time.min), _second(period.last, time.max)


def _second(day: date, moment: time) -> int:
    # Windows has no timestamps before 1970.
    return int(datetime.combine(max(day, date(1971, 1, 1)), moment).timestamp())
