"""Scores each selected record's own match with a query, by words and by meaning.

Everything is computed among the selected records alone, so the others can neither raise a score
nor dilute one. Arrays indexed by place have a last element that stays zero, for `NOWHERE`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from onrecord.search.query_features import QueryFeatures
from onrecord.search.record_columns import Mask, Places, RecordColumns
from onrecord.search.traits import LENGTH_SHIFT
from onrecord.search.vectors import VectorIndex

Scores = NDArray[np.floating]

_USUAL_CHARACTERS = 130
_LENGTH_WEIGHT = 0.3
# Similarities run from 0, for unrelated texts, to 1.
_FAINT = 0.15
# The best similarity is higher by chance among more records.
_BY_CHANCE, _MOST_BY_CHANCE = 0.027, 0.2
_SHARE_OF_BEST = 0.25
_RELATED = 0.25
_NEAR_BEST = 0.6
_ENOUGH = 0.3
_CLOSE = 0.5
_WORDS_AS_SIMILARITY = 0.25
_MUCH_OF_QUERY = 0.5


class ByWords:
    """The records' scores by the terms that they share with the query.

    It is BM25 without term counts, which say little in a short text.
    """

    def __init__(self, columns: RecordColumns, features: QueryFeatures, among: Mask) -> None:
        selected, postings = int(np.count_nonzero(among)), [term.places for term in features.terms]
        if selected < columns.size:
            postings = [places[among[places]] for places in postings]
        self._weights = np.array([_rarity(len(places), selected) for places in postings])
        # A bit for each term that a record has.
        self._held = np.zeros(columns.size + 1, np.min_scalar_type((1 << len(postings)) - 1))
        self.scores = np.zeros(columns.size + 1, np.float32)  # 1 for the best
        for bit, places in enumerate(postings):
            self._held[places] |= 1 << bit
            self.scores[places] += np.float32(self._weights[bit])
        self.matches = np.flatnonzero(self._held > 0)
        found = [term for term, places in zip(features.terms, postings, strict=True) if len(places)]
        self.telling = any(term.telling for term in found)
        self.named = any(term.telling and term.name for term in found)
        self.coverage = 0.0  # the most of the query's weight that any record has
        if len(self.matches):
            sums = self.scores[self.matches]
            self.coverage = float(sums.max() / self._weights.sum())
            lengths = (columns["traits"][self.matches] >> LENGTH_SHIFT).astype(np.float32)
            sums /= 1 - _LENGTH_WEIGHT + lengths * (_LENGTH_WEIGHT / _USUAL_CHARACTERS)
            self.scores[self.matches] = sums / sums.max()

    def together(self, around: Places) -> Scores:
        """Return, for each column of places, the weight of the terms that any of them has.

        The best column scores 1.
        """
        held = np.bitwise_or.reduce(self._held[around])
        bits = held[:, None] >> np.arange(len(self._weights), dtype=held.dtype) & 1
        weight: Scores = bits @ self._weights
        return weight / (weight.max() or 1)

    def close(self, places: Places) -> Mask:
        """Return which of these records have at least half of the query's terms."""
        return np.bitwise_count(self._held[places]) >= max(len(self._weights) * _MUCH_OF_QUERY, 1)


class ByMeaning:
    """The records' scores by vector similarity. All but the `count` nearest score 0."""

    def __init__(
        self, vectors: VectorIndex | None, features: QueryFeatures, among: Mask, count: int
    ) -> None:
        self._similarities = np.zeros(len(among) + 1, np.float32)  # 0 but for the nearest
        self._floor, self._among, self._least = 0.0, among, features.least_plausible
        self.embedded = np.zeros(len(among) + 1, bool)
        self.matches = np.empty(0, np.intp)
        self.best = 0.0
        if vectors and features.vector is not None:
            places, cosines = vectors.nearest(features.vector, among, count)
            similarities = (cosines - features.unrelated) / (1 - features.unrelated)
            self._similarities[places] = similarities
            self._floor = float(similarities.min()) if len(places) == count else 0.0
            self.embedded[:-1] = vectors.present(len(among))
            self.matches = places[
                similarities >= min(_RELATED, _NEAR_BEST * similarities.max(initial=0))
            ]
            self.best = float(similarities.max(initial=0))

    def scores(self, places: Places) -> Scores:
        """Return these records' scores, scaled so that the best is 1 if it stands out."""
        above: Scores = np.maximum(self._similarities[places] - self._floor, 0)
        return above / max(self.best - self._floor, _FAINT)

    def plausible(self) -> Mask:
        """Return the mask of the records that are like enough to be offered as weak matches.

        There are none if one record is close, or if the best is no better than chance.
        """
        records = int(np.count_nonzero(self._among))
        by_chance = _BY_CHANCE * math.log(max(records, 1))
        if not max(self._least, min(by_chance, _MOST_BY_CHANCE)) <= self.best < _CLOSE:
            return np.zeros(len(self._similarities), bool)
        return self._similarities >= _SHARE_OF_BEST * self.best

    def close(self, places: Places) -> Mask:
        """Return which of these records are very similar to the query."""
        return self._similarities[places] >= _CLOSE


def anything_matches(words: ByWords, meaning: ByMeaning) -> bool:
    """Return whether any record shares more than a stray word or faint likeness with the query."""
    if words.named or words.coverage >= _MUCH_OF_QUERY:
        return True
    if meaning.best + _WORDS_AS_SIMILARITY * words.coverage >= _ENOUGH:
        return True
    # If a matching record has no vector, one informative shared word is enough.
    return words.telling and not meaning.embedded[words.matches].all()


def _rarity(having: int, records: int) -> float:
    """Return BM25's inverse document frequency for a term that `having` records have."""
    having = max(having, 1)
    return math.log(1 + (max(records, 1) - having + 0.5) / (having + 0.5))
