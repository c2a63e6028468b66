"""Embeds many records at once, in batches of one length and on several cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from onrecord.search.inference import OnnxModel, loaded
from onrecord.search.model_files import ModelFiles
from onrecord.search.passages import passages_of
from onrecord.search.vectors import quantised

Embedder = Callable[[Sequence[str]], list[bytes]]

_MOST_NUMBERS = 16_000  # for one record: pgvector's limit


@contextmanager
def embedder(files: ModelFiles, cores: int) -> Iterator[Embedder]:
    """Yield a function that returns each text's vectors, in the form in which a store keeps them.

    Args:
        cores: How many batches to run side by side. With 0, the model that answers queries runs
            them in turn, which saves loading another for a few texts.
    """
    if not cores:
        yield partial(_embed, loaded(files), map)
        return
    # A batch on each core is faster than every core on one batch.
    with ThreadPoolExecutor(cores) as pool:
        yield partial(_embed, OnnxModel(files, threads=1), pool.map)


def _embed(
    model: OnnxModel, map_over: Callable[..., Iterable[Any]], texts: Sequence[str]
) -> list[bytes]:
    most = _MOST_NUMBERS // model.dimensions - 1
    parts = [[text, *passages_of(text, most)] for text in texts]
    joined = quantised(model.embed_many([part for each in parts for part in each], map_over))
    ends = accumulate((len(each) * model.dimensions for each in parts), initial=0)
    return [joined[start:end] for start, end in pairwise(ends)]
