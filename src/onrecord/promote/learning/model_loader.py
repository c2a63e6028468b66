"""Loads a Hugging Face causal model, and checks that it supports packed sequences."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from onrecord.model.display import gist
from onrecord.model.errors import InputError, StoreError
from onrecord.promote.learning.causal_model import CausalModel, without_gradients
from onrecord.search.model_files import folder_of

_UNLOADABLE = (OSError, ValueError, ImportError, RuntimeError, SafetensorError)
_PROBES = ("The quick brown fox jumps over the dog.", "The quick answer is that nobody knows.")
_TOLERANCE = 0.02


def load_model(name: str, *, download: bool) -> CausalModel:
    """Load a model from a folder or by hub name. With `download`, fetch missing files.

    Raises:
        StoreError: The model cannot be loaded.
        InputError: Its architecture does not support packed sequences.
    """
    try:
        if download:
            with suppress(OSError), _quietly():
                return _checked(name, *_load(name, local=True))
            return _checked(name, *_load(name, local=False))
        with _quietly():
            return _checked(name, *_load(name, local=True))
    except _UNLOADABLE as error:
        raise StoreError(
            "no_model",
            f"Cannot load {name}. Check its name and the network, and that it is a causal "
            f"language model with safetensors weights. ({gist(str(error), 160)})",
        ) from error


def _load(name: str, *, local: bool) -> tuple[Any, Any]:
    """Load the network and tokenizer, never using pickled weights or a model's own code."""
    if local and not os.path.isdir(name):
        # Given a name, transformers asks the hub about adapters in spite of `local_files_only`.
        if not os.path.isdir(cached := folder_of(name) or ""):
            raise FileNotFoundError("It has not been downloaded.")
        name = cached
    options = {"local_files_only": local, "trust_remote_code": False}
    network = AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float32, use_safetensors=True, **options
    )
    return network, AutoTokenizer.from_pretrained(name, **options)


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the progress bars of transformers within the `with` block."""
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if bars:
            logging.enable_progress_bar()


def _checked(name: str, network: Any, tokenizer: Any) -> CausalModel:
    """Wrap a network as a `CausalModel`, or raise `InputError` if it is unsuitable."""
    with suppress(TypeError, ValueError, AttributeError, IndexError, RuntimeError):
        if _reads_packed_rows(model := CausalModel(network, tokenizer)):
            return model
    raise InputError(
        "unsuitable_model",
        f"{name} is not a causal model with ordinary attention and positions. Choose another.",
    )


@without_gradients
def _reads_packed_rows(model: CausalModel) -> bool:
    """Return whether a sequence gets the same predictions in a packed row as on its own.

    Recurrent layers, for example, would let the sequences of a row leak into each other.
    """
    other, tokens = map(model.chat.prose, _PROBES)
    alone = model.network(input_ids=torch.tensor([tokens[:-1]])).logits[0].log_softmax(-1)
    model.prefix = model.keys_and_values(tokens[:1])
    packed = model.predictions([(each[1:2], each[2:]) for each in (other, tokens)])
    model.prefix = ()
    return bool(torch.allclose(packed[len(other) - 2 :], alone[1:], atol=_TOLERANCE))
