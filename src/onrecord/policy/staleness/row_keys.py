"""Finds where a text names a row's fact. Keys are users' patterns, so they run on RE2."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import re2

from onrecord.model.errors import InputError
from onrecord.model.shared_state import Row
from onrecord.policy.staleness.note_passages import plain
from onrecord.policy.staleness.state_table import key_pattern

# A key is matched from the start of a word. One this long may go on into an ending.
_SHORTEST_STEM = 4
_ENDING = re.compile(r"(?:e?[sd]?|ing|ments?|[a-z]?ions?|ations?)(?![a-zà-ÿ0-9])", re.IGNORECASE)
_PLURAL = re.compile(r"s?(?![a-zà-ÿ0-9])", re.IGNORECASE)
_SPACE_OUTSIDE_CLASS = re.compile(r"(\\[^ ]|\[[^\]]*\]?)|\\? ")
_WORD = re.compile(r"[a-z0-9]+")
_PHRASE = re.compile(r"[a-zA-Z0-9]{1,60}(?:[ -][a-zA-Z0-9]{1,60}){0,9}")
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)  # `lower` can change a text's length
_MEMORY = 64 << 20
_LARGEST_PROGRAM = 20_000


class KeyMention:
    """A match of a row's key: the row's index, and the span in the text."""

    __slots__ = ("end", "row", "start")

    def __init__(self, row: int, start: int, end: int) -> None:
        self.row, self.start, self.end = row, start, end


def key_fault(row: Row) -> str | None:
    """Return why a row's key cannot be used, or None if it can."""
    if _phrases(row):
        return None
    try:
        pattern = _compiled(_source(row))
    except re2.error:
        return "is not a valid RE2 pattern (RE2 has no lookaround or backreference)"
    if pattern.programsize > _LARGEST_PROGRAM:
        return "is too complex"
    return "matches empty text, and so every note" if pattern.search(b"") else None


class Keys:
    """A matcher for the keys of all rows.

    Most keys only list words. Those are looked up in a dictionary, so that they need no automaton
    of their own.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        """Index the rows' keys, each of which must have passed `key_fault`.

        Raises:
            InputError: Together the keys are too complex to compile.
        """
        self._listed: dict[str, list[tuple[str, str, int]]] = {}  # by their first letters
        self._patterns: list[tuple[int, bytes]] = []
        for place, row in enumerate(rows):
            phrases = _phrases(row)
            if not phrases:
                self._patterns.append((place, _source(row)))
            for phrase in phrases:
                first = _WORD.findall(phrase)[0]
                for opening in {first[:_SHORTEST_STEM], f"{first}s"[:_SHORTEST_STEM]}:
                    self._listed.setdefault(opening, []).append((first, phrase, place))
        self._set = re2.Set.SearchSet(_options())
        for _, source in self._patterns:
            self._set.Add(source)
        try:
            self._set.Compile()
        except re2.error:
            raise InputError("too_large", "Together the keys are too complex. Use fewer.") from None

    def lines(self, text: str) -> Iterator[int]:
        """Yield the lines, from 0, on which a key may start."""
        data, line, position = b"\n" + text.encode(errors="replace"), -1, 0
        while (
            self._prefilter and position >= 0 and (match := self._prefilter.search(data, position))
        ):
            start = match.start() + 1
            line += data.count(b"\n", position, start)
            yield line
            position = data.find(b"\n", start)

    def mentions(self, text: str) -> list[KeyMention]:
        """Return the whole-word matches of all keys in a text, ordered by their start."""
        found = [*self._looked_up(text), *(self._matched(text) if self._patterns else ())]
        whole = (mention for mention in found if _is_whole(text, mention.start, mention.end))
        return sorted(whole, key=attrgetter("start"))

    def _looked_up(self, text: str) -> Iterator[KeyMention]:
        """Yield the matches of the keys that only list words."""
        lowered = text.lower() if text.isascii() else text.translate(_LOWER)
        for word in _WORD.finditer(lowered):
            for first, phrase, row in self._listed.get(word[0][:_SHORTEST_STEM], ()):
                start = word.start()
                if lowered.startswith(phrase, start):
                    yield KeyMention(row, start, start + len(phrase))
                elif word[0] == first and (
                    wrapped := re.compile(_gapped(phrase)).match(lowered, start)
                ):
                    yield KeyMention(row, start, wrapped.end())

    def _matched(self, text: str) -> Iterator[KeyMention]:
        """Yield the matches of the keys that are patterns."""
        data = text.encode(errors="replace")
        # Bytes are quicker, and in ASCII their offsets are the text's.
        searched = data if text.isascii() else data.decode()
        for place in self._set.Match(data) or ():
            row, source = self._patterns[place]
            spans = (match.span() for match in _compiled(source).finditer(searched))
            yield from (KeyMention(row, start, end) for start, end in spans if start < end)

    @cached_property
    def _prefilter(self) -> Any:
        """One RE2 pattern that finds where any key may start, or None if there are no keys.

        Words are tried only where one can start, which keeps the automaton small.
        """
        words = sorted({first for listed in self._listed.values() for first, _, _ in listed})
        sources = [source for _, source in self._patterns]
        sources += [f"[^a-zA-Z0-9](?:{'|'.join(words)})".encode()] if words else []
        return re2.compile(b"|".join(sources), _options()) if sources else None


def _phrases(row: Row) -> list[str]:
    """Return the plain phrases that a row's key lists, or [] if the key is a pattern."""
    phrases = key_pattern(row).split("|")
    return [p.lower() for p in phrases] if all(map(_PHRASE.fullmatch, phrases)) else []


def _gapped(phrase: str) -> str:
    return phrase.replace(" ", r"\s+")


def _source(row: Row) -> bytes:
    """Return a row's key as RE2 source, in which a space also matches a line break."""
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
    """Return whether a match starts a word and ends one, allowing for an inflection."""
    if start and _is_spaced_letter(text[start]) and _is_spaced_letter(text[start - 1]):
        return False
    ending = _ENDING if end - start >= _SHORTEST_STEM else _PLURAL
    return not _is_spaced_letter(text[end - 1]) or ending.match(text, end) is not None


def _is_spaced_letter(character: str) -> bool:
    """Return whether a character is a digit, or a Latin, Greek or Cyrillic letter.

    In those scripts a word can be told from a part of one.
    """
    return character.isalnum() and character < "\u0530"
