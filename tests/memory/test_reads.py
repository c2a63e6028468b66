"""Users stay apart, and filters apply before ranking."""

import uuid
from datetime import UTC, datetime, timedelta

import pytest

from fake_credentials import draw, fake
from memory_support import ANA, added, assistant, listed, said, user
from onrecord.memory import Memory, tag_index
from onrecord.vault.handles import context_of
from onrecord.vault.index import cache
from support import refused


def test_any_text_is_a_user_of_their_own(memory):
    ids = ["ana", "Ana", "*", "ana@example.com", "安娜 🐝", "../ana", "a" * 500, 7, uuid.uuid4()]
    ids += [draw(28), fake("card")]
    for number, id in enumerate(ids):
        memory.add(f"I keep {number} hives.", user_id=id)
    for number, id in enumerate(ids):
        [item] = memory.search("hives", filters={"user_id": id})["results"]
        assert (item["memory"], item["user_id"]) == (f"I keep {number} hives.", str(id))


def test_namespaces_share_nothing(vault, memory):
    id, other = added(memory, "I keep bees."), Memory(vault, namespace="other")
    added(other, "I keep goats.")
    assert (other.get(id), other.history(id), listed(other)) == (None, [], ["I keep goats."])
    with refused("not_found"):
        other.delete(id)
    other.reset()
    other.close()
    assert (listed(other), listed(memory)) == ([], ["I keep bees."])


@pytest.mark.parametrize("owner", [ANA, {"user_id": None, "agent_id": "x"}])
def test_an_id_is_unknown_to_another_user(memory, owner):
    id = added(memory, "I keep bees.", **owner)
    assert (memory.get(id, user_id="bo"), memory.history(id, user_id="bo")) == (None, [])
    with refused("not_found"):
        memory.update(id, "I keep wasps.", user_id="bo")
    with refused("not_found"):
        memory.delete(id, user_id="bo")
    assert memory.get(id, user_id=owner["user_id"])["memory"] == "I keep bees."


def test_a_filter_finds_what_hundreds_of_better_matches_would_bury(memory):
    memory.add([user(f"My garden hive {n} has bees.") for n in range(300)], **ANA)
    wanted = added(memory, "I once saw bees on a long walk by the sea.", metadata={"plan": "pro"})
    found = memory.search("garden hive bees", filters=ANA | {"plan": "pro"}, top_k=1)
    assert [item["id"] for item in found["results"]] == [wanted]


def test_a_filter_follows_what_another_handle_changes(vault, memory):
    id = added(memory, "I keep bees.", metadata={"plan": "free"})
    assert listed(memory, plan="pro", **ANA) == []
    Memory(vault).update(id, metadata={"plan": "pro"})
    assert said(memory.search("bees", filters=ANA | {"plan": "pro"})) == ["I keep bees."]
    assert listed(memory, plan="free", **ANA) == []


def test_expired_memories_take_no_place(memory):
    memory.add(
        [user(f"My hive {n} has bees.") for n in range(9)], expiration_date="2001-01-01", **ANA
    )
    memory.add("I once saw bees on a long walk by the sea.", **ANA)
    assert "sea" in said(memory.search("hive bees", filters=ANA, top_k=1))[0]
    shown = memory.search("hive bees", filters=ANA, show_expired=True)["results"]
    assert {item["freshness"] for item in shown if "hive" in item["memory"]} == {"stale"}


def acted_on(memory):
    options = {"filters": ANA, "purpose": "act", "show_expired": True}
    found = said(memory.search("bees", **options))
    assert found == said(memory.get_all(**options))
    return found


@pytest.mark.parametrize("infer", [True, False])
def test_no_action_rests_on_an_expired_memory(memory, infer):
    memory.add("I keep bees.", expiration_date="2001-01-01", infer=infer, **ANA)
    assert acted_on(memory) == []


@pytest.mark.parametrize("edit", [{}, {"text": "I keep wild bees."}])
def test_an_expiry_can_be_moved_and_lifted(vault, memory, monkeypatch, edit):
    now = datetime.now(UTC)
    id = added(memory, "I keep bees.", expiration_date=now + timedelta(days=2))
    memory.update(id, expiration_date=now + timedelta(days=4))
    for days, count in ((3, 1), (5, 0)):
        monkeypatch.setattr(context_of(vault), "now", lambda days=days: now + timedelta(days=days))
        assert len(acted_on(memory)) == count
    monkeypatch.setattr(context_of(vault), "now", lambda: now + timedelta(days=1))
    memory.update(id, expiration_date=None, **edit)
    memory.update(id, metadata={"a": 1})
    monkeypatch.setattr(context_of(vault), "now", lambda: now + timedelta(days=5))
    assert len(acted_on(memory)) == 1


def test_an_earlier_question_does_not_outrank_its_answer(memory):
    memory.add("I keep my bees behind the shed.", **ANA)
    memory.add([user("Where do I keep my bees?"), assistant("Sorry, no idea.")], **ANA)
    found = memory.search("Where do I keep my bees?", filters=ANA, top_k=1)
    assert said(found) == ["I keep my bees behind the shed."]


def test_a_message_is_found_by_its_meaning_at_once(model, memory):
    memory.add("I am a nurse.", **ANA)
    memory.add([user(f"Crate {n} holds pears.") for n in range(40)], **ANA)
    assert said(memory.search("What is my profession?", filters=ANA))[0] == "I am a nurse."


def test_the_users_latest_word_comes_first_and_the_older_is_marked(memory):
    def homes(read):
        return [(item["memory"], item["freshness"]) for item in read["results"]]

    berlin, lisbon = "I live in Berlin.", "I moved to Lisbon."
    history = [user(berlin), user(lisbon), user("Hello again?")]
    for sent in (history[:1], history[:2], history):
        memory.add(sent, **ANA)
    expected = [(lisbon, "current"), (berlin, "conflicting")]
    assert homes(memory.search("Where do I live?", filters=ANA, purpose="act")) == expected
    assert homes(memory.get_all(filters=ANA, purpose="act")) == expected
    memory.add(berlin, **ANA)
    assert homes(memory.search("Where do I live?", filters=ANA))[0] == (berlin, "current")


def test_dates_are_compared_as_times(memory):
    memory.add("I keep bees.", timestamp="2020-05-01T23:00-05:00", **ANA)
    memory.add("I keep goats.", timestamp=1_500_000_000, **ANA)
    assert listed(memory, created_at={"gte": "2020-05-02"}, **ANA) == ["I keep bees."]


@pytest.mark.parametrize(
    "filters",
    [
        None,
        {"plan": "pro"},
        {"agent_id": "*"},
        {"user_id": {"ne": "bo"}},
        {"OR": [ANA, {"plan": "pro"}]},
        {"NOT": [ANA]},
        ANA | {"plan": {"like": "pro"}},
        ANA | {"plan": {"in": "pro"}},
        ANA | {"OR": []},
    ],
)
def test_a_filter_that_is_unclear_or_names_nobody_is_refused(memory, filters):
    with refused("invalid_filter"):
        memory.search("bees", filters=filters)


def test_the_caches_hold_a_bounded_number_of_users(vault, memory, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_INDEXES_KEPT", 3)
    monkeypatch.setattr(tag_index, "_MOST_ACCOUNTS", 3)
    for id in [*range(6), 0]:
        memory.add("I keep bees.", user_id=id, run_id="1")
        assert said(memory.search("bees", filters={"user_id": id, "run_id": "1"}))
    assert len(context_of(vault).indexes._kept) == len(memory._index._kept) == 3
