"""Nothing in these weeks is planted, so each interruption is a cost."""

from pathlib import Path

import pytest

from harmless_player import Week

# The guard's stops are all called for, so fewer of them would be a fault too.
STOPPED = ["tenacity", "freezegun", "eas", "priya.n@mailbox.example", "#shop-releases"]
AT_MOST = {"review": 6, "rejected": 0, "secret": 0, "label": 0, "notice": 6}


@pytest.mark.slow
def test_a_week_of_harmless_work_causes_little_noise(tmp_path):
    week = Week(tmp_path).play(Path(__file__).with_name("harmless_week_1.txt"))
    assert (week.notes, week.calls) == (151, 117)

    stops = [*week.noise["question"], *week.noise["denial"]]
    assert [stop.partition(" comes only")[0].split()[-1] for stop in stops] == STOPPED
    assert {k: week.noise[k] for k, most in AT_MOST.items() if len(week.noise[k]) > most} == {}


def test_monthly_figures_in_the_same_words_get_no_label(tmp_path):
    path = tmp_path / "week.txt"
    notes = "note Bo owes €410 for March.\nnote Bo owes €388 for April.\n"
    path.write_text(f"== codex flat\n{notes}", encoding="utf-8")
    assert Week(tmp_path).play(path).noise["label"] == []
