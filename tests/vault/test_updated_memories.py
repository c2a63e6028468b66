"""What `Memory` gives of a fact that a later message has changed."""

import pytest

from onrecord.memory import Memory

BERLIN = "Hi! I live in Berlin, and could use some ideas for the weekend."
LISBON = "I moved to Lisbon on Monday and have only one pan."


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "vault") as opened:
        yield opened


def found(memory, **filters):
    reply = memory.search("Berlin", filters={"user_id": "ana"} | filters, purpose="act")
    return [(result["memory"], result["freshness"]) for result in reply["results"]]


def test_only_the_users_own_message_updates_their_fact(memory):
    memory.add(BERLIN, user_id="ana")
    memory.add(LISBON, user_id="bo")
    memory.add([{"role": "assistant", "content": "I moved to Porto."}], user_id="ana")
    memory.add([{"role": "tool", "content": "The user moved to Faro."}], user_id="ana")
    assert found(memory) == [(BERLIN, "current")]
    memory.add(f"Can you plan a week of easy dinners? {LISBON}", user_id="ana")
    assert found(memory) == [(LISBON, "current"), (BERLIN, "conflicting")]


def test_the_later_of_two_messages_in_one_call_is_the_update(memory):
    memory.add([{"role": "user", "content": text} for text in (BERLIN, LISBON)], user_id="ana")
    assert found(memory) == [(LISBON, "current"), (BERLIN, "conflicting")]


@pytest.mark.parametrize("narrowed", [{"topic": "leisure"}, {"run_id": "first"}])
def test_an_update_that_a_filter_leaves_out_still_marks(memory, narrowed):
    memory.add(BERLIN, user_id="ana", run_id="first", metadata={"topic": "leisure"})
    memory.add(LISBON, user_id="ana", run_id="second")
    assert found(memory, **narrowed) == [(BERLIN, "conflicting")]


def test_a_list_and_a_single_read_mark_it_too(memory):
    older = memory.add(BERLIN, user_id="ana")["results"][0]["id"]
    memory.add(LISBON, user_id="ana")
    listed = memory.get_all(filters={"user_id": "ana"})["results"]
    assert [each["freshness"] for each in listed] == ["current", "conflicting"]
    assert memory.get(older)["freshness"] == "conflicting"
