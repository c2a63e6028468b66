import pytest

from onrecord.ledger.verified_records import history
from onrecord.vault.handles import context_of
from support import refused, texts


@pytest.fixture
def fact(owner):
    return owner.tell("Rent goes to account ZZ11.", subject="rent account", pinned=True).id


@pytest.fixture
def held(fact, unwatched):
    return unwatched.remember("Rent goes to account ZZ99.", subject="rent account").id


def test_the_queue_says_why_and_against_what(owner, fact, held):
    [item] = owner.pending()
    assert (item.id, item.writer, item.clashes, item.replaces) == (
        held,
        "agent:plain",
        (fact,),
        (fact,),
    )
    assert item.reasons == ("contradicts_pinned", "replaces_more_trusted")


def test_approving_admits_without_vouching(owner, fact, held):
    record = owner.approve(held)
    assert (record.status, record.trust, record.pinned) == ("active", "reported", True)
    assert owner.get(fact).status == "superseded"
    assert owner.recall("rent", purpose="act").hits == ()
    assert owner.pending() == []


def test_approving_replaces_only_what_the_queue_showed(owner, fact, held):
    newer = owner.revise(fact, "Rent goes to account ZZ22.").id
    assert owner.approve(held).replaces == ()
    assert {(hit.id, hit.freshness) for hit in owner.recall("rent").hits} == {
        (newer, "conflicting"),
        (held, "conflicting"),
    }


def test_rejecting_leaves_the_fact_and_can_be_taken_back(owner, held):
    assert owner.reject(held).status == "rejected"
    recall = owner.recall("rent")
    assert (texts(recall), recall.withheld, owner.pending()) == (
        ["Rent goes to account ZZ11."],
        (),
        [],
    )
    assert owner.approve(held).status == "active"


def test_confirming_a_held_record_admits_it_too(owner, held):
    assert owner.confirm(held).basis == "confirmed"
    assert texts(owner.recall("rent", purpose="act")) == ["Rent goes to account ZZ99."]


def test_confirming_does_not_reach_what_was_derived(owner, unwatched):
    parent = unwatched.remember("The office is in Ghent.").id
    child = unwatched.remember("Post goes to Belgium.", derived_from=[parent]).id
    assert owner.confirm(parent).trust == "told"
    assert owner.get(child).trust == "reported"


def test_a_batch_is_confirmed_whole_or_not_at_all(owner, unwatched):
    note = unwatched.remember("The office is in Ghent.").id
    with refused("not_found"):
        owner.confirm_many([note, "0" * 64])
    assert owner.get(note).trust == "reported"


def test_editing_a_held_record_settles_it(owner, fact, held):
    assert owner.revise(held, "Rent goes to account ZZ98.").replaces == (fact,)
    assert owner.pending() == []


def test_a_record_in_use_cannot_be_rejected(owner, fact):
    with refused("not_pending"):
        owner.reject(fact)


def test_a_request_to_forget_only_queues(owner, fact, unwatched):
    unwatched.request_forget(fact)
    assert [(item.id, item.forget_requested) for item in owner.pending()] == [(fact, True)]
    with refused("needs_forget"):
        owner.approve(fact)
    assert owner.reject(fact).status == "active"
    assert owner.pending() == []


def test_a_short_id_will_do(owner, fact):
    assert owner.get(fact[:6].upper()).id == fact
    with refused("not_found"):
        owner.get(fact[:5])


def test_held_writes_add_nothing_to_the_cost_of_their_target(vault, owner, exposed):
    fact = owner.tell("Rent goes to acme.", subject="rent", pinned=True).id
    held = [exposed.remember(f"Rent goes to payee {n}.", subject="rent").id for n in range(5)]

    def events_loaded():
        with context_of(vault).store.reading("ana") as reader:
            return len(history(reader, [fact]))

    assert events_loaded() == 1
    assert set(owner.forget(fact, preview=True).remaining) == set(held)
    owner.approve(held[2])
    assert (owner.get(fact).replaced_by, events_loaded()) == ((held[2],), 3)
    assert vault.verify().ok
    assert vault.verify(repair=True).ok
    assert owner.get(fact).status == "superseded"
