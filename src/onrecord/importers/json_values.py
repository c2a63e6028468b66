"""Reads JSON and JSON Lines alike, as a run of values."""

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


def opens(text: str) -> bool:
    return _OPENING.match(text) is not None


def read(text: str) -> list[tuple[int, Any]]:
    """Each value with the line on which it starts."""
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
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        # In JSON Lines, a line that is cut short shows only on the next one.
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
