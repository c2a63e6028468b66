"""Combines the signals of how well each record answers a query into one score.

A record's own score is its match by words plus its match by meaning. It also gets a share of its
thread neighbours' scores, because an answer seldom repeats its question. The weights are rounded
from a fit to conversations and coding notes together.
"""

import math
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onrecord.language.words import content_words
from onrecord.search import traits
from onrecord.search.periods import Period
from onrecord.search.query_features import QueryFeatures
from onrecord.search.record_columns import NOWHERE, Mask, Places, RecordColumns
from onrecord.search.signals import ByMeaning, ByWords, Scores, anything_matches
from onrecord.search.vectors import VectorIndex

_WORDS = 1.5
_MEANING = 2.3
_NEARBY_WORDS = 2.8  # for the query's terms that a record or its neighbours have
# A record's shares of the scores of the two records before it, and of the one after it.
_SECOND_BEFORE, _BEFORE, _AFTER = 0.2, 0.1, 0.1
_ANSWER = 0.45  # a further share in a question just before it
_ALONE = 0.4  # in place of those, for a record with no thread
# For the best matches in its thread.
_THREAD_WORDS, _THREAD_MEANING = 0.5, 2.3
_NAMED = 2.2  # the query names its speaker or subject
_PERIOD = 4.6
_ON_TOPIC = 0.5  # the fraction of the best score that earns the whole period bonus
_DATED = 2.0  # the record mentions a time, and the query asks when
# In a conversation the news comes early, and short turns and questions are mostly courtesy.
_OPENING, _BREVITY, _ASKING = 1.2, 0.4, 0.6
_FULL_CHARACTERS = 300

_SEEDS = 100
_DAY_SECONDS = 86_400
_YEAR_DAYS = 365.25


class RankedMatch(NamedTuple):
    """A record's score for a query, and whether it is a close match."""

    score: float
    close: bool  # it is about what was asked, however other records compare


def rank(
    columns: RecordColumns,
    vectors: VectorIndex | None,
    features: QueryFeatures,
    among: Mask,
    count: int,
) -> tuple[dict[int, RankedMatch], int]:
    """Return the best `count` selected records by serial, and the total number of matches.

    Args:
        among: The mask of the selected records.
    """
    seeds = max(_SEEDS, count)
    words, meaning = ByWords(columns, features, among), ByMeaning(vectors, features, among, seeds)
    matched = anything_matches(words, meaning)
    dated = np.empty(0, np.intp)
    if features.period and (matched or not features.has_topic):
        dated = dated_within(columns, features.period, among)
    found = (
        (_best_by_words(columns, features, words, 2 * seeds), meaning.matches) if matched else ()
    )
    pool = _pool(columns, found, dated[-seeds:], among)
    if not len(pool):
        return {}, 0
    scores = _scores_in_context(columns, words, meaning, pool)
    scores += _period_bonus(columns, features, pool, scores)
    scores += _speaker_bonus(columns, features, pool) + _traits_bonus(columns, features, pool)
    total = len(pool) + matched * (len(words.matches) - np.count_nonzero(words.scores[pool]))
    total += np.count_nonzero(words.scores[np.setdiff1d(dated, pool)] == 0) if len(dated) else 0
    order = np.lexsort((columns["at"][pool], scores))[::-1][:count]
    best = pool[order]
    matches = map(
        RankedMatch, scores[order].tolist(), (words.close(best) | meaning.close(best)).tolist()
    )
    return dict(zip(columns["serial"][best].tolist(), matches, strict=True)), int(total)


def named(subject: str | None, asked: frozenset[str]) -> float:
    """Return the bonus for a record whose subject's words are all in the query, or else 0."""
    words = content_words(subject) if subject else None
    return _NAMED if words and words <= asked else 0.0


def _pool(columns: RecordColumns, found: Sequence[Places], dated: Places, among: Mask) -> Places:
    """Return the selected places among the dated, the found, and the found ones' neighbours."""
    pooled = np.zeros(columns.size + 1, bool)
    pooled[dated] = True
    if found:
        pooled[_with_neighbours(columns, np.concatenate(found))] = True
    return np.flatnonzero(pooled[:NOWHERE] & among)


def _best_by_words(
    columns: RecordColumns, features: QueryFeatures, words: ByWords, count: int
) -> Places:
    """Return the places of the `count` best matches by words. Ties go to the latest."""
    places = words.matches
    if len(places) <= count:
        return places
    scores = (_WORDS + _NEARBY_WORDS) * words.scores[places]
    scores += _period_bonus(columns, features, places, scores) + _speaker_bonus(
        columns, features, places
    )
    least = np.sort(scores)[-count]
    better = places[scores > least]
    return np.concatenate((better, places[scores == least][len(better) - count :]))


