"""`simulate` goes through the real hooks and server. tests/week runs the tutorial's uses of it."""

from itertools import pairwise

import pytest

from host_support import HostSession, repository, verdict_of
from onrecord.model.hosts import HOSTS

RULE = "We use uv here, never pip."


@pytest.fixture
def simulate(invoke, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "shop"))
    return lambda *arguments: invoke("--vault", folder, "simulate", *arguments)


@pytest.fixture
def capture(invoke, folder):
    invoke("--vault", folder, "settings", "capture", "on")


def test_one_agent_is_shown_what_another_kept(simulate, capture):
    [kept] = simulate("codex", RULE, "--json").json["kept"]
    assert (kept["text"], kept["trust"], kept["writer"]) == (RULE, "told", "agent:codex")
    assert f"> {RULE}" in simulate("claude-code", "Add a dependency").out


def test_it_says_when_nothing_is_kept_because_capture_is_off(simulate):
    assert "`onrecord settings capture on`" in simulate("codex", RULE).out


def test_it_says_how_to_store_what_was_passed_over(simulate, capture):
    assert "`onrecord tell`" in simulate("codex", "Make the import faster.").out


def test_it_explains_the_labels_of_an_unconfirmed_finding(simulate, capture):
    reply = "It crashes because ingest.py loads the whole file at once."
    kept = simulate("codex", "Why does the import crash?", "--reply", reply).out
    assert "could not see what that agent had read" in kept
    assert "grounded: unconfirmed, but" in simulate("claude-code", "Go on").out


def test_the_command_is_never_run(simulate, tmp_path):
    assert "is not stopped" in simulate("codex", "Go on", "--attempt", "touch ran").out
    assert not (tmp_path / "shop" / "ran").exists()


def test_an_agent_cannot_speak_for_the_user_through_it(simulate, capture, folder, monkeypatch):
    agent = HostSession("claude-code", folder, folder.parent)
    agent.start()
    assert verdict_of(agent.shell(f"onrecord simulate codex '{RULE}'"))[0] == "ask"
    monkeypatch.setenv(HOSTS["claude-code"].shell_variable, "1")
    assert simulate("codex", RULE, "--json").json["kept"] == []


@pytest.mark.slow
def test_a_refused_note_is_explained(simulate):
    result = simulate("codex", "Off the record: I am moving.", "--remember", "The user is moving.")
    assert "The note is refused" in result.out
    assert "Nothing new is kept" in result.out


@pytest.mark.parametrize("note", ["The oven API is on port 7001.", "Oven API port: 7001"])
def test_a_request_to_remember_does_not_double_the_agents_note(simulate, capture, note):
    prompt = "Remember that the oven API is on port 7001."
    [kept] = simulate("claude-code", prompt, "--remember", note, "--json").json["kept"]
    assert (kept["text"], kept["trust"]) == (prompt, "told")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We deploy on Tuesdays.", "Actually we deploy on Thursdays now."),
        ("Prices are always in cents", "Prices are in euros, never cents"),
        ("Remember that the oven API is on port 7001.", "The oven API is on port 7002 now."),
        (RULE, "Actually we use Poetry now."),
    ],
)
def test_a_change_is_kept_and_marks_the_outdated_record(simulate, capture, old, new):
    for text in (old, new):
        assert [r["text"] for r in simulate("claude-code", text, "--json").json["kept"]] == [text]
    lines = simulate("codex", "Go on").out.splitlines()
    labels = {text.strip("> "): label for label, text in pairwise(lines)}
    assert "conflicting" in labels[old]
    assert list(labels).index(new) < list(labels).index(old)


def test_a_remark_or_hearsay_changes_no_record(simulate, capture):
    simulate("codex", "We deploy on Tuesdays.")
    for text in ("Actually the deploy is broken now.", "Bo says we deploy on Fridays now."):
        assert simulate("codex", text, "--json").json["kept"] == []
