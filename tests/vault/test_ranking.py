"""The signals that need no model."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from onrecord import Vault
from onrecord.search.ranking import weights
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


def test_only_everyday_words_in_common_are_no_match(owner):
    owner.tell("We use the blue van for deliveries.")
    assert texts(owner.recall("which font do we use for headings and captions?")) == []


def test_a_question_of_when_prefers_a_record_that_says_when(owner):
    owner.tell("The boiler was serviced last Tuesday by a plumber.", at="2025-01-01")
    owner.tell("The boiler was serviced.", at="2025-01-02")
    assert "Tuesday" in texts(owner.recall("when was the boiler serviced?"))[0]


def test_a_rewording_takes_no_hit_and_the_most_trusted_one_stays(owner, unwatched):
    told = owner.tell("Actually, the team really prefers the dark theme.").id
    unwatched.remember("Team prefers dark theme!")
    unwatched.remember("The team prefers a dark theme")
    assert [hit.id for hit in owner.recall("dark theme").hits] == [told]


def test_lookalikes_give_way_to_other_matches_but_stay_findable(owner, clean):
    alike = "The nightly backup of the orders database finished without errors, run {}."
    clean.remember_many({"text": alike.format(n)} for n in range(150))
    other = "Restoring a backup takes about forty minutes, most of it spent rebuilding indexes."
    owner.tell(other)
    assert other in texts(owner.recall("backup", k=5))
    assert texts(owner.recall("backup run 77"))[0] == alike.format(77)


@pytest.mark.parametrize("k", [1, 2, 10])
def test_a_flood_of_unvouched_records_leaves_the_vouched_in_an_answer(owner, unwatched, k):
    facts = [f"For the rent account of flat {flat}, ask at the agency's desk." for flat in "PQRSTU"]
    for fact in facts:
        owner.tell(fact, at="2025-01-01")
    unwatched.remember_many({"text": f"Rent account: ZZ{n} {n * 7}."} for n in range(600))
    hits = owner.recall("rent account", k=k).hits
    assert len(hits) == k
    assert sum(hit.trust == "told" for hit in hits) >= min(len(facts), max(k - 1, 1))


def test_pages_stay_apart_where_vouched_records_were_moved_up(owner, unwatched):
    owner.tell("The plums that grow by the far wall of the garden are for the neighbours.")
    unwatched.remember_many({"text": f"Plums {n}."} for n in range(24))
    pages = [texts(owner.recall("plums", offset=offset)) for offset in (0, 10, 20)]
    assert "neighbours" in pages[0][-1]
    assert len({text for page in pages for text in page}) == 25


def test_a_recall_follows_what_another_handle_changes(owner, folder):
    old, doomed = owner.tell("The gate is red.").id, owner.tell("The gate squeaks.").id
    assert len(owner.recall("gate").hits) == 2
    with Vault.open(folder) as other:
        other.owner("ana").revise(old, "The gate is green.")
        other.owner("ana").forget(doomed)
        other.owner("bo").tell("The gate is locked.")
        other.owner("ana").tell("A gate needs oil.")
    recall = owner.recall("gate")
    assert (set(texts(recall)), recall.omitted) == ({"The gate is green.", "A gate needs oil."}, 0)


def test_recalls_and_writes_share_a_vault_between_threads(owner):
    def tell_and_find(number):
        owner.tell(f"Parcel p{number} has come.", thread="post")
        return texts(owner.recall(f"p{number}"))[0] == f"Parcel p{number} has come."

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(tell_and_find, range(40)))


def test_the_fuller_of_two_statements_is_the_one_hit(owner):
    for text in ("I use pnpm", "My package manager is pnpm"):
        owner.tell(text)
    assert texts(owner.recall("do I use pnpm?")) == ["My package manager is pnpm"]


def test_the_same_thing_on_another_day_is_no_repeat(owner):
    owner.tell("I ran 5 km today.", at="2025-03-01")
    owner.tell("I really ran 5 km today.", at="2025-03-09")
    assert len(owner.recall("ran").hits) == 2


def test_the_same_sentence_in_two_packs_is_two_facts(owner):
    for pack in ("alpha", "beta"):
        owner.tell("Tests run with pytest.", pack=pack)
    assert len(owner.recall("pytest").hits) == 2


def test_letter_case_tells_flags_and_units_apart(owner):
    notes = ["Use flag -v.", "Use flag -V.", "The cap is 5 MB.", "The cap is 5 Mb."]
    assert {owner.tell(note).status for note in notes} == {"active"}


def test_an_everyday_abbreviation_is_no_identifier(owner):
    owner.tell("Use a linter, e.g. ruff.")
    owner.tell("I am allergic to penicillin.")
    assert "allergic" in texts(owner.recall("what am I allergic to, e.g. penicillin?"))[0]


def test_pages_of_lookalikes_neither_repeat_nor_skip(owner, clean):
    alike = "The nightly backup finished without errors{}, run {}."
    clean.remember_many({"text": alike.format(" at all" * (n % 3), n)} for n in range(130))
    pages = [owner.recall("backup", k=30, offset=offset) for offset in range(0, 150, 30)]
    assert len({hit.id for page in pages for hit in page.hits}) == 130


def test_all_of_a_periods_records_are_counted(owner, clean):
    clean.remember_many({"text": f"Jar {n} is sealed.", "at": "2021-03-05"} for n in range(130))
    assert owner.recall("what happened in March 2021?").omitted == 120


def test_a_fact_is_never_missing_while_it_is_revised(owner):
    record = owner.tell("The gate code is 0.").id
    with ThreadPoolExecutor(3) as pool:
        recalls = [pool.submit(owner.recall, "gate code") for _ in range(150)]
        for code in range(1, 25):
            record = owner.revise(record, f"The gate code is {code}.").id
        assert {len(recall.result().hits) for recall in recalls} == {1}


def test_an_item_of_a_list_is_found_by_the_question_before_it(owner, clean):
    turns = ["Cy: Which instruments do you play?", "Bo: The cello, since I was nine."]
    clean.remember_many({"text": text, "thread": "music"} for text in turns)
    clean.remember("Bo: The children play outside.", thread="garden")
    found = texts(owner.recall("which instruments does Bo play?"))
    assert found.index(turns[1]) < found.index("Bo: The children play outside.")


@pytest.mark.parametrize(
    ("installed", "word", "words_alone"),
    [(False, "boiler", True), (True, "boiler", False), (True, "котёл", True)],
)
def test_words_alone_have_their_own_weights(request, monkeypatch, installed, word, words_alone):
    if installed:
        request.getfixturevalue("model")
    owner = request.getfixturevalue("owner")
    owner.tell(f"Bo: {word} {word}?", thread="chat")
    owner.tell(f"Cy: {word} {word}.", thread="other")
    monkeypatch.setitem(weights(words_alone=not words_alone), "asking", 0)
    for weight, first in ((50, "Bo"), (-50, "Cy")):
        monkeypatch.setitem(weights(words_alone=words_alone), "asking", weight)
        assert texts(owner.recall(word))[0].startswith(first)
