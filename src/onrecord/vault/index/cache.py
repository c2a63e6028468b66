"""Keeps each principal's record columns and vectors in memory, in step with the store.

Writes and hooks do not use this module. A record is found by its words as soon as it is committed,
and by its meaning once a recall or `update_index` has embedded it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from onrecord.ledger.bookmarks import Bookmark
from onrecord.model.errors import StoreError
from onrecord.model.queries import Selection
from onrecord.search.inference import loaded, usable_cores
from onrecord.search.model_files import ModelFiles
from onrecord.search.passages import LONGEST_UNCUT, passages_of
from onrecord.search.record_columns import Mask, RecordColumns, in_batches
from onrecord.search.traits import LENGTH_SHIFT
from onrecord.search.vectors import VectorIndex
from onrecord.store.interface import Reader, Store
from onrecord.vault.index import packed_blocks
from onrecord.vault.index.model_choice import WITH_TEXT
from onrecord.vault.index.packed_blocks import VectorKind
from onrecord.vault.index.stated_keys import StatedKeys
from onrecord.vault.index.stored_vectors import StoredVectors, left_stored, put_stored

if TYPE_CHECKING:
    from onrecord.search.bulk_embedding import Embedder

_EMBEDDED_BY_A_RECALL = 16
_CHARACTERS_OF_A_RECALL = 4_000  # beyond these, it takes no further record
_EMBEDDED_AT_ONCE = 512
_CHARACTERS_AT_ONCE = 80_000  # a few seconds' work, after which a server can stop
_FEWEST_IN_PARALLEL = 64
_MOST_CORES = 16
_LOADED_AT_ONCE = 10_000
_MOST_RECORDS_KEPT = 2_000_000
_MOST_INDEXES_KEPT = 1_024
_MOST_MASKS_KEPT = 16


class Index:
    """One principal's in-memory search index. Hold `lock` while using it."""

    def __init__(self, model: ModelFiles | None) -> None:
        self.lock = threading.Lock()
        self.model = model
        self.columns = RecordColumns()
        self.stated = StatedKeys(self.columns)
        self.vectors = VectorIndex(loaded(self.model).dimensions) if self.model else None
        self._tick = self._last_vector = 0
        self._bookmark: Bookmark | None = None
        self._masks: dict[Selection, Mask] = {}
        self._unembedded: list[int] | None = None
        self._may_leave_stored = True

    def refresh(self, reader: Reader) -> bool:
        """Catch up with the store, or return False if a new index must be built instead."""
        if self._bookmark and not self._bookmark.is_in(reader):
            return False
        if isinstance(stored := self.vectors, StoredVectors):
            # A second recall suggests that more will follow, so load the vectors into memory.
            self._may_leave_stored = not stored.was_used
            self.vectors, self._unembedded = VectorIndex(stored.dimensions), None
            self.vectors.reserve(self.columns.size)
        if (tick := reader.tick()) > self._tick:
            self._bookmark = Bookmark.of(reader)
            blocks = None if self._tick else packed_blocks.blocks_of(reader)
            outlines = (
                packed_blocks.load_outlines(blocks)
                if blocks
                else in_batches(reader.outlines(self._tick))
            )
            if not self.columns.update(outlines):
                return False
            self._tick, self._masks, self._unembedded = tick, {}, None
            if self.vectors:
                self.vectors.reserve(self.columns.size)
                erased = self.vectors.present(self.columns.size) & ~self.columns.select(WITH_TEXT)
                self.vectors.drop(np.flatnonzero(erased))
        if self._use_stored_vectors(reader):
            return True
        while (
            self.model
            and self.vectors
            and (rows := reader.vectors(self.model.version, self._last_vector, _LOADED_AT_ONCE))
        ):
            put_stored(self.vectors, self.columns, [row[1:] for row in rows])
            self._last_vector, self._unembedded = rows[-1][0], None
        return True

    def select(self, selection: Selection) -> Mask:
        """Return a cached mask of the searchable records in a selection."""
        if (mask := self._masks.get(selection)) is None:
            if len(self._masks) >= _MOST_MASKS_KEPT:
                self._masks.clear()
            # A record without traits, such as a manifest, is not to be searched.
            mask = self.columns.select(selection) & (self.columns["traits"] != 0)
            self._masks[selection] = mask
        return mask

    def unembedded(self) -> list[int]:
        """Return the serials of records that have text but no vector, newest first."""
        if self.vectors and self._unembedded is None:
            missing = self.columns.select(WITH_TEXT) & ~self.vectors.present(self.columns.size)
            self._unembedded = self.columns["serial"][missing][::-1].tolist()
        return self._unembedded or []

    def lacking_passages(self, reader: Reader) -> list[int]:
        """Return the serials of long records with a single vector, as release 0.1.0 made them."""
        long = self.columns["serial"][self.columns["traits"] >> LENGTH_SHIFT > LONGEST_UNCUT]
        if not (len(long) and (kind := _vector_kind(self.model))):
            return []
        single = sorted(set(long.tolist()).intersection(reader.single_vectors(*kind)))
        batches = (
            single[n : n + _EMBEDDED_AT_ONCE] for n in range(0, len(single), _EMBEDDED_AT_ONCE)
        )
        texts = (pair for batch in batches for pair in reader.texts(batch))
        return [serial for serial, text in texts if passages_of(text, most=2)]

    def embedded(self) -> int:
        """Return the number of records that have a vector."""
        return int(np.count_nonzero(self.vectors.present(self.columns.size))) if self.vectors else 0

    def units(self, serials: list[int]) -> NDArray[np.float32] | None:
        """Return these records' unit vectors, or None if there is no model."""
        places = self.columns.places(np.array(serials, np.int64))
        return self.vectors.units(places) if self.vectors else None

    def _use_stored_vectors(self, reader: Reader) -> bool:
        """Switch to `StoredVectors` if that is faster than loading, and return whether it did."""
        may, self._may_leave_stored = self._may_leave_stored, False
        kind = _vector_kind(self.model) if may else None
        if stored := kind and left_stored(reader, kind, self.columns):
            self.vectors = stored
        return bool(stored)


