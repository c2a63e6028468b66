"""Splits the prose of a Markdown note into passages, and finds what each is nested under.

A scan looks at few of a file's lines, so nothing is parsed until it is asked for. That is why this
is not markdown-it, which would take most of a scan's time and all of a hook's.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from onrecord.model.value import Value
from onrecord.policy.staleness.status_words import grammar

_FENCE = r"^[ \t>]*(?P<mark>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t>]*(?P=mark)[`~]*[ \t]*$|\Z)"
_HIDDEN = rf"(?ms){_FENCE}|(?P<code>`[^`\n]*`)|<!--.*?(?:-->|\Z)"
_UNDERLINED = r"(?m)^(\w.*)(?=\n([=-])\2{2,}[ \t]*$)"
_STRUCK = r"~~[^~\n]+~~"
_MARKER = re.compile(r"[ \t>]*(?:(#{1,6}) |([-*+•]|\d{1,3}[.)]) |(\|)|(?:[-=_*]{3,}\s*)?$)")
_FIELD = re.compile(r"[\s*_]*\w[\w ]{0,20}[*_]*:")
_SPACES = str.maketrans("\u00a0\u2007\u2009\u202f\u3000", "     ", "\u00ad\u200b\ufeff")
_HEADING, _ITEM = 1, 2
_WRAPPED_FROM = 50  # a line this long was broken by the editor, not by the writer
_FARTHEST_LEAD = 200


class NotePassage(Value):
    """A heading, a list item, a table row, or sentences that run on from line to line."""

    first: int  # lines, from 0
    end: int
    text: str  # as long as the lines are, with a space for each break that only wraps


def without_hidden(text: str) -> str:
    """Return the text with spaces for comments and fenced code, so that offsets are kept."""
    if any(opening[0] in text and opening in text for opening in ("<!--", "```", "~~~")):
        return re.sub(_HIDDEN, lambda match: match["code"] or _blank(match), text)
    return text


def plain(text: str) -> str:
    """Return the text in NFC with ordinary spaces, so that a key matches however it was typed."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_SPACES)


def _blank(match: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in match[0].split("\n"))


