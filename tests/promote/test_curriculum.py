from itertools import islice

import pytest

from onrecord.promote.curriculum import Curriculum, Study, fact_in
from onrecord.promote.facts import facts_in, key

DOG, TEA = "Maya's dog is called Biscuit.", "I drink oolong tea."
ABOUT_THE_DOG = (
    "What is Maya's dog called?",
    "what is maya's dog called",
    "Who is Biscuit?",
    "Which dog does Maya have?",
    "How old is the dog?",
)
STRAY = "What tea does Maya drink?"
STUDIES = {
    DOG: Study(questions=(*ABOUT_THE_DOG, STRAY), topics=("pet", "tea")),
    TEA: Study(questions=(), topics=()),
}


def practice(curriculum):
    return [(question, fact_in(reply)) for question, reply in islice(curriculum.practice(), 600)]


@pytest.mark.parametrize("seed", range(3))
def test_every_fact_is_checked_on_questions_that_are_never_trained_on(seed):
    curriculum = Curriculum(STUDIES, seed)
    trained = {key(question) for question, _ in practice(curriculum)}
    assert {fact for _, fact in curriculum.check} == {DOG, TEA}
    assert trained.isdisjoint(key(question) for question, _ in curriculum.check)


def test_a_question_or_topic_that_fits_another_fact_better_is_not_taught():
    questions = [question for question, fact in practice(Curriculum(STUDIES, 0)) if fact == DOG]
    assert any("pet" in question for question in questions)
    assert not any("tea" in question for question in questions)


@pytest.mark.parametrize(
    "facts", [["It is so."], ["Ana pays Bo.", "Bo pays Ana."], ["我住在北京。"], ["Use {x}: 5:30."]]
)
def test_any_fact_can_be_practised(facts):
    curriculum = Curriculum({fact: Study(questions=(), topics=()) for fact in facts}, 0)
    assert {fact for _, fact in practice(curriculum)} == set(facts)


def test_a_short_record_stays_whole_and_a_long_one_is_cut_into_sentences():
    assert facts_in("I have a dog.\nHe is old.") == ["I have a dog. He is old."]
    steps = [f"Step {number} is to turn the handle once more." for number in range(9)]
    assert facts_in(" ".join(steps)) == steps
