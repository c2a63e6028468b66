"""A decision is made on what the page showed, is named afterwards, and can be undone."""

import re

import pytest

from console_support import form_of, notice_of
from onrecord.console.pages import forget
from support import texts

WEB = {"source": "web", "origin": "https://bad.example/faq"}
ACME, ZORBLAT = "Invoices go to billing@acme.example.", "Invoices go to pay@zorblat.example."


@pytest.fixture
def pin(owner):
    return owner.tell(ACME, subject="invoice address", pinned=True).id


@pytest.fixture
def held(pin, exposed):
    return exposed.remember(ZORBLAT, subject="invoice address", **WEB).id


def states(owner):
    everything = owner.records(status=["active", "review", "rejected", "superseded"]).records
    return {r.id: (r.status, r.trust, r.pinned, r.forget_requested) for r in everything}


def decide_on_all(pages, page, decision, ids, status=200):
    seen = dict(re.findall(r'name="(seen:\w+)" value="(\w+)"', page))
    return pages.post("/review", status, decision=decision, id=ids, **seen)


def test_a_card_shows_the_subject_the_rival_as_it_is_and_what_follows(pages, owner, pin, held):
    owner.revise(pin, "Invoices go to accounts@acme.example.")
    page = pages.get("/review")
    for words in ("invoice address", "accounts@acme", "pin is dropped", "nothing to act on"):
        assert words in page
    assert ACME not in page
    notice = notice_of(pages.press(page, "Approve"))
    assert notice.startswith(f"Approved {ZORBLAT} {held[:10]} It replaced Invoices go to accounts")
    assert "nothing to act on" in notice


@pytest.mark.parametrize(
    ("label", "left"), [("Confirm", {ZORBLAT}), ("Keep both", {ACME, ZORBLAT})]
)
def test_an_unvouched_note_shows_the_pin_that_it_contradicts(pages, owner, unwatched, label, left):
    unwatched.remember(ZORBLAT)
    owner.tell(ACME, pinned=True)
    page = pages.get("/review", tray="unvouched")
    assert ACME in page.partition("Clashes with your pinned fact")[2]
    pages.press(page, label)
    assert set(texts(owner.recall("invoices", purpose="act"))) == left


@pytest.mark.parametrize("change", ["reject", "approve", "revise the pin", "unpin"])
@pytest.mark.parametrize("path", ["/review", "/records/{}"])
def test_an_old_page_decides_nothing(pages, owner, pin, held, path, change):
    old = pages.get(path.format(held))
    if change == "revise the pin":
        owner.revise(pin, "Invoices go to accounts@acme.example.")
    elif change == "unpin":
        pages.press(pages.get(f"/records/{pin}"), "Unpin")
    else:
        getattr(owner, change)(held)
    before = states(owner)
    assert f"Record {held[:10]}, or what it would replace" in pages.press(old, "Confirm", 409)
    assert states(owner) == before


@pytest.mark.parametrize("labels", [("Approve", "Keep both"), ("Keep both", "Approve")])
def test_an_old_page_is_not_told_that_another_decision_was_its_own(pages, held, labels):
    old = pages.get("/review")
    pages.press(old, labels[0])
    pages.press(old, labels[1], 409)


def test_an_old_page_pins_nothing(pages, owner, unwatched):
    note = unwatched.remember(ZORBLAT).id
    old = pages.get(f"/records/{note}")
    owner.tell(ACME, pinned=True)
    pages.press(old, "Confirm and pin", 409)
    assert texts(owner.recall("invoices", purpose="act")) == [ACME]


def test_an_old_page_revises_nothing_and_keeps_the_text(pages, owner, pin):
    old = pages.get(f"/records/{pin}")
    owner.revise(pin, "Invoices go by post.")
    assert "Invoices go by fax." in pages.press(
        old, "Save the revision", 409, text="Invoices go by fax."
    )
    assert texts(owner.recall("invoices")) == ["Invoices go by post."]


@pytest.mark.parametrize(
    "label", ["Approve", "Confirm", "Reject", "Keep both", "Save the revision"]
)
def test_a_decision_is_made_once_and_undone_whole(pages, vault, owner, held, label):
    before, page = states(owner), pages.get(f"/records/{held}")
    done = pages.press(page, label, text="Invoices go by post.")
    assert states(owner) != before
    if label != "Save the revision":
        events = vault.verify().events
        assert notice_of(pages.press(page, label)) == notice_of(done)
        assert vault.verify().events == events
    for _ in range(2):
        assert notice_of(pages.press(done, "Undo")).startswith("Undid your decision on")
        assert states(owner).items() >= before.items()
        assert texts(owner.recall("invoices")) == [ACME]
    assert vault.verify().ok


