"""A vault as plain tables, which are the same in every SQL store. Moving copies them."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

Page = Sequence[tuple[Any, ...]]
Layout = Mapping[str, Sequence[str]]  # each table's columns, with tables after those they refer to

PAGE_ROWS = 1_000


class Tables(Protocol):
    """All principals' rows, in one transaction. Booleans are 0 or 1, and vectors are bytes."""

    def index_key(self) -> bytes: ...

    def set_index_key(self, key: bytes) -> None: ...

    def read(self, table: str, columns: Sequence[str]) -> Iterator[Page]: ...

    def write(self, table: str, columns: Sequence[str], page: Page) -> None: ...


def copy(source: Tables, target: Tables, layout: Layout) -> list[str]:
    """Reads every table back, and gives those that then differ from the source's."""
    target.set_index_key(source.index_key())
    sent = dict.fromkeys(layout, 0)
    for table, columns in layout.items():
        for page in source.read(table, columns):
            target.write(table, columns, page)
            sent[table] += _digest(page)
    return [t for t in layout if sum(map(_digest, target.read(t, layout[t]))) != sent[t]]


def _digest(page: Page) -> int:
    """A sum, so that the order of the rows does not matter."""
    return sum(int.from_bytes(hashlib.sha256(ascii(row).encode()).digest()) for row in page)
