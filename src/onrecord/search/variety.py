"""Keeps a page from being spent on records that say much the same.

Only a sure repeat is left out. A look-alike may differ in what matters, so it just moves down.
"""

from collections.abc import Collection, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from onrecord.model.queries import Candidate
from onrecord.policy.conflicts import LONGEST_CLAIM, read_claim
from onrecord.policy.rewording import essence

_SHARED_WORDS = 0.6
_SIMILARITY = 0.85
_KEPT_PER_LOOKALIKE = 0.7


class Likeness:
    """Which of these candidates look alike, by their words or by their unit vectors."""

    def __init__(
        self, candidates: Sequence[Candidate], units: NDArray[np.float32] | None, unrelated: float
    ) -> None:
        self._rows = {candidate.id: row for row, candidate in enumerate(candidates)}
        self._words = [read_claim(each.text[:LONGEST_CLAIM]).content for each in candidates]
        self._alike = _share_words(self._words)
        if units is not None:
            least = unrelated + _SIMILARITY * (1 - unrelated)
            self._alike |= np.einsum("ik,jk->ij", units, units) >= least
        np.fill_diagonal(self._alike, False)
        self._has_any = np.count_nonzero(self._alike, axis=1).tolist()

    def without_repeats(self, ranked: Sequence[Candidate]) -> list[Candidate]:
        """Of records that say the same, the most trusted stays, in the best one's place."""
        kept: dict[Hashable, Candidate] = {}
        for each in ranked:
            compared = self._has_any[self._rows[each.id]]
            key = (essence(each.text), each.subject, each.status) if compared else each.id
            if each.trust.outranks((first := kept.setdefault(key, each)).trust):
                kept[key] = each.replace(score=first.score)
        return list(kept.values())

    def spread(self, ranked: list[Candidate], asked: Collection[str]) -> list[Candidate]:
        """Lowers each score for every look-alike above it."""
        if not any(self._has_any):
            return ranked
        rows = [self._rows[candidate.id] for candidate in ranked]
        has = np.array([[term in self._words[row] for term in asked] for row in rows], np.float32)
        # What the query asks for is never a small difference.
        adds_nothing = np.einsum("ik,jk->ij", has, 1 - has) == 0
        counts = np.tril(self._alike[np.ix_(rows, rows)] & adds_nothing).sum(axis=1).tolist()
        lowered = (
            each.replace(score=min(each.score, each.score * _KEPT_PER_LOOKALIKE**count))
            for each, count in zip(ranked, counts, strict=True)
        )
        return sorted(lowered, key=lambda candidate: candidate.score, reverse=True)


def _share_words(texts: Sequence[frozenset[str]]) -> NDArray[np.bool_]:
    columns = {word: column for column, word in enumerate(frozenset().union(*texts))}
    sizes = np.array([len(words) for words in texts], np.intp)
    has = np.zeros((len(texts), len(columns)), np.float32)
    has[np.repeat(np.arange(len(texts)), sizes), [columns[w] for words in texts for w in words]] = 1
    shared = has @ has.T
    alike: NDArray[np.bool_] = shared > _SHARED_WORDS * (sizes + sizes[:, None] - shared)
    return alike
