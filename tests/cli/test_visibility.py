"""`show` says why agents are not shown a record, and its advice puts that right."""

import re
import shlex

import pytest

from host_support import repository
from onrecord.admin.decisions import Decision, decide

FACT = "The office is in Ghent."


@pytest.fixture
def shown(cli):
    def read(record_id):
        lines = cli("show", record_id).out.partition("\nShown to agents")[2]
        return " ".join(lines.split())

    return read


@pytest.fixture
def follow(cli, shown):
    def run(record_id, verb):
        command = re.search(rf"`onrecord ({verb}[^`]*)`", shown(record_id))[1]
        words = shlex.split(command.replace("AGENT", "codex").replace("TEXT", FACT))
        return cli(*words, "--json").json

    return run


def test_a_record_that_is_shown_says_when_and_to_whom(owner, clean, shown):
    told = owner.tell(FACT).id
    assert re.match("Yes.*Last given to no agent", shown(told))
    clean.recall("office")
    assert f"Last given to {clean.agent}, " in shown(told)


def test_an_unconfirmed_note(unwatched, shown, follow):
    note = unwatched.remember(FACT).id
    assert shown(note).startswith("No, only if they search for it. You have not confirmed it")
    follow(note, "confirm")
    assert shown(note).startswith("Yes.")


def test_a_note_that_waits_and_is_then_rejected(owner, unwatched, shown, follow):
    note = unwatched.revise(owner.tell(FACT).id, "The office is in Bruges.").id
    assert shown(note).startswith("No. It waits for your review, because it would replace")
    follow(note, "review reject")
    assert shown(note).startswith("No. You rejected it.")
    assert follow(note, "review approve")["status"] == "active"


def test_a_replaced_record_names_its_successor(owner, shown):
    old = owner.tell(FACT).id
    new = owner.revise(old, "The office is in Bruges.").id
    assert shown(old).startswith(f"No. It has been replaced by {new[:10]}")


def test_an_expired_record(owner, shown, follow):
    told = owner.tell(FACT, at="2020-01-01", expires="2020-02-01").id
    assert "Its time has run out." in shown(told)
    assert shown(follow(told, "revise")["id"]).startswith("Yes.")


def test_a_record_marked_as_not_useful(owner, shown):
    told = owner.tell(FACT).id
    decide(owner, Decision.MUTE, {told: None})
    assert shown(told).startswith("No, only if they search for it. You marked it")


def test_a_pack_that_an_agent_may_not_read(owner, shown, follow):
    told = owner.tell(FACT, pack="work").id
    owner.revoke("codex", "work")
    assert shown(told).startswith("Not to all. You keep codex out")
    follow(told, "pack grant")
    assert shown(told).startswith("Yes.")


def test_another_project_and_one_that_is_off(cli, shown, follow, tmp_path, monkeypatch):
    for name in ("one", "other"):
        repository(tmp_path / name, f"https://git.example/acme/{name}.git")
    monkeypatch.chdir(tmp_path / "one")
    told = cli("tell", FACT, "--pack", "project", "--json").json["id"]
    cli("off")
    assert shown(told).startswith("Not here. Memory is switched off")
    follow(told, "on")
    assert shown(told).startswith("Yes.")
    monkeypatch.chdir(tmp_path / "other")
    assert shown(told).startswith("Not here. It belongs to project:")
    assert "`onrecord list`" in cli("recall", "office").out
    assert told[:10] in cli("list").out
