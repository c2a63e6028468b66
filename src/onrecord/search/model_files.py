"""Locates a model's files on disk. Nothing here uses the network."""

import os
from contextlib import suppress
from functools import lru_cache

from onrecord.model.canonical import sha256
from onrecord.model.value import Value

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

TOKENIZER = "tokenizer.json"
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
WEIGHTS = "model.safetensors"
CONFIG = "config.json"

_ENGLISH = (DEFAULT_MODEL, DEFAULT_RERANKER)
_SAMPLES = 32


class ModelFiles(Value):
    """The paths of a model's ONNX graph and tokenizer, and its version."""

    graph: str
    tokenizer: str
    version: str  # differs whenever the vectors might
    latin_only: bool

    def reads(self, text: str) -> bool:
        """Return whether the model can handle the script that a text is mostly in.

        To an English model, all texts in another script look alike.
        """
        if text.isascii() or not self.latin_only:
            return True
        letters = [letter for letter in text if letter.isalpha()]
        return 2 * sum(letter < "ɐ" for letter in letters) > len(letters)


def locate(model: str) -> ModelFiles | None:
    """Return a model's files, or None if it is not ready for use.

    Args:
        model: An absolute folder, or a name on the Hugging Face hub.
    """
    folder = folder_of(model)
    if folder is None or not os.path.isfile(tokenizer := os.path.join(folder, TOKENIZER)):
        return None
    published = (os.path.join(folder, name) for name in GRAPHS)
    graph = next(filter(os.path.isfile, published), None) or converted_graph(folder)
    if not graph or not (identity := _identity(graph)):
        return None
    version = f"{os.path.basename(folder)}/{identity}"
    return ModelFiles(
        graph=graph, tokenizer=tokenizer, version=version, latin_only=model in _ENGLISH
    )


def folder_of(model: str) -> str | None:
    """Return a model's folder, or None if it is a hub name that is not in the cache.

    The cache's documented layout is read directly, since importing its library takes 100 ms.
    """
    if os.path.isabs(model):
        return os.path.normpath(model)
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    hub = _expanded(named) if named else os.path.join(_home(), "hub")
    repository = os.path.join(hub, f"models--{model.replace('/', '--')}")
    with (
        suppress(OSError, ValueError),
        open(os.path.join(repository, "refs", "main"), "rb", buffering=0) as ref,
    ):
        return os.path.join(repository, "snapshots", ref.read().decode().strip())
    return None


def converted_graph(folder: str) -> str | None:
    """Return the path for the graph built from a folder's safetensors, or None if it has none."""
    identity = _identity(os.path.join(folder, WEIGHTS))
    return identity and os.path.join(_home(), "assets", "onrecord", f"{identity}.onnx")


def _identity(path: str) -> str | None:
    """Return a fingerprint of a file from samples all over it, or None if it is unreadable.

    Its modification time would differ in a copy, and a full hash is slow.
    """
    with suppress(OSError):
        status = os.stat(path)
        return _sampled(path, status.st_size, status.st_mtime_ns)
    return None


@lru_cache(maxsize=8)
def _sampled(path: str, size: int, _changed: int) -> str:
    """Hash a file's size and evenly spaced samples. `_changed` is only part of the cache key."""
    samples = []
    with open(path, "rb", buffering=0) as file:
        for part in range(_SAMPLES):
            file.seek(size * part // _SAMPLES)
            samples.append(file.read(256).hex())
    return sha256(f"{size} {' '.join(samples)}")[:16]


def _home() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return _expanded(os.environ.get("HF_HOME") or os.path.join(caches, "huggingface"))


def _expanded(path: str) -> str:
    return os.path.expandvars(os.path.expanduser(path))
