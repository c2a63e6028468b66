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
_LIBERTIES = re.compile(
    rf'"(?:[^"\\]|\\.)*+"|(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<comma>,(?={_GAP.pattern}[}}\]]))',
    re.DOTALL,
)
_CLOSERS = {"{": "}", "[": "]"}
_DEEPEST = 100
_DECODER = json.JSONDecoder()


class JsonNode(Value):
    start: int
    end: int
    value: Any
    members: tuple["Member", ...] = ()

    def member(self, key: str | int) -> "Member | None":
        """Of two with one key the later counts, as in every host's parser."""
        return next((member for member in reversed(self.members) if member.key == key), None)


class Member(Value):
    key: str | int
    start: int  # of the key, if there is one
    node: JsonNode
    comma: int | None  # the one after it


def parse(text: str) -> JsonNode | None:
    """None if there is no value at all. Raises `json.JSONDecodeError`."""
    start = _skip(text, 0)
    if start == len(text):
        return None
    root = _node(text, start, 0)
    if (rest := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Text after the closing bracket", text, rest)
    return root


def liberties(text: str) -> Iterator[tuple[str, int]]:
    """What strict JSON forbids in a text that `parse` accepts, and where."""
    for found in _LIBERTIES.finditer(text):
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
    gap = _GAP.match(text, at)
    return gap.end() if gap else at
