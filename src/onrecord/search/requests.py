"""What is asked of a search index and what it gives, wherever that index is."""

from datetime import date
from typing import Protocol

from onrecord.model.queries import Candidate, Selection
from onrecord.model.value import Value
from onrecord.search.terms import Query


class Search(Value):
    """A query, and how to search for it."""

    query: Query
    today: date
    rerank: bool = False
    with_weak: bool = False  # if few records match, add some that plausibly might


class Found(Value):
    """The top candidates in order, with the total number of matches."""

    ranked: list[Candidate]
    total: int  # how many records match, these included


class SearchUnavailableError(Exception):
    """No other process answers a search, so this one must use an index of its own."""


class Finds(Protocol):
    """A ranker for one search, which can be run on several selections of records."""

    def best(self, selection: Selection, count: int) -> Found:
        """Return the top `count` candidates by score, and a few more."""

    def in_display_order(self, selection: Selection, count: int) -> Found:
        """Return the top `count` candidates, and a few more, in the order to show them.

        Repeats are dropped, and the rest are reranked, checked for conflicts and spread for
        variety.
        """

    def same(self, one: Selection, narrower: Selection) -> bool:
        """Return whether a selection and a narrower one cover the same records."""

    def similarity(self, text: str) -> float:
        """Return how like the query a text is in meaning, from 0 to 1. It is 0 without a model."""