class Indexes:
    """A thread-safe cache of each principal's `Index`, which evicts the least recently used."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[str, Index] = {}  # the least recently used first
        self._lock = threading.Lock()

    @contextmanager
    def reading(self, principal: str, model: ModelFiles | None) -> Iterator[tuple[Reader, Index]]:
        """Yield a reader and an index that agree, after embedding a few of the newest records."""
        with self._locked_view(principal, model) as (reader, index):
            if not (model and (waiting := index.unembedded()[:_EMBEDDED_BY_A_RECALL])):
                yield reader, index
                return
        from onrecord.search.bulk_embedding import embedder

        # A read never waits for a writer: what is not embedded now will be later.
        with suppress(StoreError), embedder(model, cores=0) as embed:
            self._embed(principal, model, embed, waiting, _CHARACTERS_OF_A_RECALL, wait=False)
        with self._locked_view(principal, model) as held:
            yield held

    def embed_all(
        self, principal: str, model: ModelFiles, *, in_background: bool = False
    ) -> Iterator[tuple[int, int]]:
        """Embed every record that has no vector, yielding (done, total) after each batch.

        The work happens only as the result is iterated.

        Args:
            in_background: Leave half of the cores to hooks and to the user's own work.
        """
        from onrecord.search.bulk_embedding import embedder

        with self._locked_view(principal, model) as (reader, index):
            # Another process's repair drops the stored vectors, but not those in this memory.
            if reader.vector_count(model.version) < index.embedded():
                self._drop(principal)
        with self._locked_view(principal, model) as (reader, index):
            serials = index.unembedded() + index.lacking_passages(reader)
        cores = min(max(usable_cores() // (1 + in_background), 1), _MOST_CORES)
        done = 0
        with embedder(model, cores if len(serials) >= _FEWEST_IN_PARALLEL else 0) as embed:
            while batch := serials[done : done + _EMBEDDED_AT_ONCE * cores]:
                budget = _CHARACTERS_AT_ONCE * cores
                done += self._embed(principal, model, embed, batch, budget, wait=True)
                yield done, len(serials)

    def pack(self, principal: str, model: ModelFiles | None, *, wait: bool = True) -> None:
        """Store the blocks that let a new process load a large index quickly."""
        packed_blocks.pack_missing(self._store, principal, _vector_kind(model), wait=wait)

    def clear(self) -> None:
        """Drop every cached index."""
        with self._lock:
            self._kept.clear()

    @contextmanager
    def _locked_view(
        self, principal: str, model: ModelFiles | None
    ) -> Iterator[tuple[Reader, Index]]:
        """Yield a reader and a refreshed index, holding the index's lock.

        Without the lock, another thread could move the index past the reader's snapshot.
        """
        while True:
            index = self._index(principal, model)
            if not index.columns.size:
                self.pack(principal, model, wait=False)
            with index.lock, self._store.reading(principal) as reader:
                if index.refresh(reader):
                    yield reader, index
                    return
            self._drop(principal)

    def _drop(self, principal: str) -> None:
        with self._lock:
            self._kept.pop(principal, None)

    def _embed(
        self,
        principal: str,
        model: ModelFiles,
        embed: "Embedder",
        serials: list[int],
        characters: int,
        *,
        wait: bool,
    ) -> int:
        """Embed these records in order until so many characters are read, and return how many."""
        with self._store.reading(principal) as reader:
            texts = dict(reader.texts(serials))
        before = accumulate((len(texts.get(serial, "")) for serial in serials[:-1]), initial=0)
        count = sum(read < characters for read in before)
        if taken := [serial for serial in serials[:count] if serial in texts]:
            rows = list(zip(taken, embed([texts[serial] for serial in taken]), strict=True))
            with self._store.writing(principal, wait=wait) as writer:
                writer.add_vectors(model.version, rows)
        return count

    def _index(self, principal: str, model: ModelFiles | None) -> Index:
        """Return a principal's cached index, or a new one if there is none for this model."""
        with self._lock:
            index = self._kept.pop(principal, None)
            if index is None or index.model != model:
                index = Index(model)
                while len(self._kept) >= _MOST_INDEXES_KEPT or (
                    sum(kept.columns.size for kept in self._kept.values()) > _MOST_RECORDS_KEPT
                ):
                    del self._kept[next(iter(self._kept))]
            self._kept[principal] = index
            return index


def _vector_kind(model: ModelFiles | None) -> VectorKind | None:
    return VectorKind(model.version, loaded(model).dimensions) if model else None
