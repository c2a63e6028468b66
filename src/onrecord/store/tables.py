"""Copies a vault between SQL stores, as plain tables that are the same in all of them."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

Page = Sequence[tuple[Any, ...]]
Layout = Mapping[str, Sequence[str]]  # each table's columns, with tables after those they refer to

PAGE_ROWS = 1_000


class Tables(Protocol):
    """Access to all principals' rows in one transaction. Booleans are 0 or 1; vectors are bytes."""

    def index_key(self) -> bytes:
        """Return the key from which the index codes are derived."""

    def set_index_key(self, key: bytes) -> None:
        """Replace the key from which the index codes are derived."""

    def read(self, table: str, columns: Sequence[str]) -> Iterator[Page]:
        """Yield a table's rows, a page at a time."""

    def write(self, table: str, columns: Sequence[str], page: Page) -> None:
        """Insert a page of rows into a table."""


def copy(source: Tables, target: Tables, layout: Layout) -> list[str]:
    """Copy every table, read it back, and return the names of those that differ."""
    target.set_index_key(source.index_key())
    sent = dict.fromkeys(layout, 0)
    for table, columns in layout.items():
        for page in source.read(table, columns):
            target.write(table, columns, page)
            sent[table] += _digest(page)
    return [t for t in layout if sum(map(_digest, target.read(t, layout[t]))) != sent[t]]


def _digest(page: Page) -> int:
    """Return the sum of the rows' hashes, which does not depend on their order."""
    return sum(int.from_bytes(hashlib.sha256(ascii(row).encode()).digest()) for row in page)
