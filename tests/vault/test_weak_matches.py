"""Plausible candidates, scores, passages and lists, with the real model."""

from onrecord.search import bulk_embedding
from support import texts

PREFERENCE = "I have a strong aversion to online learning and prefer a classroom."
REQUEST = "I'm thinking about data analytics. What would you recommend for me?"
OTHERS = ["The shed is painted teal.", "My bike needs a new chain."]


def tell(owner, *facts):
    for fact in facts:
        owner.tell(fact)


def test_an_answer_gets_a_plausible_candidate_and_an_action_does_not(model, owner):
    tell(owner, PREFERENCE, *OTHERS)
    answer, action = owner.recall(REQUEST), owner.recall(REQUEST, purpose="act")
    assert (answer.hits[0].text, all(hit.weak for hit in answer.hits)) == (PREFERENCE, True)
    assert "weak match" in answer.render()
    assert (action.hits, action.withheld) == ((), ())


def test_a_query_about_something_else_gets_nothing(model, owner):
    tell(owner, PREFERENCE, *OTHERS, "I visited Lisbon in March.", "We went to Berlin by train.")
    unrelated = [
        "Why did the Bronze Age civilisations collapse?",
        "Who won the 1998 World Cup?",
        "What is the capital of Mongolia?",
        "Explain photosynthesis",
        "How far away is Jupiter?",
        "prove Fermat's last theorem",
        "rules of cricket",
        "asdf qwer zxcv",
    ]
    assert [query for query in unrelated if owner.recall(query).hits] == []


def test_a_request_brings_a_preference_unless_weak_matches_are_refused(model, owner, clean):
    tell(owner, "I am vegan.", *OTHERS)
    for handle in (owner, clean):
        assert texts(handle.recall("Suggest a dinner recipe"))[0] == "I am vegan."
        assert handle.recall("Suggest a dinner recipe", weak=False).hits == ()


def test_scores_fall_down_the_page_and_a_guess_scores_less_than_a_match(model, owner):
    tell(owner, PREFERENCE, "The classroom is on the second floor.", *OTHERS)
    sure, guess = (
        owner.recall("do I like learning in a classroom?").hits,
        owner.recall(REQUEST).hits,
    )
    assert not sure[0].weak
    assert 1 > sure[0].score > sure[1].score > 0
    assert sure[0].score > guess[0].score


def test_a_guess_never_exposes_a_session(model, clean, unwatched):
    unwatched.remember(PREFERENCE)
    assert clean.recall(REQUEST).hits == ()
    assert clean.remember("The build takes four minutes.").trust == "observed"


def test_a_label_is_not_taken_for_an_assistant(model, owner):
    tell(owner, "Model: the fraud classifier is XGBoost.", "The spam classifier is naive Bayes.")
    assert texts(owner.recall("what is the fraud classifier?"))[0].startswith("Model")


def test_a_long_record_keeps_its_single_vector_until_it_gains_passages(
    model, vault, owner, monkeypatch
):
    tell(owner, f"{PREFERENCE} {' '.join(OTHERS)} " * 2)
    with monkeypatch.context() as earlier:
        earlier.setattr(bulk_embedding, "passages_of", lambda *_: [])
        vault.update_index()
    assert owner.summary().unembedded == 0
    reports = []
    for _ in range(2):
        vault.update_index(lambda *report: reports.append(report))
    assert reports == [(1, 1)]


def test_the_end_of_a_long_record_is_found_by_its_meaning(model, owner):
    minutes = " ".join(
        f"Item {n}: the committee approved the budget for hall {n}." for n in range(60)
    )
    ending = (
        "The caretaker is allergic to peanuts and shellfish, so keep such snacks away from her."
    )
    tell(owner, f"{minutes}\n\n{ending} {ending}", *OTHERS)
    assert texts(owner.recall("which foods make someone sick?"))[0].startswith("Item 0")


def test_a_name_in_a_match_leads_to_a_record_that_has_only_the_name(model, owner):
    tell(owner, "My sister is called Ines.", "Ines moved to Porto.", *OTHERS)
    hits = owner.recall("where is my sister these days?").hits
    assert [(hit.text[:9], hit.weak) for hit in hits] == [("My sister", False), ("Ines move", True)]


def test_the_users_turn_comes_first_unless_the_assistant_is_asked_about(model, owner, clean):
    turns = [
        "user: I take the 7:40 ferry on weekdays.",
        "assistant: The ferry at 7:40 is a fine ferry.",
    ]
    clean.remember_many({"text": text} for text in turns)
    assert texts(owner.recall("which ferry is it?"))[0] == turns[0]
    assert texts(owner.recall("which ferry did you call fine?"))[0] == turns[1]
