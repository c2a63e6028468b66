"""Where an embedding model's files are. Only `fetch` uses the network."""

import os
from contextlib import suppress

from onrecord.model.errors import StoreError
from onrecord.model.value import Value

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class ModelFiles(Value):
    graph: str
    tokenizer: str
    version: str  # differs whenever the vectors might


def locate(model: str) -> ModelFiles | None:
    """`model` is an absolute folder, or a name on the Hugging Face hub."""
    folder = model if os.path.isabs(model) else _snapshot(model)
    if folder is None or not os.path.isfile(tokenizer := os.path.join(folder, _TOKENIZER)):
        return None
    for name in _GRAPHS:
        if os.path.isfile(graph := os.path.join(folder, name)):
            version = f"{os.path.basename(folder)}/{name}/{os.path.getsize(graph)}"
            return ModelFiles(graph=graph, tokenizer=tokenizer, version=version)
    return None


def fetch(model: str) -> None:
    """Download into the Hugging Face cache, with its progress bars."""
    if os.path.isabs(model):
        raise StoreError("no_model", f"{model} needs {_TOKENIZER} and model.onnx. Put them there.")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(model, _TOKENIZER)
        for name in _GRAPHS:
            with suppress(errors.RemoteEntryNotFoundError):
                hf_hub_download(model, name)
                return
    except (OSError, ValueError) as error:
        raise StoreError(
            "no_model",
            f"Cannot download {model} ({type(error).__name__}). Check its name and the network.",
        ) from error
    raise StoreError("no_model", f"{model} has no ONNX file. Choose a model that has one.")


def _snapshot(name: str) -> str | None:
    """The cache's documented layout, read directly: importing its library takes 100 ms."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    home = os.environ.get("HF_HOME") or os.path.join(caches, "huggingface")
    hub = os.environ.get("HF_HUB_CACHE") or os.path.join(home, "hub")
    repository = os.path.join(os.path.expanduser(hub), f"models--{name.replace('/', '--')}")
    with (
        suppress(OSError, ValueError),
        open(os.path.join(repository, "refs", "main"), encoding="ascii") as ref,
    ):
        return os.path.join(repository, "snapshots", ref.read().strip())
    return None
