"""Makes a model ready for use. It is the only code that downloads one."""

import json
import os
from contextlib import suppress
from pathlib import Path

from onrecord.files.atomic import atomic_write
from onrecord.model.errors import StoreError
from onrecord.search import model_files


def fetch(model: str) -> None:
    """Download a model if it is missing, and convert it to ONNX if it has no graph.

    Args:
        model: An absolute folder, or a name on the Hugging Face hub.
    """
    if not os.path.isabs(model) and not model_files.locate(model):
        _download(model)
    if not model_files.locate(model):
        _convert(model)


def _download(model: str) -> None:
    """Download a model's files into the Hugging Face cache, showing progress bars."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(model, model_files.TOKENIZER)
        # The reranker's published graph is not quantised, and so is slower than ours.
        for name in () if model == model_files.DEFAULT_RERANKER else model_files.GRAPHS:
            # Mirrors refuse a missing file in various ways.
            with suppress(errors.EntryNotFoundError):
                hf_hub_download(model, name)
                return
        hf_hub_download(model, model_files.CONFIG)
        hf_hub_download(model, model_files.WEIGHTS)
    # Its transports raise errors with no common base, and differ between its releases.
    except Exception as error:
        raise StoreError(
            "no_model",
            f"Cannot download {model} ({type(error).__name__}). Check its name and the network.",
        ) from error


def _convert(model: str) -> None:
    """Build an ONNX graph from a model's safetensors, and save it in the cache."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from onrecord.search.conversion import convert, is_convertible

    folder = Path(model_files.folder_of(model) or model)
    target = model_files.converted_graph(str(folder))
    try:
        config = json.loads((folder / model_files.CONFIG).read_bytes())
        if not (target and is_convertible(config) and (folder / model_files.TOKENIZER).is_file()):
            raise ValueError(model)
        graph = convert(config, load_file(folder / model_files.WEIGHTS))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise StoreError(
            "no_model",
            f"{model} needs {model_files.TOKENIZER}, and either model.onnx or a BERT model's "
            f"{model_files.CONFIG} and {model_files.WEIGHTS}. Add them, or choose another model.",
        ) from error
    _save(Path(target), graph)


def _save(target: Path, graph: bytes) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        atomic_write(str(target), graph)
    except OSError as error:
        message = f"Cannot write {target}: {error.strerror}. Set HF_HOME to another folder."
        raise StoreError("no_model", message) from error
