"""Reads a reply's Markdown as sentences, each with the lead-in that it stands below.

Code blocks, tables, diffs and quotations are passed over.
"""

import re
from collections.abc import Iterator

from onrecord.language.sentences import split_sentences
from onrecord.model.value import Value

_MOST_LINES = 400
_LONGEST_LINE = 2_000
_MARKER = r"(?:[-*•+]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?"
_DIFF = r"diff --git |@@ [-+\d]|(?:\+\+\+|---) [ab/]"
_NOT_PROSE = (
    r"[|>$<│┃╔║╚┌└├━─═{}]|[-=*_]{3,}$|[-+](?![-+ ])|//|.*(?:[{}]|\);)$"
    r"|(?:def|class|import|from|return|const|let|var|func|fn|if|for) .*[=(:;]|[\w.\[\]]+ [-+:]?= "
)
# All of the line is bold, or a path, so it is a heading in all but name.
_LABEL = r"\*\*[^*]+(?<![.!])\*\*(?: \([^)]*\))?$|`[^`]+`(?: \([^)]*\))?$"


class ReplySentence(Value):
    """One sentence of a reply, verbatim."""

    text: str
    line: int  # sentences of one paragraph or list item share it
    lead_in: str = ""  # the heading or the line with a colon that it stands below
    is_item: bool = False


def read_reply(reply: str) -> list[ReplySentence]:
    """Return the sentences of a reply's prose and lists, in order."""
    sentences: list[ReplySentence] = []
    heading = lead_in = ""
    for number, line in enumerate(_lines_of_prose(reply)):
        marker = re.compile(_MARKER).match(line.lstrip())
        text = line.strip()[marker.end() if marker else 0 :]
        if text.startswith("#") and text.lstrip("#").startswith(" "):
            heading = lead_in = text.lstrip("# ")
            continue
        if not marker and re.compile(_LABEL).match(text):
            lead_in = text
            continue
        parts = split_sentences(text)
        if not marker and sentences and sentences[-1].is_item and sentences[-1].lead_in == lead_in:
            heading = lead_in = ""  # a paragraph after a list begins something new
        below = lead_in
        if not marker:
            lead_in = heading
        if parts and parts[-1].rstrip("*").endswith((":", "：")):
            # A list item that leads in to others says something itself.
            lead_in = lead_in if marker else parts.pop()
        sentences += (
            ReplySentence(text=part, line=number, lead_in=below, is_item=bool(marker))
            for part in parts
        )
    return sentences


def _lines_of_prose(reply: str) -> Iterator[str]:
    """Yield a reply's lines, except for code, diffs, tables, quotations and very long lines."""
    fenced = in_diff = False
    for line in reply.splitlines()[:_MOST_LINES]:
        text = line.strip()
        if text.startswith(("```", "~~~")):
            fenced = not fenced
            continue
        in_diff = bool(re.compile(_DIFF).match(line)) or (in_diff and line[:1] in (" ", "+", "-"))
        if not text or fenced or in_diff or len(text) > _LONGEST_LINE:
            continue
        indented = line.startswith(("    ", "\t")) and not re.compile(_MARKER).match(text)
        if not indented and not re.compile(_NOT_PROSE).match(text):
            yield line
