"""Keeps a page of results from filling up with records that say much the same.

Only a certain repeat is left out. A look-alike may differ in what matters, so it just moves down.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onrecord.model.queries import Candidate
from onrecord.policy.likeness.conflicts import LONGEST_CLAIM, read_claim
from onrecord.policy.likeness.duplicates import Gist
from onrecord.policy.likeness.recurrence import names_a_day
from onrecord.policy.likeness.rewordings import essence, implied

_SHORT = 60
_SHARED_WORDS = 0.6
_SIMILARITY = 0.85
_KEPT_PER_LOOKALIKE = 0.7


class Likeness:
    """The pairs of candidates that look alike, by their words or by their unit vectors."""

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
        """Drop repeats. The most trusted of each group stays, at the rank of the best."""
        said = {each.id: _statement(each.text) for each in ranked if self._may_repeat(each)}
        kept: dict[Hashable, Candidate] = {}
        for each in ranked:
            key: Hashable = each.id
            if statement := said.get(each.id):
                day = each.at[:10] if statement.dated else None
                key = (statement.gist, day, each.subject, each.pack, each.status)
            if each.trust.outranks((first := kept.setdefault(key, each)).trust):
                kept[key] = each.replace(score=first.score)
        return _without_vaguer(list(kept.values()), said)

    def _may_repeat(self, candidate: Candidate) -> bool:
        """Return whether a candidate has a look-alike, or is short enough to repeat without one.

        Short texts can say the same with few words in common.
        """
        return len(candidate.text) <= _SHORT or bool(self._has_any[self._rows[candidate.id]])

    def spread(self, ranked: list[Candidate], asked: Collection[str]) -> list[Candidate]:
        """Lower each candidate's score for every look-alike above it, and sort again.

        Args:
            asked: The query's terms. A candidate is not lowered for a look-alike that lacks one of
                them which it has.
        """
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


class _Statement(NamedTuple):
    """What a text says, and the vaguer statement that it implies, if any."""

    gist: Gist
    covers: Gist | None
    dated: bool  # "Ran 5 km today" is a new fact each day


@lru_cache(maxsize=4096)
def _statement(text: str) -> _Statement:
    said = essence(text)
    return _Statement(said, implied(said) if said else None, names_a_day(text))


def _without_vaguer(ranked: list[Candidate], said: Mapping[str, _Statement]) -> list[Candidate]:
    """Replace each candidate with any that implies it, says more and is no less trusted."""
    fuller = {(said[c.id].covers, c.pack, c.status): c for c in ranked if c.id in said}
    kept: dict[str, Candidate] = {}
    for each in ranked:
        better = (
            fuller.get((said[each.id].gist, each.pack, each.status)) if each.id in said else None
        )
        if better and not each.trust.outranks(better.trust):
            kept.setdefault(better.id, better.replace(score=each.score))
        else:
            kept.setdefault(each.id, each)
    return list(kept.values())


def _share_words(texts: Sequence[frozenset[str]]) -> NDArray[np.bool_]:
    """Return the matrix of which pairs of word sets mostly overlap, by Jaccard similarity."""
    columns = {word: column for column, word in enumerate(frozenset().union(*texts))}
    sizes = np.array([len(words) for words in texts], np.intp)
    has = np.zeros((len(texts), len(columns)), np.float32)
    has[np.repeat(np.arange(len(texts)), sizes), [columns[w] for words in texts for w in words]] = 1
    shared = has @ has.T
    alike: NDArray[np.bool_] = shared > _SHARED_WORDS * (sizes + sizes[:, None] - shared)
    return alike
