"""Finds the nearest vectors in memory: by their signs first, and then the best of those exactly."""

import numpy as np
from numpy.typing import NDArray

from onrecord.search.record_columns import Mask, Places, grown

Vector = NDArray[np.float32]

# How many are compared exactly: enough to keep 99% of an exact scan's first ten.
_FEWEST_RESCORED = 1_000
_RESCORED_ONE_IN = 100
_SCANNED_AT_ONCE = 32_768  # so that the scan's buffers stay in the processor's cache


class VectorIndex:
    """The records' vectors as signed bytes, indexed by place in `RecordColumns`."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._vectors = np.zeros((0, dimensions), np.int8)
        self._scales = np.zeros(0, np.float32)  # what makes each a unit vector; 0 where none is
        # An array for every 64 dimensions, so that a scan reads memory in order.
        self._signs = [np.zeros(0, np.uint64) for _ in range(0, dimensions, 64)]
        self._scan: tuple[Vector, NDArray[np.uint16]] | None = None  # the last query's distances

    def reserve(self, size: int) -> None:
        """Make room for `size` places."""
        self._scan = None
        self._vectors, self._scales = grown(self._vectors, size), grown(self._scales, size)
        self._signs = [grown(signs, size) for signs in self._signs]

    def put(self, places: Places, vectors: NDArray[np.int8]) -> None:
        """Store the vectors at these places."""
        self._scan, self._vectors[places] = None, vectors
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        self._scales[places] = 1 / lengths.clip(1)
        for stored, signs in zip(self._signs, _signs(vectors).T, strict=True):
            stored[places] = signs

    def drop(self, places: Places) -> None:
        """Remove the vectors at these places."""
        self._vectors[places] = self._scales[places] = 0

    def present(self, size: int) -> Mask:
        """Return which of the first `size` places have a vector."""
        return self._scales[:size] > 0

    def units(self, places: Places) -> NDArray[np.float32]:
        """Return the vectors at these places, scaled to unit length."""
        return self._vectors[places] * self._scales[places, None]

    def nearest(self, query: Vector, among: Mask, count: int) -> tuple[Places, Vector]:
        """Return the places and cosines of the `count` vectors nearest a unit vector, unordered."""
        places = self._shortlist(query, among & self.present(len(among)), count)
        # Unlike `@`, this starts no threads, which cost more than they save here.
        products = np.einsum("ij,j->i", self._vectors[places].astype(np.float32), query)
        cosines = products * self._scales[places]
        if len(places) <= count:
            return places, cosines
        best = np.argpartition(-cosines, count)[:count]
        return places[best], cosines[best]

    def _shortlist(self, query: Vector, among: Mask, count: int) -> Places:
        """Return the places worth comparing exactly: all if few, or else the nearest by signs."""
        total = int(np.count_nonzero(among))
        wanted = max(_FEWEST_RESCORED, total // _RESCORED_ONE_IN, 2 * count)
        if total <= 2 * wanted:
            return np.flatnonzero(among)
        # One recall may ask among several selections.
        if not self._scan or self._scan[0] is not query:
            self._scan = query, self._distances(query, len(among))
        distances = self._scan[1]
        if total < len(among):
            distances = np.where(among, distances, np.uint16(self.dimensions + 1))
        within = np.bincount(distances).cumsum()
        return np.flatnonzero(distances <= np.searchsorted(within, wanted))

    def _distances(self, query: Vector, size: int) -> NDArray[np.uint16]:
        """Return the Hamming distance between the query's signs and each vector's."""
        distances, asked = np.zeros(size, np.uint16), _signs(query[None])[0]
        for start in range(0, size, _SCANNED_AT_ONCE):
            part = slice(start, min(start + _SCANNED_AT_ONCE, size))
            for stored, word in zip(self._signs, asked, strict=True):
                distances[part] += np.bitwise_count(stored[part] ^ word)
        return distances


def quantised(vector: Vector) -> bytes:
    """Return a vector as signed bytes, scaled so that its largest magnitude is 127."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).data)


def _signs(vectors: NDArray[np.int8] | NDArray[np.float32]) -> NDArray[np.uint64]:
    """Pack each vector's sign bits into 64-bit words."""
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 8), np.uint8)
    packed = np.packbits(vectors > 0, axis=1)
    bits[:, : packed.shape[1]] = packed
    return bits.view(np.uint64)