def _scores_in_context(
    columns: RecordColumns, words: ByWords, meaning: ByMeaning, pool: Places
) -> Scores:
    """Score each pooled record by its own match, its neighbours' and its thread's best."""
    around = _with_neighbours(columns, pool)
    # Where no record has much of the query, its words count for less beside its meaning.
    confidence = math.sqrt(words.coverage) if meaning.best else 1.0
    by_words = confidence * words.scores[around]
    by_meaning = np.where(meaning.embedded[around], meaning.scores(around), by_words)
    second_before, before, own, after, _ = _WORDS * by_words + _MEANING * by_meaning
    asked = columns["traits"][around[1]] & traits.ASKS > 0
    shares = _SECOND_BEFORE * second_before + (_BEFORE + _ANSWER * asked) * before + _AFTER * after
    threads = columns["thread"][pool]
    scores: Scores = own + np.where(threads > 0, shares, _ALONE * own)
    scores += _THREAD_WORDS * _best_of_thread(threads, by_words[2])
    scores += _THREAD_MEANING * _best_of_thread(threads, by_meaning[2])
    return scores + _NEARBY_WORDS * confidence * words.together(around)


def _best_of_thread(threads: NDArray[np.signedinteger], scores: Scores) -> Scores:
    """Return the best score in each record's thread, or its own if it has no thread."""
    best = np.zeros(threads.max() + 1, scores.dtype)
    np.maximum.at(best, threads, scores)
    return np.where(threads > 0, best[threads], scores)


def _speaker_bonus(columns: RecordColumns, features: QueryFeatures, places: Places) -> Scores:
    """Return the bonus for each record whose speaker the query names."""
    scores = np.zeros(len(places), np.float32)
    for speaker in features.speakers:
        scores[columns["lead"][places] == speaker] = _NAMED
    return scores


def _period_bonus(
    columns: RecordColumns, features: QueryFeatures, places: Places, matching: Scores
) -> Scores | float:
    """Return the bonus for each record's nearness to the period that the query names.

    If the query has a topic, the bonus is scaled by how well the record matches it.
    """
    if not features.period:
        return 0.0
    scores = _PERIOD * closeness(features.period, columns["at"][places])
    if features.has_topic:
        scores *= np.minimum(matching / (_ON_TOPIC * matching.max() or 1), 1)
    return scores


def _traits_bonus(columns: RecordColumns, features: QueryFeatures, pool: Places) -> Scores:
    """Return the adjustment for a turn's position, length and form, and for giving a date."""
    flags = columns["traits"][pool]
    brevity = np.log(np.minimum(((flags >> traits.LENGTH_SHIFT) + 1) / _FULL_CHARACTERS, 1))
    opening = 1 / (1 + columns["turn"][pool])
    as_turn = _OPENING * opening + _BREVITY * brevity - _ASKING * (flags & traits.ENDS_ASKING > 0)
    scores: Scores = as_turn * ((flags & traits.SPOKEN > 0) & (columns["thread"][pool] > 0))
    return scores + _DATED * (flags & traits.DATED > 0) if features.asks_when else scores


def _with_neighbours(columns: RecordColumns, places: Places) -> Places:
    """Return five rows: the places in the middle, and two thread neighbours on each side."""
    before, after = columns["before"][places], columns["after"][places]
    second_before = np.where(before == NOWHERE, NOWHERE, columns["before"][before])
    second_after = np.where(after == NOWHERE, NOWHERE, columns["after"][after])
    return np.array((second_before, before, places, after, second_after))


def dated_within(columns: RecordColumns, period: Period, among: Mask) -> Places:
    """Return the places of the selected records that are dated within a period."""
    first, last = _bounds(period)
    return np.flatnonzero(among & (columns["at"] >= first) & (columns["at"] <= last))


def closeness(period: Period, times: NDArray[np.signedinteger]) -> Scores:
    """Return how near each time is to a period: 1 inside it, fading to 0 outside.

    It fades more slowly after the period than before, since people report things some days late.
    """
    first, last = _bounds(period)
    days = (times - (first + last) / 2) / _DAY_SECONDS
    if period.yearly:
        days = (days + _YEAR_DAYS / 2) % _YEAR_DAYS - _YEAR_DAYS / 2
    outside = np.minimum(np.abs(days) - (last - first) / 2 / _DAY_SECONDS, _YEAR_DAYS).clip(0)
    fading = np.where(days > 0, 0.6 * 0.9**outside, 0.4 * 0.7**outside)
    return np.where(outside > 0, fading, 1.0)


def _bounds(period: Period) -> tuple[int, int]:
    return _timestamp(period.first, time.min), _timestamp(period.last, time.max)


def _timestamp(day: date, moment: time) -> int:
    # Windows has no timestamps before 1970.
    return int(datetime.combine(max(day, date(1971, 1, 1)), moment).timestamp())
