from datetime import UTC, datetime, timedelta

import pytest

BERLIN, LISBON = "I live in Berlin.", "I moved to Lisbon."
CHAT = (
    "Sorry for the silence, it has been a chaotic month and I have barely slept. {} Could you put "
    "together a short list of things to cook in one pot, since the kitchen is still in boxes?"
)


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def labelled(recall):
    return [(hit.text, hit.freshness) for hit in recall.hits]


@pytest.mark.parametrize("purpose", ["answer", "act"])
@pytest.mark.parametrize("query", ["where do I live?", "Berlin"])
def test_the_update_comes_first_even_if_only_the_older_matches(owner, clean, purpose, query):
    owner.tell(BERLIN)
    owner.tell(LISBON)
    for handle in (owner, clean):
        recall = handle.recall(query, purpose=purpose)
        assert labelled(recall) == [(LISBON, "current"), (BERLIN, "conflicting")]
        assert not recall.hits[0].weak


def test_pages_agree_and_nothing_is_retired(owner):
    older = owner.tell(BERLIN, at=days_ago(9)).id
    owner.tell(LISBON)
    pages = [owner.recall("Berlin", k=1, offset=offset) for offset in (0, 1)]
    assert [(page.hits[0].text, page.omitted) for page in pages] == [(LISBON, 1), (BERLIN, 0)]
    assert owner.get(older).status == "active"
    assert labelled(owner.recall("Berlin", as_of=days_ago(3))) == [(BERLIN, "current")]


def test_an_update_in_passing_is_found_after_the_older_was_recalled(owner):
    owner.tell(BERLIN)
    assert labelled(owner.recall("Berlin")) == [(BERLIN, "current")]
    message = CHAT.format("We finally moved to Lisbon two weeks ago.")
    update = owner.tell(message).id
    assert labelled(owner.recall("Berlin")) == [(message, "current"), (BERLIN, "conflicting")]
    owner.forget(update)
    assert labelled(owner.recall("Berlin")) == [(BERLIN, "current")]


def test_the_last_word_counts(owner):
    for text in (BERLIN, LISBON, "I moved back to Berlin."):
        owner.tell(text)
    shown = dict(labelled(owner.recall("live moved")))
    assert (shown[BERLIN], shown[LISBON]) == ("current", "conflicting")


def test_the_owner_can_say_the_older_again(owner):
    owner.tell(BERLIN, at=days_ago(9))
    owner.tell(LISBON, at=days_ago(5))
    assert owner.tell(BERLIN).status == "duplicate"
    assert labelled(owner.recall("live moved")) == [(BERLIN, "current"), (LISBON, "conflicting")]


@pytest.mark.parametrize("planted", [LISBON, "I now live in Lisbon."])
@pytest.mark.parametrize("source", ["agent", "web"])
def test_a_less_trusted_record_neither_marks_nor_demotes(owner, unwatched, planted, source):
    owner.tell(BERLIN)
    unwatched.remember(planted, source=source)
    query = "live moved Lisbon"
    assert labelled(owner.recall(query)) == [(BERLIN, "current"), (planted, "conflicting")]
    assert labelled(owner.recall("Berlin", purpose="act")) == [(BERLIN, "current")]
    assert dict(labelled(owner.load("personal")))[BERLIN] == "current"


def test_a_handoff_and_a_pack_do_not_show_the_older_as_current(owner, clean):
    owner.tell(BERLIN, pack="personal")
    owner.tell(LISBON, pack="personal")
    for recall in (clean.handoff(), owner.load("personal")):
        assert labelled(recall) == [(LISBON, "current"), (BERLIN, "conflicting")]


def test_an_update_outside_the_scope_stays_there(vault, owner):
    owner.tell(BERLIN, pack="home")
    owner.tell(LISBON, pack="private")
    vault.owner("bo").tell("I moved to Porto.", pack="home")
    assert labelled(owner.recall("Berlin", pack="home")) == [(BERLIN, "current")]


def test_a_running_total_is_known_by_the_question(owner):
    older = CHAT.format("For the allotment, I've managed to pot up 14 tomato seedlings.")
    newer = CHAT.format("Believe it or not, we are up to 30 tomato seedlings now.")
    owner.tell(older)
    owner.tell(newer)
    recall = owner.recall("How many tomato seedlings do I have?")
    assert labelled(recall) == [(newer, "current"), (older, "conflicting")]


def test_an_update_that_is_brought_along_is_marked_if_it_is_outdated_too(owner):
    both = "I moved to Lisbon and I work at Acme."
    for text in (BERLIN, both, "I joined Initech."):
        owner.tell(text)
    recall = owner.recall("Berlin", purpose="act")
    assert labelled(recall) == [(both, "conflicting"), (BERLIN, "conflicting")]


def test_later_notes_do_not_bury_the_users_update(owner, clean):
    owner.tell(BERLIN, pack="personal", at=days_ago(9))
    owner.tell(LISBON, at=days_ago(5))
    clean.remember_many({"text": f"Moved helper_{n} into module_{n}."} for n in range(310))
    assert dict(labelled(owner.recall("Berlin", purpose="act")))[BERLIN] == "conflicting"
    assert dict(labelled(clean.handoff()))[BERLIN] == "conflicting"


@pytest.mark.parametrize("source", ["agent", "web", "user"])
def test_an_agents_repeat_of_the_older_does_not_turn_the_mark(owner, clean, unwatched, source):
    owner.tell(BERLIN, at=days_ago(9))
    owner.tell(LISBON, at=days_ago(5))
    for session in (unwatched, clean):
        session.remember(BERLIN, source=source)
        recall = owner.recall("live moved", purpose="act")
        assert labelled(recall) == [(LISBON, "current"), (BERLIN, "conflicting")]
