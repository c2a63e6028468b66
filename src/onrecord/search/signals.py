"""Computes the signals of how well each of some records answers a query.

A record's score is the sum of its signals, each times its weight in `data/weights.toml`, or in
`data/word_weights.toml` if no model read the query.
"""

import math
from datetime import date, datetime, time

import numpy as np
from numpy.typing import NDArray

from onrecord.search import traits
from onrecord.search.matches import ByMeaning, ByWords, Scores
from onrecord.search.periods import Period
from onrecord.search.query_features import QueryFeatures
from onrecord.search.record_columns import NOWHERE, Mask, Places, RecordColumns

_SHARE_OF_WORDS = 0.4  # in the match that a record passes on to its neighbours
_NEEDS_CONTEXT = 250  # characters; the longer a record is beyond this, the more it stands alone
_CONTEXT_OF_SEVERAL = 0.4  # a list's items lie in different threads
# By words alone, a turn leans more on its neighbours, unless one of them is a model's.
_NEEDS_WORDS_NEARBY = 400
_CONTEXT_OF_ASSISTANT = 0.4
_LENT_BY_NOTE = 0.5  # outside a conversation, what follows a question is less surely its answer
_FULL_CHARACTERS = 300
_ON_TOPIC = 0.5  # the fraction of the best match that earns the whole signal for a period
_DAY_SECONDS = 86_400
_YEAR_DAYS = 365.25


def is_by_words_alone(features: QueryFeatures) -> bool:
    """Return whether a query has words that no model read, for lack of one or for their script."""
    return features.vector is None and bool(features.terms)


def signals_of(
    columns: RecordColumns,
    features: QueryFeatures,
    words: ByWords,
    meaning: ByMeaning,
    pool: Places,
) -> dict[str, Scores]:
    """Return each signal's values for the pooled records. A signal that is left out is 0."""
    around = with_neighbours(columns, pool)
    words_alone = is_by_words_alone(features)
    # Where no record has much of the query, its words count for less beside the other signals.
    confidence = math.sqrt(words.coverage) if meaning.best or words_alone else 1.0
    by_words = confidence * words.scores[around]
    by_meaning = np.where(meaning.embedded[around], meaning.scores(around), by_words)
    matches = _SHARE_OF_WORDS * by_words + (1 - _SHARE_OF_WORDS) * by_meaning
    signals = {"words": by_words[2], "meaning": by_meaning[2]}
    signals |= _context(
        columns, features, around, matches, signals, confidence * words.together(around)
    )
    signals |= _speech(columns, features, pool)
    if features.period:
        signals["period"] = in_period(columns, features, pool, matches[2])
    if features.asks_when:
        signals["dated"] = _flag(columns["traits"][pool], traits.DATED)
    if words_alone:
        del signals["meaning"]  # it only repeats the words
    return signals


def _context(
    columns: RecordColumns,
    features: QueryFeatures,
    around: Places,
    matches: Scores,
    own: dict[str, Scores],
    together: Scores,
) -> dict[str, Scores]:
    """Return the signals from a record's thread, since an answer seldom repeats its question.

    As far as a record stands alone, its own match takes their place.
    """
    second_before, before, match, after, _ = matches
    threads, flags = columns["thread"][around[2]], columns["traits"][around]
    reliance = (threads > 0) * _reliance(columns, features, around)
    lent = before
    if is_by_words_alone(features):  # a question lends only the match that its answer lacks
        lent = np.maximum(before - match, 0) * np.where(flags[1] & traits.SPOKEN, 1, _LENT_BY_NOTE)
    best = np.zeros(threads.max() + 1, np.float32)
    np.maximum.at(best, threads, own["meaning"])
    alone = (1 - reliance) * match
    return {
        "before": reliance * (before + second_before) / 2 + alone,
        "after": reliance * after + alone,
        "answer": reliance * lent * (flags[1] & traits.ASKS),
        "thread": reliance * best[threads] + (1 - reliance) * own["meaning"],
        "nearby_words": reliance * together + (1 - reliance) * own["words"],
    }


def _reliance(columns: RecordColumns, features: QueryFeatures, around: Places) -> Scores:
    """Return how far each record in a thread depends on its neighbours, from 0 to 1."""
    _, before, own, after, _ = around
    characters = 1 + (columns["traits"][own] >> traits.LENGTH_SHIFT)
    if is_by_words_alone(features):
        beside = sum(said_by(columns, features.assistants, side) for side in (before, after))
        needs, share = _NEEDS_WORDS_NEARBY, np.where(beside, _CONTEXT_OF_ASSISTANT, 1)
    else:
        needs, share = (
            _NEEDS_CONTEXT,
            np.array(_CONTEXT_OF_SEVERAL if features.wants_several else 1),
        )
    reliance: Scores = share * np.minimum(needs / characters, 1)
    return reliance


def _speech(columns: RecordColumns, features: QueryFeatures, pool: Places) -> dict[str, Scores]:
    """Return the signals for who said a turn of a conversation, and for its position and form."""
    flags = columns["traits"][pool]
    spoken = _flag(flags, traits.SPOKEN)
    if not spoken.any():
        return {}
    turn = spoken * (columns["thread"][pool] > 0)
    length = np.minimum(((flags >> traits.LENGTH_SHIFT) + 1) / _FULL_CHARACTERS, 1)
    signals = {
        "named": said_by(columns, features.speakers, pool),
        "assistant": spoken * said_by(columns, features.assistants, pool),
        "opening": turn / (1 + columns["turn"][pool]),
        "length": turn * np.log(length),
        "asking": turn * _flag(flags, traits.ENDS_ASKING),
    }
    if is_by_words_alone(features):
        signals["event"] = turn * _flag(flags, traits.DATED)
    return signals


def said_by(columns: RecordColumns, speakers: list[int], places: Places) -> Scores:
    """Return 1 for each record whose first word is one of these speakers' names, and else 0."""
    said = np.zeros(len(places), np.float32)
    for speaker in speakers:
        said[columns["lead"][places] == speaker] = 1
    return said


def in_period(
    columns: RecordColumns, features: QueryFeatures, places: Places, matching: Scores
) -> Scores:
    """Return each record's nearness to the period that the query names.

    If the query has a topic, that is scaled by how well the record matches it.
    """
    assert features.period
    scores = closeness(features.period, columns["at"][places])
    if features.has_topic:
        scores *= np.minimum(matching / (_ON_TOPIC * matching.max() or 1), 1)
    return scores


def with_neighbours(columns: RecordColumns, places: Places) -> Places:
    """Return five rows: the places in the middle, and two thread neighbours on each side."""
    before, after = columns["before"][places], columns["after"][places]
    second_before = np.where(before == NOWHERE, NOWHERE, columns["before"][before])
    second_after = np.where(after == NOWHERE, NOWHERE, columns["after"][after])
    return np.array((second_before, before, places, after, second_after))


def _flag(flags: NDArray[np.signedinteger], trait: int) -> Scores:
    return (flags & trait > 0).astype(np.float32)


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
