"""Runs a search with this process's own index, or with that of another process.

An index and its model take over 100 MB, so the MCP servers of one vault share one. What it finds
is only a suggestion in either case.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from onrecord.search.requests import Finds, Search, SearchUnavailableError
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.index.model_choice import chosen_models

_Result = TypeVar("_Result")


def run_search(
    context: Context, principal: str, search: Search, use: Callable[[Reader, Finds], _Result]
) -> _Result:
    """Return what `use` gives for a reader and a finder for this search. It may be called twice."""
    if context.shared_index:
        with suppress(SearchUnavailableError), context.store.reading(principal) as reader:
            return use(reader, context.shared_index.finder(reader, search))
    return run_own_search(context, principal, search, use)


def run_own_search(
    context: Context, principal: str, search: Search, use: Callable[[Reader, Finds], _Result]
) -> _Result:
    """Do as `run_search` does, with this process's own index."""
    # Imported late: ranking needs numpy, which is too slow for hooks that import this module.
    from onrecord.vault.reads.finder import Finder

    model, reranker = chosen_models(context.folder, rerank=search.rerank)
    with context.indexes.reading(principal, model) as (reader, index):
        return use(reader, Finder(reader, index, search, reranker))
