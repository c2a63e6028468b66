import pytest

from onrecord.search.question_forms import asks_what_the_assistant_said, wants_several


@pytest.mark.parametrize(
    ("question", "several"),
    [
        ("Which cities has she visited?", True),
        ("what are Lee's hobbies", True),
        ("How many plants did I buy?", True),
        ("What books did Dana read?", True),
        ("How many days ago was the move?", False),
        ("What does Dana drive?", False),
        ("What is the address?", False),
    ],
)
def test_a_list_or_count_wants_several_records(question, several):
    assert wants_several(question) == several


@pytest.mark.parametrize(
    ("question", "of_assistant"),
    [
        ("What did you suggest for the roof?", True),
        ("Remind me of the wine you’ve recommended", True),
        ("Can you recommend a wine?", False),
        ("Do you need my address?", False),
        ("Where do I live?", False),
    ],
)
def test_only_a_question_about_its_past_words_is_about_the_assistant(question, of_assistant):
    assert asks_what_the_assistant_said(question) == of_assistant