class Notes:
    """A Markdown text without comments, fenced code or struck-out text, parsed on demand."""

    def __init__(self, text: str) -> None:
        text = without_hidden(plain(text))
        if ("=" in text or "\n--" in text) and not text.startswith("---"):
            text = re.sub(_UNDERLINED, lambda m: f"{'#' if m[2] == '=' else '##'} {m[1]}", text)
        self.text = re.sub(_STRUCK, _blank, text) if "~" in text else text

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    def passages(self, first: int = 0, end: int | None = None) -> Iterator[NotePassage]:
        """Yield the non-blank passages that start from line `first` up to line `end`."""
        while first < (len(self._lines) if end is None else end):
            passage = self._passage_from(first)
            first = passage.end
            if passage.text.strip():
                yield passage

    def passage_at(self, line: int) -> NotePassage:
        """Return the passage that contains a line, counted from 0."""
        while line and self._joiner(line):
            line -= 1
        return self._passage_from(line)

    def line_of(self, passage: NotePassage, offset: int) -> int:
        """Return the line number, from 1, of an offset in a passage's text."""
        return bisect_right(self._starts, self._starts[passage.first] + offset)

    def is_title(self, passage: NotePassage) -> bool:
        """Return whether a passage is a heading or ends in bold text."""
        return self._level(passage.first) > 0 or passage.text.rstrip().endswith("**")

    def reach(self, passage: NotePassage) -> int:
        """Return the end of the lines nested under a heading, name, lead-in or list item."""
        lines, first, end = self._lines, passage.first, passage.end
        if level := self._level(first):
            headings = self._headings
            later = (headings[n] for n in range(bisect_left(headings, end), len(headings)))
            return next((line for line in later if self._level(line) <= level), len(lines))
        if lines[0] == "---" and passage.text.startswith(("name:", "title:")):
            return len(lines)
        leads_list = not self._has_marker(first, _ITEM) and passage.text.rstrip().endswith(
            (":", "**")
        )
        depth = _indent(lines[first])
        while end < len(lines) and (
            not lines[end].strip()
            or _indent(lines[end]) > depth
            or (leads_list and (self._has_marker(end, _ITEM) or _is_status_field(lines[end])))
        ):
            end += 1
        return end

    def lead(self, passage: NotePassage) -> str:
        """Return the line that a list item is directly under, or ""."""
        if not self._has_marker(passage.first, _ITEM):
            return ""
        depth = _indent(self._lines[passage.first])
        for line in range(passage.first - 1, max(passage.first - _FARTHEST_LEAD, -1), -1):
            text, indent = self._lines[line], _indent(self._lines[line])
            if text.strip() and (
                indent < depth or (indent == depth and not self._has_marker(line, _ITEM))
            ):
                return text
        return ""

    def is_set_apart(self, passage: NotePassage) -> bool:
        """Return whether a passage is indented code, or under a heading such as "History"."""
        if self._is_indented_code(passage.first):
            return True
        return self.heading_above(passage).lower() in grammar().history

    def heading_above(self, passage: NotePassage) -> str:
        """Return the text of the nearest heading above a passage, or ""."""
        above = bisect_left(self._headings, passage.first)
        return self._lines[self._headings[above - 1]].strip("#*: ") if above else ""

    def _is_indented_code(self, line: int) -> bool:
        if not self._lines[line].startswith(("    ", "\t")) or self._has_marker(line, _ITEM):
            return False
        above = range(line - 1, max(line - _FARTHEST_LEAD, -1), -1)
        outer = next((n for n in above if self._lines[n][:1].strip()), None)
        return (
            outer is not None
            and not self._has_marker(outer, _ITEM)
            and not self._lines[outer + 1].strip()
        )

    @cached_property
    def _headings(self) -> list[int]:
        lines = self._lines if "#" in self.text else ()
        return [n for n, line in enumerate(lines) if line[:1] == "#" and self._level(n)]

    def _level(self, line: int) -> int:
        """Return a line's heading level, or 0 if it is no heading."""
        marker = _MARKER.match(self._lines[line])
        return len(marker[_HEADING] or "") if marker else 0

    def _has_marker(self, line: int, kind: int) -> bool:
        marker = _MARKER.match(self._lines[line])
        return marker is not None and marker[kind] is not None

    def _passage_from(self, first: int) -> NotePassage:
        marker, line = _MARKER.match(self._lines[first]), self._lines[first]
        parts = [" " * marker.end() + line[marker.end() :] if marker else line]
        end = first + 1
        while end < len(self._lines) and (joint := self._joiner(end)):
            parts += (joint, self._lines[end])
            end += 1
        return NotePassage(first=first, end=end, text="".join(parts))

    def _joiner(self, line: int) -> str:
        """Return the separator that joins a line to the passage above it.

        It is a space if the line continues a sentence, a newline if it refers back, and "" if it
        starts a new passage.
        """
        if _MARKER.match(text := self._lines[line]):
            return ""
        above = self._lines[line - 1].rstrip()
        if (marker := _MARKER.match(above)) and marker.lastindex != _ITEM:
            return ""
        words, filler = text.strip(" \t>").split(maxsplit=1) or [""], grammar().filler
        if _FIELD.match(text) or above.endswith((".", "!", "?", "。", "**")):
            refers_back = words[0].lower().partition("'")[0] in ("it", "they", "this", "still")
            return "\n" if refers_back or _is_status_field(text) else ""
        runs_on = words[0] in filler or above.endswith(",") or above.split()[-1] in filler
        # Some people write a fact on each line, all in lower case.
        in_sentences = len(above) >= _WRAPPED_FROM or not above.islower()
        return " " if runs_on or (in_sentences and words[0].islower()) else ""


def _is_status_field(line: str) -> bool:
    return line.lstrip(" \t*_").lower().startswith(("status", "state:"))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t>"))
