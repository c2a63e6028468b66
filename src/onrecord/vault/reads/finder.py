"""Finds one query's candidates among any selection of records, and puts them in order."""

from datetime import date

import numpy as np

from onrecord.model import inputs, limits
from onrecord.model.queries import Candidate, Selection
from onrecord.model.value import Value
from onrecord.policy.recall_gate import mark_conflicts
from onrecord.search import ranking
from onrecord.search.inference import loaded
from onrecord.search.model_files import ModelFiles
from onrecord.search.query_features import read_query_features
from onrecord.search.reranker import RERANKED, Reranker
from onrecord.search.terms import Query
from onrecord.search.variety import Likeness
from onrecord.search.word_ranking import rank
from onrecord.store.interface import Reader
from onrecord.vault.index.cache import Index

# Ranked beyond the page, so that a correction just below it is still seen and moved up.
_LOOK_AHEAD = 5
# How much further to look, in turn, while look-alikes fill the page.
_WIDENINGS = (0, 40, 400)


class Found(Value):
    """The top candidates in order, with the total number of matches."""

    ranked: list[Candidate]
    total: int  # how many records match, these included


class Finder:
    """A ranker for one query, which can be run on several selections of records."""

    def __init__(
        self, reader: Reader, index: Index, query: Query, today: date, reranker: ModelFiles | None
    ) -> None:
        self._reader, self._index, self._query = reader, index, query
        self._reranker = None
        if reranker and reranker.reads(query.text):
            self._reranker = Reranker(loaded(reranker), inputs.storable(query.text))
        model = loaded(index.model) if index.model and index.model.reads(query.text) else None
        postings = [index.columns.places(reader.postings(term)) for term in query.terms]
        codes = reader.codes(query.terms)
        self._features = read_query_features(query, postings, codes, index.columns, model, today)
        self._found: dict[tuple[Selection, int], Found] = {}

    def best(self, selection: Selection, count: int) -> Found:
        """Return the top `count` candidates by score, and a few more."""
        if (selection, count) not in self._found:
            self._found[selection, count] = self._find(selection, count + _LOOK_AHEAD)
        return self._found[selection, count]

    def in_display_order(self, selection: Selection, count: int) -> Found:
        """Return the top `count` candidates, and a few more, in the order to show them.

        Repeats are dropped, and the rest are reranked, checked for conflicts and spread for
        variety.
        """
        least = max(count, RERANKED - _LOOK_AHEAD) if self._reranker else count
        for widening in _WIDENINGS:
            found = self.best(selection, least + widening)
            likeness = self._likeness(found.ranked)
            distinct = likeness.without_repeats(found.ranked)
            ranked = self._reranked(distinct, selection)
            ranked = self._with_conflicts(ranked, min(count, limits.HITS) + _LOOK_AHEAD)
            ranked = likeness.spread(ranked, self._query.terms)
            # Nothing further down could score more than the last that was fetched.
            full = len(ranked) >= count and ranked[count - 1].score >= distinct[-1].score
            if full or found.total <= least + widening + _LOOK_AHEAD:
                break
        return Found(ranked=ranked, total=found.total - len(found.ranked) + len(distinct))

    def same(self, one: Selection, narrower: Selection) -> bool:
        """Return whether a selection and a narrower one cover the same records."""
        masks = (self._index.select(each) for each in (one, narrower))
        return len({np.count_nonzero(mask) for mask in masks}) == 1

    def _find(self, selection: Selection, count: int) -> Found:
        index = self._index
        among = index.select(selection)
        matches, total = ranking.rank(index.columns, index.vectors, self._features, among, count)
        candidates = self._reader.candidates(matches, selection)
        asked = frozenset(self._query.terms)
        scored = [
            candidate.replace(
                score=matches[candidate.serial].score + ranking.named(candidate.subject, asked),
                close=matches[candidate.serial].close,
            )
            for candidate in candidates
        ]
        return Found(ranked=rank(scored, self._query), total=total - len(matches) + len(scored))

    def _reranked(self, ranked: list[Candidate], selection: Selection) -> list[Candidate]:
        if not self._reranker:
            return ranked
        serials = [candidate.serial for candidate in ranked[:RERANKED]]
        asking = self._index.columns.asking_before(serials, self._index.select(selection))
        texts = dict(self._reader.texts(asking.values()))
        return self._reranker.reorder(ranked, {s: texts.get(b, "") for s, b in asking.items()})

    def _likeness(self, candidates: list[Candidate]) -> Likeness:
        units = self._index.units([candidate.serial for candidate in candidates])
        return Likeness(candidates, units, self._features.unrelated)

    def _with_conflicts(self, ranked: list[Candidate], compared: int) -> list[Candidate]:
        """Flag and reorder conflicting candidates among the first `compared`.

        Each candidate that moves takes the score of its new place.
        """
        pairs = zip(mark_conflicts(ranked[:compared], self._query.text), ranked, strict=False)
        marked = [new if new is old else new.replace(score=old.score) for new, old in pairs]
        return marked + ranked[compared:]
