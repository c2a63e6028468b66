"""Finds, checks and downloads the models that a vault's settings name."""

from contextlib import suppress
from functools import lru_cache

from onrecord.ledger.verified_records import ABSENT
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.model.queries import Selection
from onrecord.model.vocabulary import Status
from onrecord.search import model_files
from onrecord.search.model_files import ModelFiles
from onrecord.store.flags import FlagFiles
from onrecord.vault.settings import read_settings

WITH_TEXT = Selection(statuses=tuple(status for status in Status if status not in ABSENT))


def runtime_fault() -> str | None:
    """Return why this installation can run no model at all, or None if it can."""
    from importlib.util import find_spec

    if find_spec("onnxruntime"):
        return None
    return (
        "Recall by meaning needs onnxruntime, which is not installed. Use Python 3.13, or run "
        "`pip install onnxruntime` if it has a build for this one."
    )


def _usable_files(name: str) -> ModelFiles | None:
    """Return a model's files, or None if it is missing or nothing here could run it."""
    return files if (files := model_files.locate(name)) and not runtime_fault() else None


def installed_model(folder: str) -> str | None:
    """Return the embedding model's name if it is installed and works, or else None."""
    with suppress(OnrecordError):
        return model_names(folder)[0] if chosen_models(folder)[0] else None
    return None


def available_model(folder: str) -> str | None:
    """Do as `installed_model` does, without loading it: it works unless its last load failed."""
    with suppress(OnrecordError):
        name = model_names(folder)[0]
        if (files := _usable_files(name)) and not _failures(folder).has(digest_of(files.version)):
            return name
    return None


def is_model_present(folder: str) -> bool:
    """Return whether the embedding model's files are there, without loading them."""
    with suppress(OnrecordError):
        return _usable_files(model_names(folder)[0]) is not None
    return False


def chosen_models(
    folder: str, *, rerank: bool = False
) -> tuple[ModelFiles | None, ModelFiles | None]:
    """Return the embedding model if it works, and the reranker if `rerank` is set.

    A faulty model or settings file gives None, so that search by words still works. `model fetch`
    reports the cause.

    Raises:
        InputError: If `rerank` is set and the settings are invalid.
        StoreError: If `rerank` is set and the reranker is missing or does not work.
    """
    try:
        model, reranker = model_names(folder)
    except InputError:
        if rerank:
            raise
        return None, None
    reranking = _required(folder, reranker, embeds=False) if rerank else None
    with suppress(StoreError):
        return _required(folder, model, embeds=True), reranking
    return None, reranking


def _required(folder: str, name: str, *, embeds: bool) -> ModelFiles:
    """Return a model's files, or raise `StoreError` if it is missing or does not work."""
    if not (files := _usable_files(name)):
        absent = f"{name} is not installed. Run `onrecord model fetch`."
        raise StoreError("no_model", runtime_fault() or absent)
    if message := _noted_fault(folder, files, embeds):
        raise StoreError("no_model", message)
    return files


@lru_cache(maxsize=8)
def _noted_fault(folder: str, files: ModelFiles, embeds: bool) -> str | None:
    """Return why a model is unusable, if it is, and note the outcome for `available_model`."""
    from onrecord.search.inference import fault

    message, name = fault(files, embeds=embeds), digest_of(files.version)
    with suppress(StoreError):
        if embeds and message:
            _failures(folder).put(name)
        elif embeds:
            _failures(folder).drop(name)
    return message


def _failures(folder: str) -> FlagFiles:
    return FlagFiles(folder, "failed-models")


def fetch_models(folder: str) -> None:
    """Download the embedding model and the reranker, and check that both work."""
    from onrecord.search.model_download import fetch

    if message := runtime_fault():
        raise StoreError("no_model", message)
    for name, embeds in zip(model_names(folder), (True, False), strict=True):
        fetch(name)
        _required(folder, name, embeds=embeds)


def model_names(folder: str) -> tuple[str, str]:
    """Return the names of the embedding model and the reranker, from settings or defaults."""
    settings = read_settings(folder)
    return (
        settings.model or model_files.DEFAULT_MODEL,
        settings.reranker or model_files.DEFAULT_RERANKER,
    )
