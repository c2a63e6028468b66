"""Measures how alike two texts are in meaning, if the vault has an embedding model."""

from collections.abc import Callable
from functools import cache

from onrecord.vault.context import Context
from onrecord.vault.index.model_choice import chosen_models

_UNRELATED = 0.1


def likeness(context: Context) -> Callable[[str, str], float] | None:
    """Return a function that scores how alike two texts are, or None if there is no model.

    The score is a cosine, rescaled for models that rate even unrelated texts above `_UNRELATED`. It
    is 0 if the model cannot read one of the texts.
    """
    files, _ = chosen_models(context.folder)
    if files is None:
        return None
    from onrecord.search.inference import loaded

    model = loaded(files)
    embed, floor = cache(model.embed), max(model.unrelated - _UNRELATED, 0)

    def between(one: str, other: str) -> float:
        if not (files.reads(one) and files.reads(other)):
            return 0
        return (float(embed(one) @ embed(other)) - floor) / (1 - floor)

    return between
