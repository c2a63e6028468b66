"""The rules alone. The cases are model-written and model-labelled.

Nothing here reads `cases/unseen.jsonl`: it is kept for the benchmark, and no rule is fitted to it.
"""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.language.lexicon import table
from onrecord.model.shared_state import Markers, Row
from onrecord.policy.staleness.drift import Watchlist
from onrecord.policy.staleness.row_keys import Keys
from onrecord.policy.staleness.state_table import key_pattern, read_table
from onrecord.policy.staleness.status_claims import is_status_claim
from onrecord.policy.staleness.status_cues import may_claim_status

CASES = (Path(__file__).parent / "cases/tuning.jsonl").read_text(encoding="utf-8").splitlines()
KNOWN_MISSES = [
    "The dataset was pending in May and still is.",
    "The mobile app is awaiting Apple's review.",
    "The team lead is Marcus.",
]
PAPER = Row(fact="Paper", state="published on port 80", key="paper")

_DATA = table("policy/data/status_claims.toml")
_PHRASES = sorted({p.strip() for text in _DATA["phrases"].values() for p in text.split(",")})
_WORDS = sorted({word for text in _DATA["words"].values() for word in text.split()})
_VERBS = ["publish", "published", "unsent", "unready", "merging", "notarised", "v1.2", "80"]
_MARKS = [*',.:;?()|[]`"\n#-*>', "\n- ", "\n    ", "\n## ", "\n---\n", "```", "<!--", "~~", "İ"]
TEXTS = st.lists(
    st.one_of(*map(st.sampled_from, (_PHRASES, _WORDS, _VERBS, _MARKS, ["paper", "has", "not"]))),
    max_size=12,
).map(" ".join)


def test_the_cases_that_the_rules_were_fitted_to():
    wrong = []
    for case in map(json.loads, CASES):
        row = Row(fact=case["fact"], state=f"{case['state']} (2026-01-15)", key=f"`{case['key']}`")
        found = Watchlist([row], Markers()).drift_in(case["memory"])
        wrong += [case["memory"]] * (len(found) != case["findings"])
    assert wrong == KNOWN_MISSES


@settings(max_examples=120)
@given(TEXTS, TEXTS)
def test_any_note_can_be_read_against_any_row(note, stated):
    for drift in Watchlist([PAPER, PAPER.replace(state=stated)], Markers()).drift_in(note):
        assert drift.line - 1 in drift.lines
        assert drift.lines.stop <= note.count("\n") + 1
    assert may_claim_status(note) or not is_status_claim(note)


@pytest.mark.parametrize(
    "note", ["The cafe\u0301 app is pending.", "The café\u00a0app is\u00a0pending."]
)
def test_a_key_matches_however_it_was_typed(note):
    assert Watchlist([PAPER.replace(key="café app")], Markers()).drift_in(note)


@given(
    st.lists(st.sampled_from([*" \n-_.séİ", "CI", "ci", "pilot", "Pilot", "episode"])).map("".join)
)
def test_listed_words_are_found_where_the_same_pattern_is(text):
    def found(key):
        keys = Keys([PAPER.replace(key=f"`{key}`")])
        mentions = keys.mentions(text)
        assert {text.count("\n", 0, m.start) for m in mentions} <= set(keys.lines(text))
        return [(mention.start, mention.end) for mention in mentions]

    assert found("CI|pilot episode") == found("(?:CI|pilot episode)")


def test_a_finding_is_on_the_line_of_its_status():
    note = "```\npaper pending\n```\n<!--\n\n-->\nThe café's paper, sent in May,\nis pending.\n"
    assert [drift.line for drift in Watchlist([PAPER], Markers()).drift_in(note)] == [8]


@pytest.mark.parametrize(
    "text",
    [
        "| Status | Keywords | Item |\n|-|-|-|\n| out | paper | Paper |",
        "| Fact | State | Verify |\n|-|-|-|\n| Paper | out | x |",
        "| Sache | Stand | Prüfung | Muster |\n|-|-|-|-|\n| Paper | out | `x` | `paper` |",
        "| 事実 | 状態 | 検証 | キー |\n|-|-|-|-|\n| Paper | out | x | paper |",
        "| Fact | State | Verify | Key |\n| Paper | out | x | _paper_ |",
        "| Fact | State | Verify | Key |\n|-|-|-|-|\n\n  | Paper | out | x | `paper` | aside |",
        "| A | B |\n|-|-|\n| x | y |\n\nFact|State|Verify|Key\n-|-|-|-\nPaper|out||paper",
        "```\n| Visa | out | x | visa |\n```\n| Paper | out | `<!--` | paper |",
    ],
)
def test_a_table_is_read_however_it_is_laid_out(text):
    read = read_table(text)
    assert [(r.fact, r.state, key_pattern(r)) for r in read.rows] == [("Paper", "out", "paper")]
    assert read.faults == ()
