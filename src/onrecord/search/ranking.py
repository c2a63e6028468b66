"""Picks the records that may answer a query, and orders them by their weighted signals."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from onrecord.language.lexicon import table
from onrecord.language.words import content_words
from onrecord.search import signals
from onrecord.search.matches import ByMeaning, ByWords, Scores, anything_matches
from onrecord.search.query_features import QueryFeatures
from onrecord.search.record_columns import NOWHERE, Mask, Places, RecordColumns
from onrecord.search.traits import SPOKEN
from onrecord.search.vectors import VectorIndex

SEEDS = 100  # of the best by meaning, and twice as many by words, are scored at least
_FEW = 5  # below the last real match, weak ones fill a result up to so many
_WEAK_PLACES = 10  # a weak match that ranks lower is left out
_MOST_OF_QUERY = 0.75
_NO_MATCH = 0.5  # scores are relative to the best, so they are lowered if even that is weak
_SAME_THREAD = 0.5  # what a record loses, on a log scale, for the better ones of its thread


class RankedMatch(NamedTuple):
    """A record's score for a query, and how sure the match is."""

    score: float
    close: bool  # it is about what was asked, however other records compare
    weak: bool  # it is only plausible


def weights(*, words_alone: bool = False) -> Mapping[str, float]:
    """Return each signal's weight with a model, or by words alone."""
    return table("search/data/word_weights.toml" if words_alone else "search/data/weights.toml")


class Ranking:
    """One query's matches among the selected records.

    Args:
        among: The mask of the selected records.
        seeds: How many of the best may be wanted.
    """

    def __init__(
        self,
        columns: RecordColumns,
        vectors: VectorIndex | None,
        features: QueryFeatures,
        among: Mask,
        seeds: int,
    ) -> None:
        self._columns, self._features = columns, features
        self._weights = weights(words_alone=signals.is_by_words_alone(features))
        self._signals: tuple[Places, dict[str, Scores]] | None = None  # of the last pool
        self._naming: Places | None = None
        self._words = words = ByWords(columns, features, among)
        self._meaning = meaning = ByMeaning(vectors, features, among, seeds)
        matched = anything_matches(words, meaning)
        dated = self._linked = np.empty(0, np.intp)
        if features.period and (matched or not features.has_topic):
            dated = signals.dated_within(columns, features.period, among)
        self._sure = np.zeros(columns.size + 1, bool)
        self._sure[dated[-seeds:]] = True
        if matched:
            found = np.concatenate((self._best_by_words(2 * seeds), meaning.matches))
            self._sure[signals.with_neighbours(columns, found)] = True
        self._matches = matches = np.flatnonzero(self._sure[:NOWHERE] & among)
        self._total = len(matches)
        if matched:
            self._total += len(words.matches) - int(np.count_nonzero(words.scores[matches]))
        if len(dated):
            self._total += int(np.count_nonzero(words.scores[dated[~self._sure[dated]]] == 0))

    @property
    def is_half_answered(self) -> bool:
        """Whether a few records match, in meaning too, but none has most of the query's words."""
        partly = self._meaning.best > 0 and self._words.coverage < _MOST_OF_QUERY
        return partly and 0 < len(self._matches) < _FEW

    def favour(self, naming: Places) -> None:
        """Score these records for naming someone or something."""
        self._naming = naming

    def consider(self, linked: Places) -> None:
        """Let these selected records be weak matches, whatever their similarity."""
        self._linked = linked

    def best(self, count: int, *, with_weak: bool) -> tuple[dict[int, RankedMatch], int]:
        """Return the best records by serial, in order, and the total number of matches.

        Args:
            with_weak: If few records match, add some that plausibly might.
        """
        pool = self.pool(with_weak=with_weak)
        if not len(pool):
            return {}, 0
        scores, sure = self.scores(pool, self.signals(pool), self._weights), self._sure[pool]
        order = np.lexsort((self._columns["at"][pool], scores))[::-1]
        if not sure.all():
            reach = max(np.flatnonzero(sure[order])[-1], _FEW) if sure.any() else _WEAK_PLACES
            order = order[sure[order] | (np.arange(len(order)) < min(reach, _WEAK_PLACES))]
            scores *= 1 if sure.any() else _NO_MATCH
        kept, order = len(order), order[:count]
        best = pool[order]
        close = self._words.close(best) | self._meaning.close(best)
        matches = map(RankedMatch, scores[order].tolist(), close.tolist(), (~sure[order]).tolist())
        by_serial = dict(zip(self.serials(best), matches, strict=True))
        return by_serial, self._total + kept - len(self._matches)

    def pool(self, *, with_weak: bool) -> Places:
        """Return the places of the records that are worth scoring."""
        if not with_weak:
            return self._matches
        pooled = self._meaning.plausible()
        pooled[self._matches] = True
        pooled[self._linked] = True
        return np.flatnonzero(pooled)

    def serials(self, places: Places) -> list[int]:
        """Return the serials of the records at these places."""
        serials: list[int] = self._columns["serial"][places].tolist()
        return serials

    def signals(self, pool: Places) -> dict[str, Scores]:
        """Return the pooled records' signals."""
        if not (self._signals and np.array_equal(self._signals[0], pool)):
            given = (self._columns, self._features, self._words, self._meaning)
            self._signals = pool, signals.signals_of(*given, pool)
        if self._naming is None:
            return self._signals[1]
        names = np.zeros(self._columns.size, np.float32)
        names[self._naming] = 1
        return self._signals[1] | {"names": names[pool]}

    def scores(
        self, pool: Places, values: Mapping[str, Scores], weighted: Mapping[str, float]
    ) -> Scores:
        """Return the pooled records' scores. For a list, they are spread over the conversations."""
        factors = np.array([weighted[name] for name in values])
        scores: Scores = factors @ np.array([*values.values()])
        if self._features.wants_several:
            spoken = self._columns["traits"][pool] & SPOKEN > 0
            threads = self._columns["thread"][pool] * spoken
            order = np.lexsort((-scores, threads))
            threads, places = threads[order], np.arange(len(pool))
            better = places - np.maximum.accumulate(places * (np.diff(threads, prepend=0) > 0))
            scores[order] -= _SAME_THREAD * np.log1p(better * (threads > 0))
        return scores

    def _best_by_words(self, count: int) -> Places:
        """Return the places of the `count` best matches by words. Ties go to the latest."""
        places, features, weight = self._words.matches, self._features, self._weights
        if len(places) <= count:
            return places
        scores = (weight["words"] + weight["nearby_words"]) * self._words.scores[places]
        if features.period:
            scores += weight["period"] * signals.in_period(self._columns, features, places, scores)
        if features.speakers:
            scores += weight["named"] * signals.said_by(self._columns, features.speakers, places)
        least = np.sort(scores)[-count]
        better = places[scores > least]
        return np.concatenate((better, places[scores == least][len(better) - count :]))


def named(subject: str | None, asked: frozenset[str]) -> float:
    """Return the bonus for a record whose subject's words are all in the query, or else 0."""
    words = content_words(subject) if subject else None
    return weights()["named"] if words and words <= asked else 0.0
