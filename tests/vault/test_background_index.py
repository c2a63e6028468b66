"""A server's sweep costs what has changed, however many principals there are."""

import threading
from pathlib import Path

import pytest

from onrecord import StoreError
from onrecord.files.locks import exclusive_lock
from onrecord.vault import background_index
from onrecord.vault.handles import context_of

NAMES = ["ana", "bo", "cy"]


@pytest.fixture
def sweep(vault, monkeypatch):
    """Does a round, and gives the principals that it visited."""
    for name in NAMES:
        vault.owner(name).tell("I keep bees.")
    visited, real = [], background_index._keep_indexed

    def noting(context, principal, stop):
        visited.append(principal)
        return real(context, principal, stop)

    def run():
        visited.clear()
        rounds.run()
        return sorted(visited)

    monkeypatch.setattr(background_index, "_RESTS_PER_VISIT", 0)
    monkeypatch.setattr(background_index, "_keep_indexed", noting)
    rounds = background_index.IndexSweep(context_of(vault), threading.Event())
    return run


def test_only_those_who_changed_are_visited_again(model, vault, sweep):
    assert (sweep(), sweep()) == (NAMES, [])
    vault.owner("bo").tell("I grow okra.")
    assert (sweep(), sweep()) == (["bo"], [])
    assert [vault.owner(name).summary().unembedded for name in NAMES] == [0, 0, 0]


def test_a_model_that_arrives_later_embeds_everyone(vault, sweep, request):
    assert sweep() == NAMES
    request.getfixturevalue("model")
    assert sweep() == NAMES
    assert vault.owner("cy").summary().unembedded == 0


def test_a_failed_visit_is_repeated_and_holds_up_nobody(sweep, monkeypatch):
    def failing(_, principal):
        if principal == "ana":
            raise StoreError("busy", "Try again.")

    monkeypatch.setattr(background_index, "add_other_stems", failing)
    assert (sweep(), sweep()) == (NAMES, ["ana"])


def test_what_was_left_to_another_process_is_looked_at_again(vault, sweep):
    with exclusive_lock(str(Path(context_of(vault).folder, background_index._LOCK_FILE)), 0):
        sweep()
    assert (sweep(), sweep()) == (NAMES, [])
