from datetime import UTC, date, datetime

import pytest

from onrecord.importers import dates
from support import refused


@pytest.mark.parametrize(
    "written",
    ["2026-12-21", "2026/12/21", "21.12.2026", "12/21/2026", "21st December 2026", "Dec 21, 2026"],
)
def test_a_date_with_one_meaning_is_read(written):
    assert dates.read(written, "line 1").date() == date(2026, 12, 21)


@pytest.mark.parametrize(
    "written",
    [
        "2026-12-21T15:00:00Z",
        "2026-12-21 20:30:00+05:30",
        "Mon, 21 Dec 2026 15:00:00 GMT",
        "12/21/2026 3:00 PM UTC",
        1797865200,
        1797865200000,
    ],
)
def test_a_time_keeps_its_zone(written):
    assert dates.read(written, "line 1") == datetime(2026, 12, 21, 15, tzinfo=UTC)


def test_a_date_with_two_meanings_is_refused_with_both():
    with refused("ambiguous_date") as caught:
        dates.read("01/02/2026", "line 7")
    assert "line 7: The date could be 2026-01-02 or 2026-02-01" in str(caught.value)


@pytest.mark.parametrize("written", ["2026-02-30", "soon", "0001-01-01", True, ["2026-01-01"]])
def test_anything_else_is_refused(written):
    with refused("invalid_time"):
        dates.read(written, "line 1")
