"""Parses both JSON and JSON Lines as a sequence of values."""

import json
import re
from typing import Any

from onrecord.importers.faults import MOST_ENTRIES, FileError, line, too_many_entries

SUFFIXES = (".json", ".jsonl", ".ndjson")
DEEPEST = 64

# A note may begin with a bracket too, as in "[2026-03-02] - ...".
_OPENING = re.compile(r"""\s*(?:\[\s*)?\{\s*["']""")
_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[\[\]{}]')


def looks_like_json(text: str) -> bool:
    """Return whether a text starts like a JSON object or a list of objects."""
    return _OPENING.match(text) is not None


def is_valid(text: str) -> bool:
    """Return whether `read` accepts a text."""
    try:
        read(text)
    except FileError:
        return False
    return True


def read(text: str) -> list[tuple[int, Any]]:
    """Return each top-level value with the line on which it starts.

    Raises:
        FileError: The JSON is invalid, too deeply nested, or has too many values.
    """
    _refuse_deep_nesting(text)
    values: list[tuple[int, Any]] = []
    number, counted, start = 1, 0, _after_space(text, 0)
    while start < len(text):
        number += text.count("\n", counted, start)
        if len(values) == MOST_ENTRIES:
            raise too_many_entries(line(number))
        value, end = _decode(text, start, number)
        values.append((number, value))
        counted, start = start, _after_space(text, end)
    return values


def _decode(text: str, start: int, number: int) -> tuple[Any, int]:
    """Return the value at offset `start`, on line `number`, and the offset of its end."""
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        # In JSON Lines, a truncated line is detected only on the next line.
        one_a_line = text.startswith('{"', start) and text.startswith('{"', error.pos)
        last = text.count("\n", 0, len(text.rstrip())) + 1
        place = line(number if one_a_line else min(error.lineno, last))
        detail = error.msg.removesuffix(" at").removesuffix(" starting")
    except ValueError:
        place, detail = line(number), "A number is too long"
    raise FileError(
        "invalid_json", place, f"This is not valid JSON ({detail}). Correct it, or export it again."
    )


def _after_space(text: str, start: int) -> int:
    match = _SPACE.match(text, start)
    return match.end() if match else start


def _refuse_deep_nesting(text: str) -> None:
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(text):
        depth += (match[0] in "[{") - (match[0] in "]}")
        if depth > DEEPEST:
            place = line(text.count("\n", 0, match.start()) + 1)
            raise FileError("too_deep", place, f"It nests over {DEEPEST} levels. Flatten it.")
