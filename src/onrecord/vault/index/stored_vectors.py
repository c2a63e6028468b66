"""Leaves the vectors in the database, for a process that may recall only once."""

import numpy as np
from numpy.typing import NDArray

from onrecord.search.record_columns import Mask, Places, RecordColumns
from onrecord.search.vectors import Vector, VectorIndex
from onrecord.store.nearest import NearestReader

# Below this many vectors, loading them is about as fast as comparing them in the database.
FEWEST_LEFT_STORED = 2_000


class StoredVectors(VectorIndex):
    """A `VectorIndex` that overrides its lookups to query the database instead of memory.

    It is valid only while its reader is open.
    """

    def __init__(
        self, dimensions: int, reader: NearestReader, model: str, columns: RecordColumns
    ) -> None:
        super().__init__(dimensions)
        self._reader = reader
        self._model = model
        self._record_columns = columns
        self._present = np.isin(columns["serial"], reader.embedded(model))
        self.was_used = False

    def present(self, size: int) -> Mask:
        return self._present[:size]

    def units(self, places: Places) -> NDArray[np.float32]:
        self.was_used = True
        serials = self._record_columns["serial"][places].tolist()
        stored = dict(self._reader.vectors_of(self._model, serials))
        joined = b"".join(stored.get(serial, bytes(self.dimensions)) for serial in serials)
        vectors = np.frombuffer(joined, np.int8).reshape(-1, self.dimensions).astype(np.float32)
        units: NDArray[np.float32] = vectors / np.linalg.norm(vectors, axis=1)[:, None].clip(1)
        return units

    def nearest(self, query: Vector, among: Mask, count: int) -> tuple[Places, Vector]:
        self.was_used = True
        serials = self._record_columns["serial"][among].tolist()
        found = sorted(self._reader.nearest(self._model, query.tolist(), serials, count))
        places = self._record_columns.places(np.array([serial for serial, _ in found], np.int64))
        return places, np.array([cosine for _, cosine in found], np.float32)
