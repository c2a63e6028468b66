import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.policy.phrases import first_match, occurs, replaced
from onrecord.policy.required_text import required_in

ATOMS = st.sampled_from(
    ["a", "b", "aB", " ", ".", r"\b", r"\x61", r"\|", "[a|)]", "[]b]", "ſ", "s"]
)
TIMES = st.sampled_from(["", "", "?", "*", "+", "{0,2}", "{2}", "??"])
OPENINGS = st.sampled_from(["(", "(?:", "(?!", "(?=", "(?-i:"])
PATTERNS = st.recursive(
    ATOMS | st.builds("{}{}".format, st.sampled_from(["a", "ab", "[ab]"]), TIMES),
    lambda inner: (
        st.builds("{}{}".format, inner, inner)
        | st.builds("{}|{}".format, inner, inner)
        | st.builds("{}{}){}".format, OPENINGS, inner, TIMES)
    ),
    max_leaves=6,
)


@settings(max_examples=200)
@given(PATTERNS, st.lists(st.text("abABS |", max_size=6), min_size=8, max_size=8))
def test_a_matching_text_has_all_that_its_pattern_requires(pattern, texts):
    for text in filter(re.compile(pattern, re.IGNORECASE).search, texts):
        assert all(any(s in text.lower() for s in strings) for strings in required_in(pattern))


@pytest.mark.parametrize(
    ("pattern", "required"),
    [
        (r"\bSee (?:you|them)\b", [("see ",), ("you", "them")]),
        ("colou?r", [("colo",), ("r",)]),
        ("(?:very )?(?!bad)good", [("good",)]),
        (r"yes|\d", []),
    ],
)
def test_only_what_every_match_has_is_required(pattern, required):
    assert required_in(pattern) == required


def test_an_alternative_in_two_scripts_still_matches_ascii_text():
    assert first_match("restatements", "ending", "It is NO LONGER so.")[0] == "NO LONGER"
    assert replaced("restatements", "ending", "no longer so", "-") == ("- so", 1)
    assert replaced("restatements", "ending", "still so") == ("still so", 0)


def test_an_alternative_must_match_and_not_only_have_its_strings():
    assert occurs("statements", "lasting", "ALWAYS lint.")
    assert not occurs("statements", "lasting", "Paint the hallways.")
