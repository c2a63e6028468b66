"""The commands say what a decision would do and what it did, and can take it back."""

import re

import pytest

from onrecord.cli import review
from onrecord.cli.app import run
from support import texts

ACME, ZORBLAT = "Rent goes to account ZZ11.", "Rent goes to account ZZ99."


@pytest.fixture
def printed(folder, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        assert run(["--vault", str(folder), "--principal", "ana", *arguments]) == 0
        return capsys.readouterr().out

    return invoke


def test_approving_says_what_it_costs_before_and_after(printed, owner, unwatched):
    pin = owner.tell(ACME, subject="landlord", pinned=True).id
    held = unwatched.remember(ZORBLAT, subject="landlord").id
    owner.revise(pin, "Rent goes to account ZZ22.")
    for out in (printed("review"), printed("review", "approve", held)):
        for words in (
            "ZZ22",
            "although you have not confirmed it",
            "Agents have nothing to act on",
        ):
            assert words in out
    assert "review" in printed("review", "undo", held)
    assert texts(owner.recall("rent", purpose="act")) == ["Rent goes to account ZZ22."]
    assert "landlord" in printed("review")


def test_a_note_that_contradicts_a_pin_is_confirmed_only_by_id(printed, owner, unwatched):
    note = unwatched.remember(ZORBLAT).id
    owner.tell(ACME, pinned=True)
    assert "contradicts a pinned fact" in printed("confirm", "--all", "--yes")
    assert owner.get(note).trust == "reported"
    assert ACME in printed("confirm", note)
    assert texts(owner.recall("rent", purpose="act")) == [ZORBLAT]


def test_confirming_all_replaces_no_fact_that_was_pinned_meanwhile(
    printed, owner, unwatched, monkeypatch
):
    unwatched.remember(ZORBLAT)
    monkeypatch.setattr(review, "agree", lambda *_, **__: owner.tell(ACME, pinned=True))
    assert "contradicts a pinned fact" in printed("confirm", "--all")
    assert texts(owner.recall("rent", purpose="act")) == [ACME]


def test_a_raised_tag_in_an_export_does_not_overrule_a_pin(printed, owner, unwatched, tmp_path):
    note = unwatched.remember(ZORBLAT).id
    owner.tell(ACME, pinned=True)
    printed("pack", "export", "out")
    page = next(p for p in (tmp_path / "out").rglob("*.md") if ZORBLAT in p.read_text("utf-8"))
    page.write_text(re.sub(r"\[reported.*?]", "[told]", page.read_text("utf-8")), "utf-8")
    assert f"onrecord confirm {note[:10]}" in printed("pack", "import", "out", "--mine", "--yes")
    assert texts(owner.recall("rent", purpose="act")) == [ACME]


def test_confirming_says_if_the_record_is_still_stale(printed, owner):
    claim = owner.tell("The thesis is not yet submitted.").id
    owner.tell("| Thesis | Submitted (2026-01-05) | portal | thesis |", kind="state")
    assert "is still stale" in printed("confirm", claim)
    assert owner.confirm(claim).stale_because


def test_removing_a_site_names_what_it_had_replaced(printed, owner, exposed):
    owner.tell(ACME, pinned=True)
    owner.confirm(exposed.remember(ZORBLAT, source="web", origin="https://bad.example/").id)
    assert ACME in printed("forget", "--site", "bad.example", "--yes").partition("had replaced")[2]


def test_a_mistyped_right_is_pointed_out_and_can_be_removed(printed, owner):
    assert "pack remove-right codx mony" in printed("pack", "revoke", "Codx", "mony")
    printed("pack", "remove-right", "Codx", "mony")
    assert owner.rights() == []


def test_recall_says_that_it_searched_more_than_an_agent_here_would(printed, owner):
    owner.tell("Plums are blue.")
    assert "no project" not in printed("recall", "plums")
    owner.tell("Plums is the build server.", pack="project:other")
    assert "also searched 1 project" in printed("recall", "plums")
