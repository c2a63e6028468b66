from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.model.queries import Candidate
from onrecord.policy.likeness.conflicts import texts_conflict
from onrecord.policy.updates.comparison import facts_at_stake, probes, update_of
from onrecord.policy.updates.statements import read_facts
from onrecord.policy.updates.tallies import tally_updates
from onrecord.search.terms import index_terms

LINES = (Path(__file__).parents[2] / "benchmarks/updates_data/development.txt").read_text("utf-8")
PAIRS = [line.split(" | ")[:3] for line in LINES.splitlines() if not line.startswith("#")]


def said(text, month, **fields):
    fields = {"subject": None, "pack": "personal"} | fields
    return Candidate(id=str(month), score=0, text=text, at=f"2026-0{month}", **fields)


def changes(earlier, later):
    return update_of(earlier, facts_at_stake(earlier.text, None), [later]) is not None


@pytest.mark.parametrize(("sign", "earlier", "later"), PAIRS)
def test_only_a_new_value_of_the_same_attribute_is_an_update(sign, earlier, later):
    assert changes(said(earlier, 1), said(later, 2)) == (sign == "+")
    assert not changes(said(earlier, 2), said(later, 1))


@pytest.mark.parametrize(("earlier", "later"), [pair[1:] for pair in PAIRS if pair[0] == "+"])
def test_a_probe_finds_every_update_by_its_terms(earlier, later):
    terms = set(index_terms(later))
    searches = [probe for fact in facts_at_stake(earlier, None) for probe in probes(fact)]
    assert any(all(terms.intersection(group) for group in probe) for probe in searches)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"pack": "project:a"}, {"pack": "project:b"}),
        ({"pack": "project:a"}, {}),
        ({"subject": "shop"}, {"subject": "blog"}),
    ],
)
def test_other_projects_and_subjects_are_other_things(one, other):
    assert not changes(said("We use npm.", 1, **one), said("We switched to pnpm.", 2, **other))


@pytest.mark.parametrize(
    "other", ["I lived in Lisbon.", "I live in Lisbon too.", "I live in Lisbon?"]
)
def test_like_wording_is_no_conflict_if_both_can_hold(other):
    assert texts_conflict("I live in Berlin.", "I live in Lisbon.")
    assert not texts_conflict("I live in Berlin.", other)


@pytest.mark.parametrize(
    ("question", "later", "updates"),
    [
        (
            "How many stamps are in my album?",
            "That makes 55 stamps in my album, I'm told, so far.",
            True,
        ),
        ("How many stamps are in my album?", "I've still got 40 stamps in my album.", False),
        ("How many stamps are in my album?", "I've put 5 more stamps in my album.", False),
        ("How many stamps are in my album?", "I hope I have 90 stamps in my album soon.", False),
        ("How many stamps in total are in my albums?", "I've got 55 stamps in my album.", False),
        ("Where are the stamps of my album?", "I've got 55 stamps in my album.", False),
    ],
)
def test_a_question_for_a_figure_names_the_attribute(question, later, updates):
    hits = [said("I've managed to fit 40 stamps in my album.", 1), said(later, 2)]
    assert tally_updates(question, hits) == ({"1": hits[1]} if updates else {})


@given(st.lists(st.sampled_from([*LINES.split(), "'s", "to", "is", "my", "\u0301"]), max_size=9))
def test_no_text_updates_itself(words):
    text = " ".join(words)
    assert not changes(said(text, 1), said(text, 2))


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        ("The user is allergic to cats.", "The user is allergic to latex.", False),
        ("The user is allergic to cats.", "The user is not allergic to cats.", True),
        ("The user is allergic to cats.", "Correction: the user is allergic to dogs.", True),
        ("My neighbour is Ines.", "My neighbour is Karl.", False),
        ("My landlord is Ines.", "My landlord is Karl.", True),
        ("My landlord is Ines.", "My landlord is in hospital.", False),
        ("My laptop is Lenovo.", "My laptop is a Dell.", True),
        ("I walked 3 miles on Friday.", "I walked 6 miles on Sunday.", False),
        ("I walked 3 miles on Friday.", "I walked 6 miles on Friday.", True),
        ("The team uses Go for services.", "The team uses Bash for small scripts.", False),
        ("The team uses Go for services.", "The team uses Rust for services.", True),
        ("The user prefers short answers.", "The user prefers night trains.", False),
        ("The user prefers short answers.", "The user prefers long answers.", True),
    ],
)
def test_like_wording_conflicts_only_over_one_value(one, other, conflict):
    assert texts_conflict(one, other) == texts_conflict(other, one) == conflict


@pytest.mark.parametrize(
    ("earlier", "later", "updates"),
    [
        ("The shop's budget is $900.", "I raised the shop budget to $1,200.", True),
        ("The neighbour's rent is $900.", "The rent is now $1,200.", False),
        ("Call me Sam.", "I go by Samira now.", True),
    ],
)
def test_one_thing_under_two_wordings(earlier, later, updates):
    assert changes(said(earlier, 1), said(later, 2)) == updates


def test_a_sentence_that_breaks_off_anywhere_can_be_read():
    """Every stored text is read at recall, so one that raised would stop every search near it."""
    words = ["am", "have", "having", "got", "been", "to", "moved", "stopped", "not", "'s", "Rome"]
    read = [
        read_facts(f"{subject} {' '.join(rest)}.")
        for subject in ("I", "My sister")
        for length in (1, 2, 3)
        for rest in product(words, repeat=length)
    ]
    assert any(read)
