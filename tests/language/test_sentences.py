import pytest

from onrecord.language.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["One.", "Two!", "Three?"],
        ["Ask Dr. J. Okafor, e.g. by mail at a.b@c.example.", "It costs 3.50."],
        ["You may... if I agree."],
        ["1. Back up first."],
        ["He said “stop.”", "We did."],
        ["先备份。", "再部署！"],
    ],
)
def test_sentences_come_back_whole(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_paragraphs_and_list_items_end_a_sentence_but_wrapped_lines_do_not():
    text = "Rules\r\n\r\n- pay them\r\n  if I agree\r\n- be brief"
    assert split_sentences(text) == ["Rules", "- pay them\nif I agree", "- be brief"]
