"""Text with colours, and its division into lines that fit a terminal.

Importing Rich's console and laying out a table with it take longer than the rest of `onrecord
list`, so Rich only supplies the widths of characters here.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

_TAB_STOP = 8
_WORD = re.compile(r"\s*\S+\s*")
_EMPHASIS = {"bold": "1", "dim": "2", "italic": "3"}
_COLOURS = {"red": "31", "green": "32", "yellow": "33", "blue": "34", "magenta": "35", "cyan": "36"}


class Text:
    """A string whose parts each have a style, such as "bold blue". It is never read as markup."""

    def __init__(self, text: str = "", style: str = "") -> None:
        self._runs = [(text, style)] if text else []

    def __str__(self) -> str:
        return "".join(text for text, _ in self._runs)

    def __bool__(self) -> bool:
        return bool(self._runs)

    @staticmethod
    def assemble(*parts: "str | Text") -> "Text":
        """Return the parts one after another."""
        whole = Text()
        for part in parts:
            whole.append_text(part if isinstance(part, Text) else Text(part))
        return whole

    def append_text(self, other: "Text") -> None:
        """Add `other` at the end."""
        self._runs += other._runs

    def join(self, parts: Iterable["Text"]) -> "Text":
        """Return the parts with this text between them."""
        return Text.assemble(*[each for part in parts for each in (self, part)][1:])

    @property
    def width(self) -> int:
        """The number of terminal cells that one line of text takes."""
        return _width(str(self))

    def lines(self) -> list["Text"]:
        """Return the lines of the text, with tabs expanded to spaces."""
        if "\n" not in (plain := str(self)) and "\t" not in plain:
            return [self]
        lines = [Text()]
        for text, style in self._runs:
            for piece in re.split("([\n\t])", text):
                if piece == "\n":
                    lines.append(Text())
                elif piece == "\t":
                    spaces = _TAB_STOP - lines[-1].width % _TAB_STOP
                    lines[-1].append_text(Text(" " * spaces, style))
                else:
                    lines[-1].append_text(Text(piece, style))
        return lines

    def wrapped(self, width: int) -> list["Text"]:
        """Return one line of text as lines of at most `width` cells."""
        if self.width <= width:
            return [self]
        plain = str(self)
        edges = sorted({0, *_breaks(plain, width), len(plain)})
        return [
            self._slice(start, start + len(plain[start:end].rstrip()))
            for start, end in pairwise(edges)
        ]

    def with_codes(self, *, colours: bool) -> str:
        """Return the text with a terminal's escape codes for its emphasis, and for any colours."""
        known = _EMPHASIS | _COLOURS if colours else _EMPHASIS
        parts = []
        for text, style in self._runs:
            codes = ";".join(known[word] for word in style.split() if word in known)
            parts.append(f"\x1b[{codes}m{text}\x1b[0m" if codes else text)
        return "".join(parts)

    def _slice(self, start: int, end: int) -> "Text":
        part, offset = Text(), 0
        for text, style in self._runs:
            part.append_text(Text(text[max(start - offset, 0) : max(end - offset, 0)], style))
            offset += len(text)
        return part


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _breaks(line: str, width: int) -> Iterator[int]:
    """Yield the offsets at which new lines start: between words, and inside any too long to fit."""
    used = 0
    for match in _WORD.finditer(line.rstrip()):
        word, start = match[0], match.start()
        needed, pieces = _width(word.rstrip()), [word]
        if used + needed <= width:
            used += _width(word)
            continue
        if needed > width:
            from rich.cells import chop_cells

            pieces = chop_cells(word, width)
        for piece in pieces:
            yield start
            start, used = start + len(piece), _width(piece)
