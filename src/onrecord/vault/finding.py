"""Gathers the candidates for a query from every signal, and ranks them."""

from collections.abc import Mapping
from datetime import datetime, time

from onrecord.model.queries import Candidate, Selection
from onrecord.model.value import Value
from onrecord.search import scoring
from onrecord.search.periods import Period
from onrecord.search.ranking import rank
from onrecord.search.terms import Query
from onrecord.store.interface import Reader

POOL = 100

# Unrelated texts are about this similar, and nothing less similar than the second is a match alone.
_UNRELATED = 0.1
_RELATED = 0.3
_WITH_NEIGHBOURS = 60
_COMMON_ONE_IN = 3
_FEWEST_COMMON = 50


class Clues(Value):
    query: Query
    terms: tuple[str, ...]  # those worth searching by
    period: Period | None
    similar: Mapping[int, float]  # by serial, best first


class Found(Value):
    ranked: list[Candidate]
    exhaustive: bool  # whether every record that has one of the query's words is among them


def searchable(reader: Reader, terms: tuple[str, ...]) -> tuple[str, ...]:
    """Without the terms that a large share of the records have, unless there are no others."""
    common = reader.count(Selection()) // _COMMON_ONE_IN
    if common < _FEWEST_COMMON:
        return terms
    frequencies = reader.frequencies(terms, common)
    return tuple(term for term in terms if 0 < frequencies[term] < common) or terms


def find(reader: Reader, clues: Clues, selection: Selection, pool: int) -> Found:
    by_words = reader.search(clues.terms, selection, pool)
    candidates = {candidate.serial: candidate for candidate in by_words}
    exhaustive = len(by_words) < pool
    word_scores = {candidate.serial: candidate.score for candidate in by_words}
    related = [serial for serial, cosine in clues.similar.items() if cosine >= _RELATED]
    candidates |= _fetch(reader, related, selection, candidates)
    cosines = {
        s: cosine for s, cosine in clues.similar.items() if s in candidates and cosine > _UNRELATED
    }
    least = min(clues.similar.values()) if len(clues.similar) >= POOL else 0.0
    own = scoring.own_scores(
        scoring.scaled(word_scores, 0.0 if exhaustive else by_words[-1].score),
        scoring.scaled(cosines, max(least, _UNRELATED)),
    )
    threaded = (serial for serial in own if candidates[serial].thread)
    neighbours = reader.neighbours(sorted(threaded, key=own.__getitem__)[-_WITH_NEIGHBOURS:])
    candidates |= _fetch(reader, [other for _, other, _ in neighbours], selection, candidates)
    if clues.period:
        dated = reader.candidates(None, _within(selection, clues.period), pool)
        candidates = {candidate.serial: candidate for candidate in dated} | candidates
    scored = scoring.in_context(candidates, own, neighbours, clues.query, clues.period)
    return Found(ranked=rank(scored, clues.query), exhaustive=exhaustive)


def _fetch(
    reader: Reader, serials: list[int], selection: Selection, known: Mapping[int, Candidate]
) -> dict[int, Candidate]:
    missing = set(serials) - known.keys()
    found = reader.candidates(missing, selection, len(missing)) if missing else ()
    return {candidate.serial: candidate for candidate in found}


def _within(selection: Selection, period: Period) -> Selection:
    first, last = datetime.combine(period.first, time.min), datetime.combine(period.last, time.max)
    return selection.replace(between=(first.astimezone(), last.astimezone()))
