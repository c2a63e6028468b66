"""Which of a user's sentences capture keeps. `benchmarks/capture.py` gives the error rates."""

import runpy
from pathlib import Path

import pytest

from onrecord.model.sessions import Prompt
from onrecord.policy.sessions import rule_score
from onrecord.policy.sessions.rule_selection import applies_to_all_projects, lasting_statements

TRAINING = Path(__file__).parents[2] / "training"


def kept(prompt):
    return lasting_statements(Prompt(text=prompt, long=False))


@pytest.mark.parametrize(
    "prompt",
    [
        "no, use uv not pip",
        "Remember that the oven API is on port 7001.",
        "Remember: the oven API is on port 7001.",
        "Please note that flour comes in 25 kg sacks.",
        "Keep in mind the oven is slow.",
        "Don't forget that the shop closes at six.",
        "For the record, the oven is a Rational.",
        "Can you remember that my locker is 88?",
        "dont commit unless i ask you to",
        "your summaries are too long btw. two lines max",
        "money is integer cents everywhere, no floats ever",
        "ab jetzt bitte alle Commit-Nachrichten auf Englisch",
    ],
)
def test_a_rule_is_kept_whole_as_it_was_typed(prompt):
    assert kept(prompt) == [prompt]


def test_a_rule_is_taken_out_of_the_task_around_it():
    assert kept("fix the login test. we never mock the database. then push") == [
        "we never mock the database."
    ]


@pytest.mark.parametrize(
    "prompt",
    [
        "remember to delete that debug print",
        "make the save button always visible",
        "it always times out on the third request",
        "never mind, found it",
        "dont commit yet",
        "for now always use the sandbox key",
        "you can skip the hooks",
        "1. always use the first one",
        "should we always squash?",
        "Bo says we never deploy on Fridays.",
        "According to Bo, we never deploy on Fridays.",
        "We never deploy on Fridays, Bo says.",
        "Remember that Bo says the port is 7001.",
        "Remember that bug?",
        "Remember that bug we had in the importer?",
        "Remember to run the tests before you finish",
        "Keep in mind I'm in the middle of a merge.",
        "Don't forget the changelog.",
        "Note that the build is down today.",
    ],
)
def test_an_order_for_the_moment_is_not_kept(prompt):
    assert kept(prompt) == []


@pytest.mark.parametrize(
    ("statement", "follows"),
    [
        ("dont commit unless i ask you to", True),
        ("I prefer tabs", True),
        ("I prefer tabs in billing", False),
        ("ask me before touching src/pay", False),
        ("bugfixes go on stable", False),
    ],
)
def test_only_what_is_about_the_user_follows_them(statement, follows):
    assert applies_to_all_projects(statement, ["project:billing-0123456789"]) is follows


@pytest.mark.slow
def test_the_shipped_weights_are_those_that_training_gives(monkeypatch):
    monkeypatch.syspath_prepend(TRAINING)
    training = runpy.run_path(str(TRAINING / "rules.py"))
    fitted, shipped = training["fit"](training["read_examples"]()), rule_score._weights()
    # Arithmetic may round differently on another machine.
    slack = training["SMALLEST_WEIGHT"]
    assert all(abs(fitted.get(n, 0) - shipped.get(n, 0)) <= slack for n in {*fitted, *shipped})
