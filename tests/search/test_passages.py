import pytest

from onrecord.search.passages import passages_of

SENTENCE = "The gutter above the north door has rusted through again. "


def test_a_short_text_or_a_single_sentence_has_none():
    assert passages_of(SENTENCE * 3, 40) == passages_of("very " * 60, 40) == []


@pytest.mark.parametrize("text", [SENTENCE * 5, SENTENCE * 280, "x" * 16_000, "Ok. " * 4_000])
@pytest.mark.parametrize("most", [14, 40])
def test_passages_are_few_and_lose_nothing(text, most):
    passages = passages_of(text, most)
    assert 1 < len(passages) <= most
    assert "".join("".join(passages).split()) == "".join(text.split())
