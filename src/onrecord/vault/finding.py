"""Finds one query's candidates among any selection of records, and puts them in order."""

from datetime import date

import numpy as np

from onrecord.model import inputs
from onrecord.model.queries import Candidate, Selection
from onrecord.model.value import Value
from onrecord.policy.recall_gate import mark_conflicts
from onrecord.search import scoring
from onrecord.search.inference import loaded
from onrecord.search.matching import Clues
from onrecord.search.models import ModelFiles
from onrecord.search.periods import asks_when, period_in
from onrecord.search.ranking import rank
from onrecord.search.relevance import everyday_words
from onrecord.search.reranking import RERANKED, Reranker
from onrecord.search.terms import Query, without_terms
from onrecord.search.variety import Likeness
from onrecord.store.interface import Reader
from onrecord.vault.indexing import Index

# Ranked beyond the page, so that a correction just below it is still seen and moved up.
_LOOK_AHEAD = 5
# How much further to look, in turn, while look-alikes fill the page.
_WIDENINGS = (0, 40, 400)
# A name that opens this many records would drown the rest of a query's meaning.
_REGULAR_SPEAKER = 20


class Found(Value):
    ranked: list[Candidate]
    total: int  # how many records match, these included


class Finder:
    def __init__(
        self, reader: Reader, index: Index, query: Query, today: date, reranker: ModelFiles | None
    ) -> None:
        self._reader, self._index, self._query = reader, index, query
        self._reranker = None
        if reranker and reranker.reads(query.text):
            self._reranker = Reranker(loaded(reranker), inputs.storable(query.text))
        self._clues = self._read_clues(today)
        self._found: dict[tuple[Selection, int], Found] = {}

    def best(self, selection: Selection, count: int) -> Found:
        """The first `count` as they score, and a few more."""
        if (selection, count) not in self._found:
            self._found[selection, count] = self._find(selection, count + _LOOK_AHEAD)
        return self._found[selection, count]

    def arranged(self, selection: Selection, count: int) -> Found:
        """The first `count` as they are shown, and a few more: reranked, and with variety."""
        least = max(count, RERANKED - _LOOK_AHEAD) if self._reranker else count
        for widening in _WIDENINGS:
            found = self.best(selection, least + widening)
            likeness = self._likeness(found.ranked)
            distinct = likeness.without_repeats(found.ranked)
            ranked = self._reranker.reorder(distinct) if self._reranker else distinct
            ranked = self._with_conflicts(ranked, count + _LOOK_AHEAD)
            ranked = likeness.spread(ranked, self._query.terms)
            # Nothing further down could score more than the last that was fetched.
            full = len(ranked) >= count and ranked[count - 1].score >= distinct[-1].score
            if full or found.total <= least + widening + _LOOK_AHEAD:
                break
        return Found(ranked=ranked, total=found.total - len(found.ranked) + len(distinct))

    def same(self, one: Selection, narrower: Selection) -> bool:
        """Whether two selections come to the same records."""
        with self._index.lock:
            masks = (self._index.select(each) for each in (one, narrower))
            return len({np.count_nonzero(mask) for mask in masks}) == 1

    def _read_clues(self, today: date) -> Clues:
        query, index = self._query, self._index
        postings = [self._reader.postings(term) for term in query.terms]
        with index.lock:
            speakers = [index.roster.speaker(code) for code in self._reader.codes(query.terms)]
            clues = Clues(
                postings=[index.roster.places(serials) for serials in postings],
                telling=[term not in everyday_words() for term in query.terms],
                speakers=[lead for lead, turns in speakers if turns],
                period=period_in(query.text, today),
                asks_when=asks_when(query.text),
            )
        if not (
            index.model and query.terms and index.roster.size and index.model.reads(query.text)
        ):
            return clues
        pairs = zip(query.terms, speakers, strict=True)
        regulars = {term for term, (_, turns) in pairs if turns >= _REGULAR_SPEAKER}
        model, text = loaded(index.model), without_terms(query, regulars)
        return clues.replace(vector=model.embed(inputs.storable(text)), unrelated=model.unrelated)

    def _find(self, selection: Selection, count: int) -> Found:
        index = self._index
        with index.lock:
            among = index.select(selection)
            matches, total = scoring.rank(index.roster, index.vectors, self._clues, among, count)
        candidates = self._reader.candidates(matches, selection)
        asked = frozenset(self._query.terms)
        scored = [
            candidate.replace(
                score=matches[candidate.serial].score + scoring.named(candidate.subject, asked),
                close=matches[candidate.serial].close,
            )
            for candidate in candidates
        ]
        return Found(ranked=rank(scored, self._query), total=total - len(matches) + len(scored))

    def _likeness(self, candidates: list[Candidate]) -> Likeness:
        with self._index.lock:
            units = self._index.units([candidate.serial for candidate in candidates])
        return Likeness(candidates, units, self._clues.unrelated)

    def _with_conflicts(self, ranked: list[Candidate], compared: int) -> list[Candidate]:
        """Records that disagree change places, and each takes the score of its new place."""
        pairs = zip(mark_conflicts(ranked[:compared], self._query.text), ranked, strict=False)
        marked = [new if new is old else new.replace(score=old.score) for new, old in pairs]
        return marked + ranked[compared:]
