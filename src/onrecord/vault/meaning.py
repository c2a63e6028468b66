"""Search by meaning, where a model is installed.

No write or hook waits for it. Records are embedded in the order of their arrival, by `update_index`
and a few at a time by recalls, and until then they are found by their words.
"""

import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from onrecord.model import inputs
from onrecord.model.errors import OnrecordError, StoreError
from onrecord.search import models
from onrecord.store.interface import BATCH_GAP_SECONDS, BATCH_RECORDS, Store
from onrecord.vault.settings import read_settings

if TYPE_CHECKING:
    from onrecord.search.embedding import Embedder
    from onrecord.search.vectors import VectorIndex

_EMBEDDED_BY_A_RECALL = 16
_LOADED_AT_ONCE = 20_000
_INDEXES_KEPT = 16


def installed_model(folder: str) -> str | None:
    """The model that the vault's settings choose, if its files are there."""
    with suppress(OnrecordError):
        model = _chosen(folder)
        return model if models.locate(model) else None
    return None


def _chosen(folder: str) -> str:
    return read_settings(folder).model or models.DEFAULT_MODEL


class Meaning:
    def __init__(self, folder: str, store: Store) -> None:
        self._folder = folder
        self._store = store
        self._indexes: dict[tuple[str, str], VectorIndex] = {}
        self._lock = threading.Lock()

    def fetch(self) -> None:
        if not models.locate(_chosen(self._folder)):
            models.fetch(_chosen(self._folder))

    def embed_all(self, principal: str) -> None:
        if files := models.locate(_chosen(self._folder)):
            while self._embed_next(principal, files, BATCH_RECORDS, wait=True):
                time.sleep(BATCH_GAP_SECONDS)

    def nearest(self, principal: str, query: str, count: int) -> dict[int, float]:
        """Similarity by serial, best first. Nothing, without a model."""
        model = installed_model(self._folder)
        if not query.strip() or not (files := model and models.locate(model)):
            return {}
        vector = _embedder(files).embed(inputs.storable(query))
        # A read never waits for a writer: what is not embedded now will be later.
        with suppress(StoreError):
            self._embed_next(principal, files, _EMBEDDED_BY_A_RECALL, wait=False)
        with self._lock:
            return self._index(principal, files.version, len(vector)).nearest(vector, count)

    def _embed_next(
        self, principal: str, files: models.ModelFiles, most: int, *, wait: bool
    ) -> int:
        with self._store.reading(principal) as reader:
            texts = reader.unembedded(files.version, most)
        if texts:
            rows = [(serial, _embedder(files).embed(text)) for serial, text in texts]
            with self._store.writing(principal, wait=wait) as writer:
                writer.add_vectors(files.version, rows)
        return len(texts)

    def _index(self, principal: str, version: str, dimensions: int) -> "VectorIndex":
        from onrecord.search.vectors import VectorIndex

        index = self._indexes.pop((principal, version), None) or VectorIndex(dimensions)
        self._indexes[principal, version] = index
        if len(self._indexes) > _INDEXES_KEPT:
            del self._indexes[next(iter(self._indexes))]
        with self._store.reading(principal) as reader:
            while rows := reader.vectors(version, index.last_serial, _LOADED_AT_ONCE):
                index.extend([row for row in rows if len(row[1]) == dimensions])
                index.last_serial = rows[-1][0]
        return index


def _embedder(files: models.ModelFiles) -> "Embedder":
    # Imported late: these libraries take longer to load than a recall by words takes.
    from onrecord.search.embedding import embedder_for

    return embedder_for(files)
