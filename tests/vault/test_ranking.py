"""The signals that need no model."""

from datetime import UTC, datetime, timedelta

from support import texts


def test_an_answer_is_found_by_its_question(owner, clean):
    turns = ["Which colour did you paint the shed?", "A deep teal.", "Nice.", "Thanks.", "Bye."]
    clean.remember_many({"text": text, "thread": "chat"} for text in turns)
    clean.remember("Something else.", thread="other")
    assert texts(owner.recall("shed colour")) == [turns[0], turns[1], turns[2]]


def test_a_neighbour_passes_the_gate_like_any_hit(owner, clean, unwatched):
    clean.remember("Where does the rent go?", thread="chat")
    unwatched.remember("To ZZ99.", thread="chat")
    assert texts(owner.recall("rent", purpose="act")) == ["Where does the rent go?"]


def test_the_time_in_a_query_chooses_between_records(owner):
    now = datetime.now(UTC)
    owner.tell("Fixed the parser.", at=now - timedelta(days=7))
    owner.tell("Fixed the cache.", at="2021-05-10")
    owner.tell("Fixed the docs.", at=now)
    assert texts(owner.recall("what was fixed last week?"))[0] == "Fixed the parser."
    assert texts(owner.recall("what was fixed in May 2021?"))[0] == "Fixed the cache."
    assert texts(owner.recall("what happened in May 2021?")) == ["Fixed the cache."]


def test_a_record_whose_speaker_the_query_names_comes_first(owner):
    owner.tell("Bo: I cycle to the office on most days of the year.")
    owner.tell("Cy: Bo, I cycle.")
    assert texts(owner.recall("does Bo cycle?"))[0].startswith("Bo:")
