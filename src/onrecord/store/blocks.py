"""An optional part of a store, which keeps its ranking data packed in blocks of serials."""

from collections.abc import Iterable
from typing import Protocol

from onrecord.model.queries import Outline

OUTLINES = "outlines"  # a kind of block. The other kinds are named for a model's version.


class Blocks(Protocol):
    """One principal's blocks, and the rows that they are made from, inside one transaction.

    Block 0 has the lowest serials. A block is deleted when any of its rows changes.
    """

    def full(self) -> int:
        """Return the number of the block that new records go to. All below it are full."""

    def numbers(self, kind: str) -> set[int]:
        """Return the numbers of the stored blocks of a kind."""

    def get(self, kind: str, number: int) -> bytes | None:
        """Return a block's data, or None if it is not stored."""

    def put(self, kind: str, number: int, data: bytes) -> None:
        """Store a block. It must be made from rows that this write transaction has read."""

    def outlines(self, number: int) -> Iterable[Outline]:
        """Return the outlines of a block's records, in order of serial."""

    def vectors(self, model: str, number: int) -> Iterable[tuple[int, bytes]]:
        """Return (serial, vectors) for a block's records that have any, in order of serial."""
