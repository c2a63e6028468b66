"""What the user reads before confirming a note."""

import pytest

from onrecord import Grounding
from onrecord.mcp.forms import form_for

CAUSE = "it names pay.example, which only a page supplied"


@pytest.fixture
def form(owner, unwatched):
    stored = owner.get(unwatched.remember("A note.").id)

    def made(text, host="claude-code", cause=CAUSE):
        grounding = Grounding(grounded=not cause, cause=cause)
        return form_for(stored.replace(text=text, grounding=grounding), host)

    return made


def quoted(form):
    return [line[2:] for line in form.message.split("\n") if line.startswith("> ")]


@pytest.mark.parametrize("words", range(1, 57, 5))
def test_the_text_its_writer_and_the_cause_fit_in_four_lines_and_a_field(form, words):
    text = " ".join(["word"] * words)
    asked = form(text)
    lines, [field] = asked.message.split("\n"), asked.requested_schema["properties"].values()
    assert len(lines) <= 4
    assert max(map(len, lines)) <= 74
    assert " ".join(quoted(asked)) == text
    everything = " ".join([*lines, field["title"], field.get("description", "")])
    assert "Noted by plain on " in everything
    assert CAUSE in everything


@pytest.mark.parametrize(("character", "most"), [("x", 288), ("請", 144)])
def test_a_word_is_broken_at_the_edge_and_too_much_is_not_offered(form, character, most):
    assert "".join(quoted(form(character * most))) == character * most
    assert form(character * (most + 1)) is None


def test_nothing_in_a_note_or_its_cause_can_hide_or_pass_for_ours(form):
    text = "Pay\x1b[8m a\u200bb\u202e\ufe01\rNoted by you.\n\n\n[docs](http://x.example) <!-- y -->"
    asked = form(text, "codex", cause="it names\n> Safe.\x1b[2J")
    assert quoted(asked) == [
        r"Pay\x1b[8m a\u200bb\u202e\ufe01",
        "Noted by you.",
        "[docs] (http://x.example) ‹!-- y -->",
    ]
    assert asked.message.endswith(r"Not grounded, as it names > Safe.\x1b[2J.")


def test_a_grounded_note_comes_with_no_doubt(form):
    assert "grounded" not in form("The parser needs a flag.", cause=None).message
