"""Finds the nearest vectors in memory: by their signs first, and then the best of those exactly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_RESCORED = 2_000


class VectorIndex:
    """Only ever grows. The store says afterwards which of its answers still exist."""

    def __init__(self, dimensions: int) -> None:
        self.last_serial = 0
        self._size = 0
        self._serials = np.empty(0, np.int64)
        self._vectors = np.empty((0, dimensions), np.int8)
        self._signs = _signs(self._vectors)

    def extend(self, rows: Sequence[tuple[int, bytes]]) -> None:
        """Rows come in the order of their serials."""
        if not rows:
            return
        start, end = self._size, self._size + len(rows)
        if end > len(self._serials):
            spare = end + end // 4 - len(self._serials)
            self._serials = np.pad(self._serials, (0, spare))
            self._vectors = np.pad(self._vectors, ((0, spare), (0, 0)))
            self._signs = np.pad(self._signs, ((0, 0), (0, spare)))
        serials, vectors = zip(*rows, strict=True)
        self._serials[start:end] = serials
        self._vectors[start:end] = np.frombuffer(b"".join(vectors), np.int8).reshape(len(rows), -1)
        self._signs[:, start:end] = _signs(self._vectors[start:end])
        self._size, self.last_serial = end, serials[-1]

    def nearest(self, vector: bytes, count: int) -> dict[int, float]:
        """Cosine similarity by serial, best first."""
        query = np.frombuffer(vector, np.int8)
        places = self._likely(query)
        rows = self._vectors[places].astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows)) * np.linalg.norm(
            query.astype(np.float32)
        )
        cosines = np.einsum("ij,j->i", rows, query.astype(np.float32)) / lengths
        best = np.argsort(-cosines)[:count]
        return dict(zip(self._serials[places[best]].tolist(), cosines[best].tolist(), strict=True))

    def _likely(self, query: NDArray[np.int8]) -> NDArray[np.intp]:
        if self._size <= _RESCORED:
            return np.arange(self._size)
        distances = np.zeros(self._size, np.uint16)
        for stored, asked in zip(self._signs, _signs(query[None]), strict=True):
            distances += np.bitwise_count(stored[: self._size] ^ asked)
        return np.argpartition(distances, _RESCORED)[:_RESCORED]


def _signs(vectors: NDArray[np.int8]) -> NDArray[np.uint64]:
    """A row for every 64 dimensions, so that a scan reads memory in order."""
    bits = np.packbits(vectors > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T
