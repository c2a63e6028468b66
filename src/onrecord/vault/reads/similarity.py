"""How alike two texts are in meaning, where the vault has a model for that."""

from collections.abc import Callable
from functools import cache

from onrecord.vault.context import Context
from onrecord.vault.index.model_choice import chosen_models

_UNRELATED = 0.1


def likeness(context: Context) -> Callable[[str, str], float] | None:
    """A cosine, scaled for models that find even unrelated texts more alike than `_UNRELATED`."""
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
