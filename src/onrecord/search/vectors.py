"""Holds the records' vectors in memory, and finds the records nearest to a query.

A record's first vector is of its whole text. A long record has one more for each passage. A store
keeps them joined, as signed bytes.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onrecord.search.record_columns import Mask, Places, grown
from onrecord.search.signs import SignIndex, signs_of

Vector = NDArray[np.float32]

# What the nearest passage counts beside the whole text. The model reads only a long text's start.
_FEW_PASSAGES, _SHARES_OF_PASSAGE = 8, (0.8, 0.5)


class VectorIndex:
    """The records' vectors, by place in `RecordColumns`."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._first = np.zeros(0, np.int32)  # by place: its first row, and how many it has
        self._counts = np.zeros(0, np.int16)
        # Row 0 stays empty, and is the first row of a place that has none.
        self._vectors = np.zeros((1, dimensions), np.int8)
        self._scales = np.zeros(1, np.float32)  # what makes each row a unit vector
        self._signs = SignIndex(dimensions)

    def reserve(self, size: int) -> None:
        """Make room for `size` places."""
        self._first, self._counts = grown(self._first, size), grown(self._counts, size)
        self._reserve_rows(size)

    def put(self, places: Places, stored: Sequence[bytes]) -> None:
        """Set the vectors of these places, given in the form in which a store keeps them."""
        self.drop(places[self._counts[places] > 0])
        vectors, counts = unpacked(stored, self.dimensions)
        start = self._signs.size + 1
        rows = slice(start, start + len(vectors))
        self._reserve_rows(rows.stop)
        self._first[places], self._counts[places] = start + counts.cumsum() - counts, counts
        self._vectors[rows] = vectors
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        self._scales[rows] = 1 / lengths.clip(1)
        self._signs.append(np.repeat(places, counts), signs_of(vectors))

    def drop(self, places: Places) -> None:
        """Erase the vectors at these places."""
        rows, _ = self._rows(places)
        self._vectors[rows] = self._first[places] = self._counts[places] = 0
        self._signs.clear(rows - 1)

    def present(self, size: int) -> Mask:
        """Return which of the first `size` places have a vector."""
        return self._counts[:size] > 0

    def units(self, places: Places) -> NDArray[np.float32]:
        """Return the vector of each place's whole text, scaled to unit length, or else zeros."""
        rows = self._first[places]
        return self._vectors[rows] * self._scales[rows, None]

    def nearest(
        self, query: Vector, among: Mask, count: int, *, by_passage: bool = True
    ) -> tuple[Places, Vector]:
        """Return the places and cosines of the `count` records nearest a unit vector, unordered.

        Args:
            by_passage: Go by a record's nearest passage too, and not by its whole text alone.
        """
        places = self._shortlist(query, among & self.present(len(among)), count)
        rows, starts = self._rows(places)
        # Unlike `@`, this starts no threads, which cost more than they save here.
        each = np.vecdot(self._vectors[rows].astype(np.float32), query) * self._scales[rows]
        cosines = each[starts]
        if by_passage and len(rows) > len(places):
            shares = np.where(self._counts[places] > _FEW_PASSAGES, *_SHARES_OF_PASSAGE)
            cosines += shares * (np.maximum.reduceat(each, starts) - cosines)
        if len(places) <= count:
            return places, cosines
        best = np.argpartition(-cosines, count)[:count]
        return places[best], cosines[best]

    def _shortlist(self, query: Vector, among: Mask, count: int) -> Places:
        """Return the places worth comparing exactly. Their vectors must be in memory."""
        return self._signs.shortlist(query, among, count)

    def _rows(self, places: Places) -> tuple[Places, Places]:
        """Return all rows of these places, and where each place's rows start among them."""
        counts = self._counts[places]
        starts = counts.cumsum(dtype=np.intp) - counts
        offsets = np.repeat(self._first[places] - starts, counts)
        return offsets + np.arange(len(offsets)), starts

    def _reserve_rows(self, size: int) -> None:
        self._vectors, self._scales = grown(self._vectors, size), grown(self._scales, size)
        self._signs.reserve(size)


def quantised(vectors: NDArray[np.float32]) -> bytes:
    """Return one or more vectors as signed bytes, each scaled to a largest magnitude of 127."""
    scales = 127 / np.abs(vectors).max(axis=-1, keepdims=True)
    return bytes(np.rint(vectors * scales).astype(np.int8).data)


def is_whole(stored: bytes, dimensions: int) -> bool:
    """Return whether stored bytes are one or more whole vectors, and so not damaged."""
    return bool(stored) and not len(stored) % dimensions


def unpacked(stored: Sequence[bytes], dimensions: int) -> tuple[NDArray[np.int8], Places]:
    """Return the records' stored vectors as rows, and how many rows each record has."""
    counts = np.fromiter(map(len, stored), np.intp, len(stored)) // dimensions
    return np.frombuffer(b"".join(stored), np.int8).reshape(-1, dimensions), counts
