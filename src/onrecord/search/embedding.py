"""Turns a text into a vector with a local ONNX model."""

from functools import lru_cache

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from onrecord.model.errors import StoreError
from onrecord.search.models import ModelFiles

_MOST_TOKENS = 256
_MOST_CHARACTERS = 4_000


class Embedder:
    def __init__(self, files: ModelFiles) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise keep a core busy between queries.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(files.tokenizer)
            self._session = onnxruntime.InferenceSession(
                files.graph, options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # both libraries raise plain `Exception`s
            raise StoreError(
                "no_model", f"Cannot load {files.graph}. Delete it and run `onrecord model fetch`."
            ) from error
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, text: str) -> bytes:
        """The mean of the tokens' vectors, as signed bytes.

        One text at a time: a quantised model's result would depend on the rest of a batch.
        """
        ids = np.array([self._tokenizer.encode(text[:_MOST_CHARACTERS]).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: given.get(name, np.zeros_like(ids)) for name in self._inputs}
        vector = self._session.run(None, feed)[0][0].mean(axis=0)
        return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


@lru_cache(maxsize=2)
def embedder_for(files: ModelFiles) -> Embedder:
    return Embedder(files)
