"""Reads a log one line at a time, in bounded memory."""

import json
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, BinaryIO

from onrecord.hosts import payloads

LONGEST_LINE = 8 << 20

Row = Mapping[str, Any]

_MOST_REMEMBERED = 50_000


def read_rows(file: BinaryIO, advance: Callable[[int], None]) -> Iterator[Row | None]:
    """Yield each line's JSON object, or None if the line is damaged or too long.

    Args:
        advance: Called with the number of bytes after each read.
    """
    while line := file.readline(LONGEST_LINE):
        advance(len(line))
        if len(line) < LONGEST_LINE or line.endswith(b"\n"):
            if not line.isspace():
                yield _decoded(line)
            continue
        while line and not line.endswith(b"\n"):
            advance(len(line := file.readline(LONGEST_LINE)))
        yield None


def _decoded(line: bytes) -> Row | None:
    try:
        row = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def part(row: Row, key: str) -> Row:
    """Return the object under a key, or an empty one."""
    value = row.get(key)
    return value if isinstance(value, dict) else {}


def parts(row: Row, key: str) -> list[Row]:
    """Return the objects in the list under a key. A string stands for one object of text."""
    value = row.get(key)
    if isinstance(value, str):
        return [{"type": "text", "text": value}]
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def joined(row: Row, key: str) -> str:
    """Return the visible text of the parts under a key."""
    visible = (item for item in parts(row, key) if not item.get("thought"))
    return "\n".join(filter(None, (payloads.text(item, "text") for item in visible)))


def time_of(row: Row, key: str = "timestamp") -> datetime:
    """Return a row's time in UTC, which hosts write. Raises ValueError if it has none."""
    at = datetime.fromisoformat(payloads.text(row, key))
    if not 2000 <= at.year <= 9000:
        raise ValueError("no host wrote a log then")
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


class SeenIds:
    """A bounded set of a log's latest ids, to skip the rows that a host writes more than once."""

    def __init__(self) -> None:
        self._older: set[int] = set()
        self._newer: set[int] = set()

    def is_repeat(self, name: str) -> bool:
        """Record an id, and return whether it was seen before. An empty id is never a repeat."""
        if name and (hash(name) in self._newer or hash(name) in self._older):
            return True
        if len(self._newer) >= _MOST_REMEMBERED:
            self._older, self._newer = self._newer, set()
        self._newer.add(hash(name))
        return False
