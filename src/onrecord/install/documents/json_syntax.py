"""Parses JSON, with comments and trailing commas, and says where each value is in the text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from onrecord.model.value import Value

COMMENT = "a comment"
TRAILING_COMMA = "a trailing comma"
BYTE_ORDER_MARK = "a byte order mark"

_GAP = re.compile(r"(?:[ \t\n]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_NONSTANDARD = re.compile(
    rf'"(?:[^"\\]|\\.)*+"|(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<comma>,(?={_GAP.pattern}[}}\]]))',
    re.DOTALL,
)
_CLOSERS = {"{": "}", "[": "]"}
_DEEPEST = 100
_DECODER = json.JSONDecoder()


class JsonNode(Value):
    """A parsed JSON value, with its start and end offsets in the text."""

    start: int
    end: int
    value: Any
    members: tuple["Member", ...] = ()

    def member(self, key: str | int) -> "Member | None":
        """Return the member with this key or index, or None.

        Of duplicate keys the last one counts, as in every host's parser.
        """
        return next((member for member in reversed(self.members) if member.key == key), None)


class Member(Value):
    """One entry of a JSON object or list, with its offsets in the text."""

    key: str | int
    start: int  # offset of the key, or in a list of the value
    node: JsonNode
    comma: int | None  # offset of the comma that follows it, if any


def parse(text: str) -> JsonNode | None:
    """Parse `text` and return its root node, or None if it holds no value at all.

    Raises:
        json.JSONDecodeError: If the text is not valid.
    """
    start = _skip(text, 0)
    if start == len(text):
        return None
    root = _node(text, start, 0)
    if (rest := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Text after the closing bracket", text, rest)
    return root


def nonstandard_syntax(text: str) -> Iterator[tuple[str, int]]:
    """Yield the kind and offset of each comment and trailing comma in `text`.

    Strict JSON forbids both. The text must be one that `parse` accepts.
    """
    for found in _NONSTANDARD.finditer(text):
        if found.lastgroup:
            yield COMMENT if found["comment"] else TRAILING_COMMA, found.start()


def _node(text: str, start: int, depth: int) -> JsonNode:
    closer = _CLOSERS.get(text[start : start + 1])
    if closer is None:
        value, end = _scalar(text, start)
        return JsonNode(start=start, end=end, value=value)
    if depth > _DEEPEST:
        raise json.JSONDecodeError("Nested too deeply", text, start)
    members, end = _members(text, start + 1, closer, depth + 1)
    values = {member.key: member.node.value for member in members}
    value = values if closer == "}" else list(values.values())
    return JsonNode(start=start, end=end, value=value, members=tuple(members))


def _members(text: str, at: int, closer: str, depth: int) -> tuple[list[Member], int]:
    """Parse members up to the bracket `closer`, and return them and the offset after it."""
    members: list[Member] = []
    while not text.startswith(closer, start := _skip(text, at)):
        key, at = _key(text, start) if closer == "}" else (len(members), start)
        node = _node(text, at, depth)
        at = _skip(text, node.end)
        comma = at if text.startswith(",", at) else None
        if comma is None and not text.startswith(closer, at):
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        members.append(Member(key=key, start=start, node=node, comma=comma))
        at += comma is not None
    return members, start + 1


def _key(text: str, start: int) -> tuple[str | int, int]:
    """Parse a key and its colon, and return the key and the offset of its value."""
    if not text.startswith('"', start):
        raise json.JSONDecodeError("Expecting a key in double quotes, or '}'", text, start)
    key, end = _scalar(text, start)
    if not text.startswith(":", colon := _skip(text, end)):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return key, _skip(text, colon + 1)


def _scalar(text: str, start: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise json.JSONDecodeError("A number is too long", text, start) from None


def _skip(text: str, at: int) -> int:
    """Return the first offset from `at` that is not in white space or a comment."""
    gap = _GAP.match(text, at)
    return gap.end() if gap else at