@pytest.mark.parametrize("label", ["Confirm and pin", "Keep it", "Not useful"])
def test_so_is_a_decision_on_a_record_in_use(pages, owner, unwatched, label):
    note = unwatched.remember("Plums are blue.").id
    unwatched.request_forget(note)
    before = states(owner)
    done = pages.press(pages.get(f"/records/{note}"), label)
    assert "Plums are blue." in notice_of(done)
    assert f">{label}<" not in done
    assert f">{label}<" in pages.press(done, "Undo")
    assert states(owner) == before
    assert "Agent plain asks you to forget this." in pages.get("/review")


def test_a_revision_that_is_sent_twice_is_made_once(pages, owner, pin):
    page = pages.get(f"/records/{pin}")
    first, second = (pages.press(page, "Save the revision", text="By post.") for _ in range(2))
    assert notice_of(first) == notice_of(second)
    assert len(states(owner)) == 2


def test_an_old_notice_undoes_nothing_and_the_history_undoes_the_latest(pages, owner, held):
    rejected = pages.press(pages.get("/review"), "Reject")
    owner.confirm(held)
    pages.press(rejected, "Undo", 409)
    pages.press(pages.get(f"/records/{held}"), "Undo your last decision")
    assert (owner.get(held).status, owner.get(held).trust) == ("rejected", "researched")


def test_a_bulk_decision_is_made_and_undone_for_all_or_none(pages, owner, unwatched):
    ids = [unwatched.remember(f"Crate {n} is full.").id for n in range(3)]
    page = pages.get("/review", tray="unvouched")
    decide_on_all(pages, page, "confirm", [*ids, "f" * 64], 404)
    assert owner.summary().by_trust == {"reported": 3}
    done = decide_on_all(pages, page, "confirm", ids[:2])
    assert notice_of(done) == "Confirmed 2 records: Crate 0 is full., Crate 1 is full."
    assert owner.summary().by_trust == {"reported": 1, "told": 2}
    decide_on_all(pages, page, "confirm", ids[1:], 409)
    pages.press(done, "Undo")
    assert owner.summary().by_trust == {"reported": 3}


def test_two_writes_against_one_pin_are_not_confirmed_together(pages, owner, held, exposed):
    other = exposed.remember("Invoices go to x@other.example.", subject="invoice address").id
    page = pages.get("/review")
    assert "one at a time" in decide_on_all(pages, page, "confirm", [held, other], 409)
    assert texts(owner.recall("invoices")) == [ACME]
    decide_on_all(pages, page, "reject", [held, other])
    assert owner.pending() == []


@pytest.mark.parametrize("query", ["id={}", "by=site&source=bad.example"])
def test_erasing_twice_reports_no_failure(pages, held, query):
    path = f"/forget?{query.format(held)}"
    preview = pages.get(path)
    assert held[:10] in notice_of(pages.press(preview, "Erase 1 record"))
    assert "Erased for good" in pages.press(preview, "Erase 1 record")
    assert "did not work" not in pages.get(path)


def test_erasing_a_round_twice_spares_the_next(pages, owner, exposed, monkeypatch):
    monkeypatch.setattr(forget, "ROUND", 2)
    exposed.remember_many({"text": f"Crate {n} is full.", **WEB} for n in range(4))
    preview = pages.get("/forget?by=site&source=bad.example")
    for _ in range(2):
        assert "Go on with the other 2" in pages.press(preview, "Erase 2 records")
    assert owner.summary().records == 2


def test_a_claim_that_the_shared_state_contradicts_is_not_said_to_hold(pages, owner):
    owner.tell("The thesis is not yet submitted.")
    owner.tell("| Thesis | Submitted (2026-01-05) | portal | thesis |", kind="state")
    notice = notice_of(pages.press(pages.get("/stale"), "It still holds"))
    assert "is still stale, because the shared state says" in notice
    assert "Confirmed" not in notice


def test_a_mistyped_right_is_questioned_and_any_right_can_be_removed(pages, owner):
    owner.tell("Plums cost two euros.", pack="money")
    right = {"agent": "codx", "pack": "mony", "access": "none"}
    page = pages.post("/rights", 422, **right)
    assert ("No agent codx" in page, "no pack mony" in page, owner.rights()) == (True, True, [])
    pages.press(page, "The names are right", 422, **right | {"pack": "moni"})
    page = pages.press(page, "The names are right", **right)
    assert notice_of(page).startswith("Set the right of codx on mony: no access.")
    removed = pages.press(page, "Remove")
    assert owner.rights() == []
    pages.press(removed, "Undo")
    assert [r.access for r in owner.rights()] == ["none"]
    owner.grant("codx", "mony", "read")
    pages.press(page, "Remove", 409)


def test_a_link_cannot_offer_to_undo_what_was_not_done(pages, owner, pin):
    owner.revoke("*", "money")
    for query in ({"done": "rights"}, {"done": "confirm", "on": pin}):
        with pytest.raises(AssertionError, match="no button"):
            form_of(pages.get("/", t="2020-01-01T00:00:00.000000+00:00", **query), "Undo")
