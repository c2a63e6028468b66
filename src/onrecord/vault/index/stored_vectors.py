"""Leaves the vectors in the database, for a process that may recall only once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from onrecord.search.record_columns import Mask, Places, RecordColumns
from onrecord.search.vectors import Vector, VectorIndex, is_whole
from onrecord.store.interface import Reader
from onrecord.store.nearest import NearestReader
from onrecord.vault.index import packed_blocks
from onrecord.vault.index.packed_blocks import VectorKind

# Below this many vectors, loading them is about as fast as comparing them in the database.
FEWEST_LEFT_STORED = 2_000

_Shortlist = Callable[[Vector, Mask, int], Places]


class StoredVectors(VectorIndex):
    """A `VectorIndex` that loads only the vectors that a query needs.

    It is valid only while its reader is open.
    """

    def __init__(
        self,
        reader: Reader,
        kind: VectorKind,
        columns: RecordColumns,
        shortlist: _Shortlist,
        present: Mask,
    ) -> None:
        super().__init__(kind.dimensions)
        self.reserve(columns.size)
        self._reader, self._model, self._record_columns = reader, kind.version, columns
        self._stored_shortlist, self._present = shortlist, present
        self.was_used = False

    def present(self, size: int) -> Mask:
        return self._present[:size]

    def units(self, places: Places) -> NDArray[np.float32]:
        self._load(places)
        return super().units(places)

    def _shortlist(self, query: Vector, among: Mask, count: int) -> Places:
        places = self._stored_shortlist(query, among, count)
        self._load(places)
        return places[self._counts[places] > 0]

    def _load(self, places: Places) -> None:
        self.was_used = True
        serials = self._record_columns["serial"][places[self._counts[places] == 0]].tolist()
        found = self._reader.vectors_of(self._model, serials) if serials else []
        put_stored(self, self._record_columns, found)


def left_stored(reader: Reader, kind: VectorKind, columns: RecordColumns) -> StoredVectors | None:
    """Return an index that leaves the vectors in the store, or None if loading them is as quick."""
    if blocks := packed_blocks.blocks_of(reader):
        signs, present = packed_blocks.load_signs(blocks, kind, columns)
        return StoredVectors(reader, kind, columns, signs.shortlist, present)
    if columns.size < FEWEST_LEFT_STORED or not isinstance(reader, NearestReader):
        return None

    def shortlist(query: Vector, among: Mask, count: int) -> Places:
        serials = columns["serial"][among].tolist()
        found = reader.nearest(kind.version, query.tolist(), serials, 2 * count)
        return columns.places(np.array(sorted(serial for serial, _ in found), np.int64))

    present = np.isin(columns["serial"], reader.embedded(kind.version))
    return StoredVectors(reader, kind, columns, shortlist, present)


def put_stored(index: VectorIndex, columns: RecordColumns, rows: list[tuple[int, bytes]]) -> None:
    """Add (serial, stored vectors) rows to an index, skipping unknown and damaged ones."""
    by_serial = {serial: data for serial, data in rows if is_whole(data, index.dimensions)}
    places = columns.places(np.fromiter(by_serial, np.int64))
    index.put(places, [by_serial[serial] for serial in columns["serial"][places].tolist()])
