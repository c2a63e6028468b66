"""Shortlists the nearest vectors by their signs alone, which takes a bit for each dimension."""

import numpy as np
from numpy.typing import NDArray

from onrecord.search.record_columns import NOWHERE, Mask, Places, grown

Signs = NDArray[np.uint64]

# How many are compared exactly: enough to keep 99% of an exact scan's first ten.
_FEWEST_RESCORED = 1_000
_RESCORED_ONE_IN = 100
_SCANNED_AT_ONCE = 32_768  # so that the scan's buffers stay in the processor's cache


class SignIndex:
    """The sign bits of vectors, in rows. Each row belongs to a record's place."""

    def __init__(self, dimensions: int) -> None:
        self.size = 0
        self._dimensions = dimensions
        self._places = np.zeros(0, np.int32)
        # An array for every 64 dimensions, so that a scan reads memory in order.
        self._words = [np.zeros(0, np.uint64) for _ in range(0, dimensions, 64)]
        self._scan: tuple[object, NDArray[np.uint16]] | None = None  # the last query's distances

    def reserve(self, size: int) -> None:
        """Make room for `size` rows."""
        self._places = grown(self._places, size)
        self._words = [grown(word, size) for word in self._words]

    def append(self, places: Places, signs: Signs) -> None:
        """Add a row for each place. `signs` is as `signs_of` returns it."""
        rows = slice(self.size, self.size + len(places))
        self.reserve(rows.stop)
        self.size, self._scan, self._places[rows] = rows.stop, None, places
        for stored, word in zip(self._words, signs, strict=True):
            stored[rows] = word

    def clear(self, rows: Places) -> None:
        """Erase these rows."""
        self._places[rows] = NOWHERE
        for stored in self._words:
            stored[rows] = 0

    def shortlist(self, query: NDArray[np.float32], among: Mask, count: int) -> Places:
        """Return the places worth comparing exactly to find the `count` nearest: all if few.

        Args:
            among: The mask of the places to choose from, each of which has a row.
        """
        total = int(np.count_nonzero(among))
        wanted = max(_FEWEST_RESCORED, total // _RESCORED_ONE_IN, 2 * count)
        if total <= 2 * wanted:
            return np.flatnonzero(among)
        # One recall may ask among several selections.
        if not self._scan or self._scan[0] is not query:
            self._scan = query, self._distances(query)
        distances, places = self._scan[1], self._places[: self.size]
        if total < self.size:
            distances = np.where(np.append(among, False)[places], distances, self._dimensions + 1)
        within = np.bincount(distances).cumsum()
        near = np.sort(places[distances <= np.searchsorted(within, wanted)]).astype(np.intp)
        return near[np.diff(near, prepend=NOWHERE) > 0]

    def _distances(self, query: NDArray[np.float32]) -> NDArray[np.uint16]:
        """Return the Hamming distance between the query's signs and each row's."""
        distances, asked = np.zeros(self.size, np.uint16), signs_of(query[None])
        for start in range(0, self.size, _SCANNED_AT_ONCE):
            part = slice(start, min(start + _SCANNED_AT_ONCE, self.size))
            for stored, word in zip(self._words, asked[:, 0], strict=True):
                distances[part] += np.bitwise_count(stored[part] ^ word)
        return distances


def signs_of(vectors: NDArray[np.int8] | NDArray[np.float32]) -> Signs:
    """Pack the vectors' sign bits into 64-bit words, with a column for each vector."""
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 8), np.uint8)
    packed = np.packbits(vectors > 0, axis=1)
    bits[:, : packed.shape[1]] = packed
    return bits.view(np.uint64).T
