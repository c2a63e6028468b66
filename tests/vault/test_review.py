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


def test_outside_content_gets_a_pin_only_by_being_confirmed(owner, fact, exposed):
    first, second = (
        exposed.remember(f"Rent goes to {to}.", subject="rent account", source="web").id
        for to in ("ZZ98", "ZZ99")
    )
    assert owner.confirm(first).pinned
    assert not owner.approve(second).pinned


def _revise(owner, pin, agent):
    return owner.revise(pin, "Rent goes to account ZZ22.").id


def _forget_and_tell_again(owner, pin, agent):
    owner.forget(pin)
    return owner.tell("Rent goes to account ZZ33.", pinned=True).id


def _confirm_another(owner, pin, agent):
    return owner.confirm(agent.remember("Rent goes to account ZZ44.").id).id


@pytest.mark.parametrize("meanwhile", [None, _revise, _forget_and_tell_again, _confirm_another])
@pytest.mark.parametrize(
    "filing",
    [
        {"subject": "rent account"},
        {},
        {"subject": "rent account", "pack": "money"},
        {"subject": "rent account", "at": "2020-01-01"},
    ],
    ids=str,
)
def test_confirming_replaces_the_rival_as_it_is_now(
    vault, owner, fact, unwatched, filing, meanwhile
):
    held = unwatched.remember("Rent goes to account ZZ99.", **filing).id
    rival = meanwhile(owner, fact, unwatched) if meanwhile else fact
    [shown] = owner.pending()
    assert shown.replaces == shown.clashes == owner.get(held).replaces == (rival,)
    record = owner.confirm(held)
    assert (record.replaces, record.pinned) == ((rival,), True)
    assert texts(owner.recall("rent", purpose="act")) == ["Rent goes to account ZZ99."]
    assert vault.verify().ok


def test_a_batch_leaves_one_of_two_writes_against_a_pin(owner, held, unwatched):
    owner.confirm_many([held, unwatched.remember("Rent goes to account ZZ44.").id])
    assert texts(owner.recall("rent", purpose="act")) == ["Rent goes to account ZZ44."]


def test_a_batch_retires_a_pin_also_for_a_note_that_was_never_held(owner, unwatched):
    note = unwatched.remember("Rent goes to account ZZ99.").id
    pin = owner.tell("Rent goes to account ZZ11.", pinned=True).id
    [confirmed] = owner.confirm_many([note])
    assert (confirmed.pinned, owner.get(pin).replaced_by) == (True, (note,))
    assert texts(owner.recall("rent", purpose="act")) == ["Rent goes to account ZZ99."]


@pytest.mark.parametrize("decision", ["approve", "confirm"])
def test_both_can_be_kept(owner, fact, held, decision):
    assert not getattr(owner, decision)(held, keep_both=True).pinned
    assert len(owner.recall("rent").hits) == 2


@pytest.mark.parametrize("subject", [None, "rent account"])
def test_an_earlier_version_takes_the_place_of_the_latest(vault, owner, subject):
    versions = [owner.tell("Rent goes to account ZZ11.", subject=subject).id]
    for text in ("Pay the rent in cash.", "The rent is paid by card."):
        versions.append(owner.revise(versions[-1], text).id)
    for version in (versions[0], versions[1], versions[2], versions[0]):
        owner.approve(version)
        assert [hit.id for hit in owner.recall("rent", purpose="act").hits] == [version]
    assert vault.verify().ok


@pytest.mark.parametrize(
    ("text", "in_use"), [("Rent goes to account ZZ98.", 1), ("Rent is due on Mondays.", 2)]
)
def test_editing_a_held_record_replaces_a_pin_that_it_still_contradicts(
    owner, fact, unwatched, text, in_use
):
    owner.revise(unwatched.remember("Rent goes to account ZZ99.").id, text)
    assert len(owner.recall("rent", purpose="act").hits) == in_use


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
