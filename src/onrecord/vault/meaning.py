"""The models that a vault's settings choose."""

from contextlib import suppress

from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.model.queries import Selection
from onrecord.model.vocabulary import Status
from onrecord.search import models
from onrecord.search.models import ModelFiles
from onrecord.vault.checking import ABSENT
from onrecord.vault.context import Context
from onrecord.vault.settings import read_settings

WITH_TEXT = Selection(statuses=tuple(status for status in Status if status not in ABSENT))


def installed_model(folder: str) -> str | None:
    """The embedding model's name, if its files are there."""
    with suppress(OnrecordError):
        model, _ = _names(folder)
        return model if models.locate(model) else None
    return None


def chosen_models(
    folder: str, *, rerank: bool = False
) -> tuple[ModelFiles | None, ModelFiles | None]:
    """The embedding model if it is there, and the reranker if it is asked for."""
    try:
        model, reranker = _names(folder)
    except InputError:
        if rerank:
            raise
        # A mistake in the settings stops writes, but words are still found.
        return None, None
    reranking = models.locate(reranker) if rerank else None
    if rerank and not reranking:
        raise StoreError("no_model", f"Reranking needs {reranker}. Run `onrecord model fetch`.")
    return models.locate(model), reranking


def unembedded(context: Context, principal: str) -> int:
    """How many records the installed model has yet to index."""
    if not (model := chosen_models(context.folder)[0]):
        return 0
    with context.store.reading(principal) as reader:
        return max(reader.count(WITH_TEXT) - reader.vector_count(model.version), 0)


def fetch_models(folder: str) -> None:
    from onrecord.search.fetching import fetch

    for name in _names(folder):
        fetch(name)


def _names(folder: str) -> tuple[str, str]:
    settings = read_settings(folder)
    return settings.model or models.DEFAULT_MODEL, settings.reranker or models.DEFAULT_RERANKER
