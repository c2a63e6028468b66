"""Runs the local ONNX models: one that embeds a text, and one that scores a query with a text."""

import math
import os
import re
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
_WORD = re.compile(r"[^\W\d_]+")
_UNRELATED = ("tax return", "The kettle is broken.", "violin lesson", "Rain fell on the pass.")


class OnnxModel:
    """A loaded embedding model or cross-encoder.

    It runs one text at a time, since a quantised model's result would depend on the rest of a
    batch.
    """

    def __init__(self, files: ModelFiles) -> None:
        # Imported late: these take longer to load than a recall by words takes.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # importing it would otherwise start that
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Texts are short, so more threads would mostly wait for each other.
        options.intra_op_num_threads = min(os.cpu_count() or 1, 2)
        # An idle thread would otherwise keep a core busy between queries.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._tokenizer = Tokenizer.from_file(files.tokenizer)
            self._session = onnxruntime.InferenceSession(
                files.graph, options, ["CPUExecutionProvider"]
            )
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._tokenizer.enable_truncation(_MOST_TOKENS)
            self._tokenizer.no_padding()
            self.embeds = self._run(_UNRELATED[0]).ndim == 3
        except Exception as error:  # both libraries raise plain `Exception`s
            raise StoreError(
                "no_model", f"Cannot load {files.graph}. Delete it and run `onrecord model fetch`."
            ) from error

    def embed(self, text: str) -> Vector:
        """Return the mean of the text's token vectors, scaled to unit length."""
        total: Vector = self._run(text)[0].sum(axis=0)
        return total / math.sqrt(total @ total)

    def relevance(self, query: str, text: str) -> float:
        """Return a cross-encoder's logit for how well a text answers a query."""
        return float(self._run(query, text).flat[-1])

    def unfamiliar(self, text: str) -> float:
        """Return the share of the words in `text` that the vocabulary has only in pieces."""
        words = _WORD.findall(text[:_MOST_CHARACTERS])
        pieces = (self._tokenizer.encode(word, add_special_tokens=False).ids for word in words)
        return sum(len(ids) > 1 for ids in pieces) / max(len(words), 1)

    @cached_property
    def dimensions(self) -> int:
        """The length of the model's vectors."""
        return len(self.embed(_UNRELATED[0]))

    @cached_property
    def unrelated(self) -> float:
        """The cosine of texts with nothing in common: near 0 for some models, 0.8 for others."""
        pairs = combinations(map(self.embed, _UNRELATED), 2)
        return float(np.median([one @ other for one, other in pairs]))

    def _run(self, text: str, paired: str | None = None) -> NDArray[Any]:
        encoded = self._tokenizer.encode(
            text[:_MOST_CHARACTERS], paired and paired[:_MOST_CHARACTERS]
        )
        given = {
            "input_ids": encoded.ids,
            "token_type_ids": encoded.type_ids,
            "attention_mask": encoded.attention_mask,
        }
        feed = {name: np.array([given[name]], np.int64) for name in self._inputs}
        result: NDArray[Any] = self._session.run(None, feed)[0]
        return result


@lru_cache(maxsize=3)
def loaded(files: ModelFiles) -> OnnxModel:
    """Return the model for these files, loading it on first use."""
    return OnnxModel(files)


@lru_cache(maxsize=8)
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
