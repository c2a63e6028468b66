"""Joins the signals that say how well a record answers a query.

A record's own match is its words plus its meaning, each scaled to the query's best match. It then
shares in the matches around it in its thread, because an answer seldom repeats its question. The
weights are round values from the flat middle of a search on conversations.
"""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache

from onrecord.language.words import content_words
from onrecord.model.queries import Candidate
from onrecord.search.periods import Period
from onrecord.search.terms import Query

_MEANING = 0.4
# By how many places a record follows the one that matched.
_NEIGHBOURS = {-2: 0.1, -1: 0.3, 1: 0.1, 2: 0.2}
_ANSWER = 0.35
_THREAD = 0.4
_PERIOD = 1.2
_NAMED = 0.6
_BREVITY = 0.1
_FULL_TURN_CHARACTERS = 300
_LONGEST_NAME = 40

# A record, another in its thread, and by how many places the other follows it.
Neighbour = tuple[int, int, int]


def own_scores(by_words: Mapping[int, float], by_meaning: Mapping[int, float]) -> dict[int, float]:
    return {
        serial: by_words.get(serial, 0.0) + _MEANING * by_meaning.get(serial, 0.0)
        for serial in (*by_words, *by_meaning)
    }


def scaled(scores: Mapping[int, float], floor: float) -> dict[int, float]:
    """From 0 at `floor` to 1 at the best."""
    span = max(scores.values(), default=floor) - floor
    return {serial: (score - floor) / span if span > 0 else 1.0 for serial, score in scores.items()}


def in_context(
    candidates: Mapping[int, Candidate],
    own: Mapping[int, float],
    neighbours: Iterable[Neighbour],
    query: Query,
    period: Period | None,
) -> list[Candidate]:
    scores = {serial: own.get(serial, 0.0) for serial in candidates}
    for serial, other, distance in neighbours:
        if other in scores:
            answers = distance == 1 and "?" in candidates[serial].text
            scores[other] += own[serial] * (_NEIGHBOURS[distance] + _ANSWER * answers)
    best_of_thread: dict[str, float] = {}
    for serial, candidate in candidates.items():
        if candidate.thread:
            best = best_of_thread.get(candidate.thread, 0.0)
            best_of_thread[candidate.thread] = max(best, own.get(serial, 0.0))
    asked = frozenset(query.terms)
    return [
        candidate.replace(
            score=scores[serial]
            # A record with no thread is a thread of one.
            + _THREAD * best_of_thread.get(candidate.thread or "", own.get(serial, 0.0))
            + _fit(candidate, asked, period)
        )
        for serial, candidate in candidates.items()
    ]


def _fit(candidate: Candidate, asked: frozenset[str], period: Period | None) -> float:
    """What counts for or against a record, whatever its neighbours say."""
    speaker, colon, _ = candidate.text[:_LONGEST_NAME].partition(": ")
    names = (_name_words(name) for name in (colon and speaker, candidate.subject) if name)
    score = _NAMED * any(name and name <= asked for name in names)
    if period:
        score += _PERIOD * period.closeness(
            datetime.fromisoformat(candidate.at).astimezone().date()
        )
    if candidate.thread:
        # A short turn of a conversation is mostly courtesy.
        score += _BREVITY * math.log(min((len(candidate.text) + 1) / _FULL_TURN_CHARACTERS, 1))
    return score


_name_words = lru_cache(maxsize=1024)(content_words)
