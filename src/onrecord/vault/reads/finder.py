"""Finds one query's candidates among any selection of records, and puts them in order."""

from collections.abc import Sequence

import numpy as np

from onrecord.model import inputs, limits
from onrecord.model.queries import Candidate, Selection
from onrecord.model.vocabulary import Trust
from onrecord.policy.recall_gate import mark_conflicts
from onrecord.policy.updates.comparison import updates_first
from onrecord.policy.updates.facts import StatedFact
from onrecord.policy.updates.tallies import tally_updates
from onrecord.search.inference import loaded
from onrecord.search.model_files import ModelFiles
from onrecord.search.query_features import read_query_features
from onrecord.search.ranking import SEEDS, Ranking, named
from onrecord.search.requests import Found, Search
from onrecord.search.reranker import RERANKED, Reranker
from onrecord.search.terms import alternatives
from onrecord.search.variety import Likeness
from onrecord.search.word_ranking import rank
from onrecord.store.interface import Reader
from onrecord.vault.index.cache import Index
from onrecord.vault.reads.name_links import NameLinks
from onrecord.vault.staleness.later_statements import updates_of

# Ranked beyond the page, so that a correction just below it is still seen and moved up.
_LOOK_AHEAD = 5
# How much further to look, in turn, while look-alikes fill the page.
_WIDENINGS = (0, 40, 400)
_READ_FOR_NAMES = 40


class Finder:
    """The implementation of `Finds` with this process's index. `Finds` documents its methods."""

    def __init__(
        self, reader: Reader, index: Index, search: Search, reranker: ModelFiles | None
    ) -> None:
        self._reader, self._index, self._with_weak = reader, index, search.with_weak
        self._query = query = search.query
        self._reranker = None
        if reranker and reranker.reads(query.text):
            self._reranker = Reranker(loaded(reranker), inputs.storable(query.text))
        model = loaded(index.model) if index.model and index.model.reads(query.text) else None
        postings = [index.columns.places(reader.postings(*each)) for each in alternatives(query)]
        self._holders = dict(zip(query.terms, map(len, postings), strict=True))
        self._features = read_query_features(
            query, postings, reader.codes, index.columns, model, search.today
        )
        self._rankings: dict[tuple[Selection, int], Ranking] = {}
        self._found: dict[tuple[Selection, int], Found] = {}

    def best(self, selection: Selection, count: int) -> Found:
        if (selection, count) not in self._found:
            self._found[selection, count] = self._find(selection, count + _LOOK_AHEAD)
        return self._found[selection, count]

    def in_display_order(self, selection: Selection, count: int) -> Found:
        least = max(count, RERANKED - _LOOK_AHEAD) if self._reranker else count
        for widening in _WIDENINGS:
            found = self.best(selection, least + widening)
            likeness = self._likeness(found.ranked)
            distinct = likeness.without_repeats(found.ranked)
            ranked = self._reranked(distinct, selection)
            spread = likeness.spread(ranked, self._query.terms)
            # Nothing further down could score more than the last that was fetched.
            full = len(spread) >= count and spread[count - 1].score >= distinct[-1].score
            if full or found.total <= least + widening + _LOOK_AHEAD:
                break
        marked = self._with_conflicts(ranked, min(count, limits.HITS) + _LOOK_AHEAD)
        ranked = spread if marked == ranked else likeness.spread(marked, self._query.terms)
        updated = self._with_updates(ranked, selection, count)
        added = len(updated) - len(ranked)
        return Found(ranked=updated, total=found.total - len(found.ranked) + len(distinct) + added)

    def same(self, one: Selection, narrower: Selection) -> bool:
        masks = (self._index.select(each) for each in (one, narrower))
        return len({np.count_nonzero(mask) for mask in masks}) == 1

    def similarity(self, text: str) -> float:
        files = self._index.model
        if not (files and files.reads(self._query.text) and files.reads(text)):
            return 0.0
        model = loaded(files)
        cosine = float(model.embed(inputs.storable(self._query.text)) @ model.embed(text))
        return (cosine - model.unrelated) / (1 - model.unrelated)

    def ranking(self, selection: Selection, count: int) -> Ranking:
        """Return the matches in a selection, from which up to `count` can be taken in order."""
        key = selection, max(count, SEEDS)
        if key not in self._rankings:
            self._rankings[key] = self._new_ranking(*key)
        return self._rankings[key]

    def _new_ranking(self, selection: Selection, seeds: int) -> Ranking:
        index = self._index
        among = index.select(selection)
        ranking = Ranking(index.columns, index.vectors, self._features, among, seeds)
        follows = self._with_weak and ranking.is_half_answered
        if follows or self._features.wants_several:
            best, _ = ranking.best(_READ_FOR_NAMES, with_weak=False)
            names = NameLinks(best, self._reader, index.columns, self._query)
            if follows:
                ranking.consider(names.linked(among))
            if self._features.wants_several:
                ranking.favour(names.naming())
        return ranking

    def _find(self, selection: Selection, count: int) -> Found:
        matches, total = self.ranking(selection, count).best(count, with_weak=self._with_weak)
        candidates = self._reader.candidates(matches, selection)
        asked = frozenset(self._query.terms)
        scored = [
            candidate.replace(
                score=matches[candidate.serial].score + named(candidate.subject, asked),
                close=matches[candidate.serial].close,
                weak=matches[candidate.serial].weak,
            )
            for candidate in candidates
            # Being shown an unvouched record exposes a session, which a guess is not worth.
            if candidate.trust.vouched or not matches[candidate.serial].weak
        ]
        return Found(
            ranked=rank(scored, self._query, self._holders),
            total=total - len(matches) + len(scored),
        )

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

    def _with_updates(
        self, ranked: list[Candidate], selection: Selection, count: int
    ) -> list[Candidate]:
        """Mark the outdated among the first `count`, and put what changes each before it.

        An update that the caller's filter leaves out is not shown, but still marks.
        """

        def lookup(facts: Sequence[StatedFact]) -> list[Candidate]:
            among = self._index.select(unfiltered := selection.replace(serials=None))
            told = self._index.select(unfiltered.replace(trusts=(Trust.TOLD,)))
            serials = self._index.stated.serials(self._reader, facts, among, told)
            known = [each for each in ranked if each.serial in serials]
            others = serials.difference(each.serial for each in known)
            return known + (self._reader.candidates(others, selection) if others else [])

        asked = frozenset(self._query.terms)
        tallies = tally_updates(self._query.text, ranked[: count + _LOOK_AHEAD])
        updates = updates_of(self._reader, ranked[:count], asked, lookup)
        # A tally that is itself outdated changes nothing, which also rules out a circle.
        updates = {**{i: u for i, u in tallies.items() if u.id not in updates}, **updates}
        if (kept := selection.serials) is not None:
            updates = {i: u if u and u.serial in kept else None for i, u in updates.items()}
        return updates_first(ranked, updates, asked) if updates else ranked

    def _with_conflicts(self, ranked: list[Candidate], compared: int) -> list[Candidate]:
        """Flag and reorder conflicting candidates among the first `compared`.

        Each candidate that moves takes the score of its new place.
        """
        pairs = zip(mark_conflicts(ranked[:compared], self._query.text), ranked, strict=False)
        marked = [new if new is old else new.replace(score=old.score) for new, old in pairs]
        return marked + ranked[compared:]
