from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.policy.staleness.time_cues import may_name_time
from onrecord.policy.staleness.time_limits import read_times
from time_support import labelled_lines

WEDNESDAY = datetime.fromisoformat("2026-11-04T10:00")
CASES = [
    case for path in Path(__file__).parent.glob("time_cases*") for case in labelled_lines(path)
]
# A proverb, which nothing in its grammar tells from an order.
MISREAD = ["Don't put off until tomorrow what you can do today."]


def test_a_text_holds_until_its_words_say_and_otherwise_lasts():
    wrong = [t for day, t in CASES if str(read_times(t, WEDNESDAY).last_day or "-") != day]
    assert wrong == MISREAD
    assert all(may_name_time(text) for day, text in CASES if day != "-")


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("The review is tomorrow.", {"tomorrow": "2026-11-05"}),
        ("I start at Acme next week.", {"next week": "2026-11-09 to 2026-11-15"}),
        ("We met last Friday.", {"last friday": "2026-10-30"}),
        ("It broke 3 days ago.", {"3 days ago": "2026-11-01"}),
        ("Rent is 900 until March, then 950.", {"march": "2027-03-01 to 2027-03-31"}),
        ("This may take a while.", {}),
        ("Tasks due today are red.", {}),
    ],
)
def test_relative_words_are_resolved_unless_they_mean_any_day(text, dates):
    assert dict(read_times(text, WEDNESDAY).dates) == dates


@pytest.mark.parametrize(
    ("written", "text", "last_day"),
    [
        ("2026-12-31", "The party is tomorrow.", "2027-01-01"),
        ("2026-12-20", "I'm away until 3 January.", "2027-01-03"),
        ("2026-12-20", "Bo approves next month.", "2027-01-31"),
        ("2027-01-31", "I'm away for a month.", "2027-02-28"),
        ("2026-11-08", "Use the spare key this week.", "2026-11-15"),
        ("2026-11-04", "Use the spare key until 31 February.", None),
    ],
)
def test_the_edges_of_the_calendar(written, text, last_day):
    found = read_times(text, datetime.fromisoformat(written)).last_day
    assert found == (last_day and date.fromisoformat(last_day))


WORDS = sorted({word for _, text in CASES for word in text.split()} | {"²", "٣", "0/0", "9999-99"})


@given(
    st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join),
    st.datetimes(*map(datetime.fromisoformat, ("1000-01-02", "9998-12-30"))),
)
def test_any_words_are_read_and_the_cheap_test_misses_none(text, written):
    times = read_times(text, written)
    assert may_name_time(text) or not (times.last_day or times.dates)
