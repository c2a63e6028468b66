"""Builds the form in which a host asks its user whether a note is true."""

import re
import unicodedata
from collections.abc import Iterator

from mcp import types
from onrecord import Record
from onrecord.model.display import day, gist, printable
from onrecord.model.expiry import time_labels
from onrecord.model.grounding_summary import summary
from onrecord.model.records import agent_actor
from onrecord.model.value import Value

# Codex with full access accepts a form without fields by itself. So there is one, and only its
# value counts as an answer.
_FIELD = "confirm"
_COLUMNS = 72  # what hosts leave of a terminal 80 wide, after the two of our own prefix
_WRITER_WIDTH = 16
_CAUSE_WIDTH = 200
# Where a host renders Markdown, these would hide a link's target or a tag's content.
_MARKUP = re.compile(r"<(?=[A-Za-z/!?])|\](?=[(\[:])")
# They count as printable, but take no room or look like nothing.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0d\uffa0\U000e0100-\U000e01ef]"
)


class _Dialog(Value):
    """How one host displays a form."""

    lines: int  # of the message, that the host shows whole
    preselected: bool  # whether the field starts at yes


# Claude Code cuts a message after four lines, and each line at the terminal's edge. It takes two
# presses of Enter even if the field is filled. In Codex one key picks either answer, so a stray
# Enter can mean no.
_DIALOGS = {
    "claude-code": _Dialog(lines=4, preselected=True),
    "codex": _Dialog(lines=12, preselected=False),
}
_UNKNOWN_DIALOG = _Dialog(lines=4, preselected=False)


def form_for(note: Record, host: str) -> types.ElicitRequestFormParams | None:
    """Return the question about a note, or None if this host could not show all of its text.

    What is said about the note moves into the field's labels if the message has no room for it.
    """
    dialog = _DIALOGS.get(host, _UNKNOWN_DIALOG)
    lines = [f"> {line}" for line in _wrapped(note.text)]
    if len(lines) > dialog.lines:
        return None
    writer = gist(_inert(note.writer.removeprefix(agent_actor(""))), _WRITER_WIDTH)
    byline = f"Noted by {writer} on {day(note.recorded_at)}."
    field = {"type": "boolean", "title": f"{byline} True?", "default": dialog.preselected}
    remarks = [", ".join(labels)] if (labels := time_labels(note)) else []
    if note.grounding and not note.grounding.grounded:
        remarks.append(gist(_inert(summary(note.grounding)), _CAUSE_WIDTH))
    if about := " ".join(f"{remark[0].upper()}{remark[1:]}." for remark in remarks):
        if len(longer := [*lines, *_wrapped(about)]) <= dialog.lines:
            lines = longer
        else:
            field["description"] = about
    if len(lines) < dialog.lines:
        lines.insert(0, f"{byline} Nothing vouches for it.")
        field["title"] = "Is it true, so that agents may act on it?"
    schema = {"type": "object", "properties": {_FIELD: field}, "required": [_FIELD]}
    return types.ElicitRequestFormParams(message="\n".join(lines), requested_schema=schema)


def is_confirmation(answer: object) -> bool:
    """Return whether the host's answer to a form says that the user chose yes."""
    return (
        isinstance(answer, types.ElicitResult)
        and answer.action == "accept"
        and (answer.content or {}).get(_FIELD) is True
    )


def _inert(text: str) -> str:
    """Return `text` with all that a person could not see spelled out, and its markup broken."""
    visible = "".join(
        c if c.isspace() or (c.isprintable() and not _INVISIBLE.match(c)) else ascii(c)[1:-1]
        for c in printable(text)
    )
    return _MARKUP.sub(lambda found: "‹" if found[0] == "<" else "] ", visible)


def _wrapped(text: str) -> list[str]:
    """Return the text made inert and wrapped into lines that fit the dialog."""
    lines: list[str] = []
    for paragraph in _inert(text).split("\n"):
        start = len(lines)
        for piece in (piece for word in paragraph.split() for piece in _pieces(word)):
            if len(lines) > start and _width(joined := f"{lines[-1]} {piece}") <= _COLUMNS:
                lines[-1] = joined
            else:
                lines.append(piece)
    return lines


def _pieces(word: str) -> Iterator[str]:
    """Yield a word whole if it fits on a line, and otherwise a line's worth at a time."""
    piece, width = "", 0
    for character in word:
        if width + _width(character) > _COLUMNS:
            yield piece
            piece, width = "", 0
        piece, width = piece + character, width + _width(character)
    yield piece


def _width(text: str) -> int:
    """Return the columns that `text` takes in a terminal, erring on the wide side."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
