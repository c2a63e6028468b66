from datetime import UTC, date, datetime

import numpy as np
import pytest

from onrecord.search.periods import period_in
from onrecord.search.signals import closeness

TODAY = date(2026, 3, 11)  # a Wednesday


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("what broke yesterday?", "2026-03-10", "2026-03-10"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("this month", "2026-03-01", "2026-03-31"),
        ("Last year", "2025-01-01", "2025-12-31"),
        ("three months ago", "2025-12-01", "2025-12-31"),
        ("in the past 10 days", "2026-03-01", "2026-03-11"),
        ("in May", "2025-05-01", "2025-05-31"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("on the 3rd of June, 2023", "2023-06-03", "2023-06-03"),
        ("June 3, 2023", "2023-06-03", "2023-06-03"),
        ("on 2025-01-15", "2025-01-15", "2025-01-15"),
        ("in the last week", "2026-03-04", "2026-03-11"),
        ("the last two weeks", "2026-02-25", "2026-03-11"),
        ("the day before yesterday", "2026-03-09", "2026-03-09"),
        ("last night", "2026-03-10", "2026-03-10"),
        ("last Wednesday", "2026-03-04", "2026-03-04"),
        ("last March", "2025-03-01", "2025-03-31"),
        ("since January", "2026-01-01", "2026-03-11"),
        ("3 Dec", "2025-12-03", "2025-12-03"),
        ("during 2022", "2022-01-01", "2022-12-31"),
    ],
)
def test_a_time_in_a_query_is_understood(query, first, last):
    period = period_in(query, TODAY)
    assert (str(period.first), str(period.last)) == (first, last)


@pytest.mark.parametrize(
    "query", ["what may fail?", "where does June live?", "port 2022", "31 February", "2025-13-45"]
)
def test_other_words_and_impossible_dates_are_no_time(query):
    assert period_in(query, TODAY) is None


def test_a_month_without_a_year_fits_any_year():
    long_ago = np.array([datetime(2019, 5, 20, tzinfo=UTC).timestamp()])
    assert closeness(period_in("in May", TODAY), long_ago) == 1
    assert closeness(period_in("in May 2025", TODAY), long_ago) < 0.01
