"""Finds where a text names a row's fact. Keys are users' patterns, so they run on RE2."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

import re2

from onrecord.model.errors import InputError
from onrecord.model.shared_state import Row
from onrecord.policy.note_passages import plain
from onrecord.policy.state_table import key_pattern

# A key is matched from the start of a word. One this long may go on into an ending.
_SHORTEST_STEM = 4
_ENDING = re.compile(r"(?:e?[sd]?|ing|ments?|[a-z]?ions?|ations?)(?![a-zà-ÿ0-9])", re.IGNORECASE)
_PLURAL = re.compile(r"s?(?![a-zà-ÿ0-9])", re.IGNORECASE)
_SPACE_OUTSIDE_CLASS = re.compile(r"(\\[^ ]|\[[^\]]*\])|\\? ")
_MEMORY = 64 << 20
_LARGEST_PROGRAM = 20_000


class Mention:
    __slots__ = ("end", "row", "start")

    def __init__(self, row: int, start: int, end: int) -> None:
        self.row, self.start, self.end = row, start, end


def key_fault(row: Row) -> str | None:
    """Why the row's key cannot be used, if it cannot."""
    try:
        pattern = _compiled(_source(row))
    except re2.error:
        return "is not a valid RE2 pattern (RE2 has no lookaround or backreference)"
    if pattern.programsize > _LARGEST_PROGRAM:
        return "is too complex"
    return "matches empty text, and so every note" if pattern.search(b"") else None


class Keys:
    def __init__(self, rows: Sequence[Row]) -> None:
        """The rows' keys must have no fault."""
        self._sources = [_source(row) for row in rows]
        self._all = re2.Set.SearchSet(_options())
        for source in self._sources:
            self._all.Add(source)
        try:
            self._all.Compile()
        except re2.error:
            raise InputError("too_large", "Together the keys are too complex. Use fewer.") from None

    def lines(self, text: str) -> Iterator[int]:
        """The lines, from 0, on which a key may start."""
        data, line, position = text.encode(errors="replace"), 0, 0
        while self._sources and (match := self._any.search(data, position)):
            line += data.count(b"\n", position, match.start())
            yield line
            position, line = data.find(b"\n", match.start()) + 1, line + 1
            if not position:
                return

    def mentions(self, text: str) -> list[Mention]:
        """In the order in which they start."""
        data = text.encode(errors="replace")
        # Bytes are quicker, and in ASCII their offsets are the text's.
        searched = data if text.isascii() else data.decode()
        found = []
        for row in self._all.Match(data) or ():
            for match in _compiled(self._sources[row]).finditer(searched):
                start, end = match.span()
                if start < end and _is_whole(text, start, end):
                    found.append(Mention(row, start, end))
        return sorted(found, key=attrgetter("start"))

    @cached_property
    def _any(self) -> Any:
        return re2.compile(b"|".join(b"(?:%s)" % source for source in self._sources), _options())


def _source(row: Row) -> bytes:
    """A space in a key also matches the break in a wrapped line."""
    pattern = _SPACE_OUTSIDE_CLASS.sub(
        lambda match: match[1] or r"(?:\s+)", plain(key_pattern(row))
    )
    return f"(?m:{pattern})".encode(errors="replace")


@lru_cache(maxsize=4_096)
def _compiled(source: bytes) -> Any:
    return re2.compile(source, _options())


def _options() -> Any:
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    options.longest_match = options.never_capture = True
    options.max_mem = _MEMORY
    return options


def _is_whole(text: str, start: int, end: int) -> bool:
    if start and _is_spaced_letter(text[start]) and _is_spaced_letter(text[start - 1]):
        return False
    ending = _ENDING if end - start >= _SHORTEST_STEM else _PLURAL
    return not _is_spaced_letter(text[end - 1]) or ending.match(text, end) is not None


def _is_spaced_letter(character: str) -> bool:
    """Latin, Greek or Cyrillic: the scripts in which a word can be told from a part of one."""
    return character.isalnum() and character < "\u0530"
