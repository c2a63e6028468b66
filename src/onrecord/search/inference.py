"""Runs the local ONNX models: one that embeds a text, and one that scores a query with a text."""

import math
import os
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onrecord.model.errors import StoreError
from onrecord.search.model_files import ModelFiles
from onrecord.search.vectors import Vector

_MOST_TOKENS = 256
_MOST_CHARACTERS = 4_000
_BATCH_TOKENS = 320  # a larger batch no longer fits the processor's cache, and is slower
_INPUTS = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}
_WORD = re.compile(r"[^\W\d_]+")
_UNRELATED = ("tax return", "The kettle is broken.", "violin lesson", "Rain fell on the pass.")
_LOADING = threading.Lock()


class OnnxModel:
    """A loaded embedding model or cross-encoder.

    Args:
        threads: How many work on one run. Texts are short, so many would wait for each other.
    """

    def __init__(self, files: ModelFiles, threads: int = 2) -> None:
        # Imported late: these take longer to load than a recall by words takes.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # importing it would otherwise start that
        try:
            import onnxruntime
        except ImportError as error:  # on Windows, also for want of the Visual C++ runtime
            raise StoreError(
                "no_model", f"onnxruntime does not load ({type(error).__name__}). Reinstall it."
            ) from error
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(usable_cores(), threads)
        # An idle thread would otherwise keep a core busy between queries.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._tokenizer = Tokenizer.from_file(files.tokenizer)
            self._session = onnxruntime.InferenceSession(
                files.graph, options, ["CPUExecutionProvider"]
            )
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._takes_batches = self._session.get_inputs()[0].shape[0] != 1
            self._tokenizer.enable_truncation(_MOST_TOKENS)
            self._tokenizer.no_padding()
            shape = self._run(_UNRELATED[0]).shape
            self.embeds, self.dimensions = len(shape) == 3, int(shape[-1])
        except Exception as error:  # both libraries raise plain `Exception`s
            raise StoreError(
                "no_model", f"Cannot load {files.graph}. Delete it and run `onrecord model fetch`."
            ) from error

    def embed(self, text: str) -> Vector:
        """Return the mean of the text's token vectors, scaled to unit length."""
        total: Vector = self._run(text)[0].sum(axis=0)
        return total / math.sqrt(total @ total)

    def embed_many(
        self, texts: Sequence[str], map_over: Callable[..., Iterable[Any]] = map
    ) -> NDArray[np.float32]:
        """Return a row for each text, with its vector at any scale.

        Texts with the same number of tokens run together, so that no work goes into padding. A
        quantised model's result depends slightly on the rest of its batch.

        Args:
            map_over: Runs the batches, as `map` or an executor's `map` does.
        """
        encoded = self._tokenizer.encode_batch_fast([text[:_MOST_CHARACTERS] for text in texts])
        by_length: dict[int, list[int]] = {}
        for row, each in enumerate(encoded):
            by_length.setdefault(len(each), []).append(row)
        batches: list[list[int]] = []
        for length, rows in sorted(by_length.items(), reverse=True):
            size = max(_BATCH_TOKENS // length, 1) if self._takes_batches else 1
            batches += (rows[start : start + size] for start in range(0, len(rows), size))
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        results = map_over(lambda rows: self._feed([encoded[n] for n in rows]).sum(axis=1), batches)
        for rows, result in zip(batches, results, strict=True):
            vectors[rows] = result
        return vectors

    def relevance(self, query: str, text: str) -> float:
        """Return a cross-encoder's logit for how well a text answers a query."""
        return float(self._run(query, text).flat[-1])

    def unfamiliar(self, text: str) -> float:
        """Return the share of the words in `text` that the vocabulary has only in pieces."""
        words = _WORD.findall(text[:_MOST_CHARACTERS])
        pieces = (self._tokenizer.encode(word, add_special_tokens=False).ids for word in words)
        return sum(len(ids) > 1 for ids in pieces) / max(len(words), 1)

    @cached_property
    def unrelated(self) -> float:
        """The cosine of texts with nothing in common: near 0 for some models, 0.8 for others."""
        pairs = combinations(map(self.embed, _UNRELATED), 2)
        # The median of the six. `np.median` would import all of `numpy.ma`.
        return float(np.sort([one @ other for one, other in pairs])[2:4].mean())

    def _run(self, text: str, paired: str | None = None) -> NDArray[Any]:
        encoded = self._tokenizer.encode(
            text[:_MOST_CHARACTERS], paired and paired[:_MOST_CHARACTERS]
        )
        return self._feed([encoded])

    def _feed(self, batch: Sequence[Any]) -> NDArray[Any]:
        """Run the model on encoded texts of one length."""
        feed = {
            name: np.array([getattr(each, _INPUTS[name]) for each in batch], np.int64)
            for name in self._inputs
        }
        result: NDArray[Any] = self._session.run(None, feed)[0]
        return result


def usable_cores() -> int:
    """Return how many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def loaded(files: ModelFiles) -> OnnxModel:
    """Return the model for these files, loading it on first use.

    A server's threads all ask at its start, and the memory of a second copy would not come back.
    """
    with _LOADING:
        return _kept(files)


_kept = lru_cache(maxsize=3)(OnnxModel)


def fault(files: ModelFiles, *, embeds: bool) -> str | None:
    """Return why the files are unusable, or None if they are usable.

    Args:
        embeds: Whether an embedding model is wanted, rather than a reranker.
    """
    try:
        if loaded(files).embeds == embeds:
            return None
    except StoreError as error:
        return error.message
    wanted = "an embedding model" if embeds else "a reranker"
    return f"{files.graph} is not {wanted}. Choose another."
