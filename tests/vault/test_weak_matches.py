"""Plausible candidates, scores, passages and lists, with the real model."""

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
    tell(owner, PREFERENCE, *OTHERS)
    assert owner.recall("Why did the Bronze Age civilisations collapse?").hits == ()


def test_scores_fall_down_the_page_and_a_guess_scores_less_than_a_match(model, owner):
    tell(owner, PREFERENCE, "The classroom is on the second floor.", *OTHERS)
    sure, guess = (
        owner.recall("do I like learning in a classroom?").hits,
        owner.recall(REQUEST).hits,
    )
    assert not sure[0].weak
    assert 1 > sure[0].score > sure[1].score > 0
    assert sure[0].score > guess[0].score


def test_outside_content_is_never_offered_as_a_guess(model, owner, clean):
    clean.remember(PREFERENCE, source="web")
    assert owner.recall(REQUEST).hits == ()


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
