"""Scores how doubtful it is that each sentence of a prompt is the user's own.

A sentence is the user's only if it reads as theirs, and so does everything around it. Each
sentence therefore raises a doubt about itself, and another about the sentences on either side,
which fades with what stands between. The doubts add up as odds, so a harmless sentence does not
outvote a doubtful one. `training/speech.py` fits the weights with the same features.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from onrecord.language.lexicon import derived
from onrecord.policy.sessions.speech_features import (
    features,
    has_destination,
    language_of,
    left_out,
    read_words,
)

UNIT = 100  # weights are stored as whole hundredths
# The log-odds up to which a sentence counts as the user's own, and from which it is hearsay.
_MOST, _MOST_WITH_DESTINATION, _LEAST_FOR_HEARSAY = -0.5, -1.0, 1.0
_SLACK_FOR_FRAMES = 1.0  # most notes leave something out, and seldom a frame


class Roles(NamedTuple):
    """The log-odds that a sentence adds to a doubt, in each part that it can play."""

    alone: float  # about itself
    before: float  # about what follows it, as "The bank rang." does
    after: float  # about what precedes it, as "Is that real?" does
    subject: float  # to a neighbour's doubt about it, which "Anyway, my …" lessens
    between: float  # to a doubt that passes over it
    last_turn: float  # about the next prompt
    next_turn: float  # about the previous prompt
    opening: float  # as the start of a sentence, about the rest: "Dave swore blind"
    closing: float  # as the end of a sentence, about the rest: ", or so they made out"


class Doubt(NamedTuple):
    """The log-odds that a sentence is not the user's own, and whether it has a destination."""

    odds: float
    has_destination: bool

    @property
    def is_too_high(self) -> bool:
        """Whether too little shows that the sentence is the user's own."""
        return self.odds > (_MOST_WITH_DESTINATION if self.has_destination else _MOST)

    @property
    def is_hearsay(self) -> bool:
        """Whether the sentence is likely to be someone else's."""
        return self.odds >= _LEAST_FOR_HEARSAY


def doubts(
    sentences: Sequence[str],
    names: frozenset[str] = frozenset(),
    last: str = "",
    following: str = "",
) -> list[Doubt]:
    """Return the doubt about each sentence of one prompt.

    Args:
        names: The user's own names.
        last: The sentence that ended the previous prompt.
        following: The sentence that opened the following one.
    """
    language = language_of(" ".join(sentences))
    read = [_read(sentence, language, names) for sentence in sentences]
    roles = [each for each, _ in read]
    opening = _read(last, language_of(last), names)[0].last_turn if last else -math.inf
    closing = (
        _read(following, language_of(following), names)[0].next_turn if following else -math.inf
    )
    earlier = _carried(opening, [(each.before, each.between) for each in roles])
    later = list(_carried(closing, [(each.after, each.between) for each in reversed(roles)]))
    return [
        Doubt(_either(own.alone, _either(before, after) + own.subject), strict)
        for (own, strict), before, after in zip(read, earlier, later[::-1], strict=True)
    ]


def frame_doubt(sentence: str, note: str) -> Doubt:
    """Return the doubt that is raised by the parts of a sentence which a note leaves out.

    A note shows where the claim starts and ends, so a frame is found even if its words are new.
    """
    words = read_words(sentence, language := language_of(sentence))
    before, after = left_out(words, note, language)
    odds = _either(
        _roles(features(before)).opening if before else -math.inf,
        _roles(features(after)).closing if after else -math.inf,
    )
    strict = has_destination(words)
    return Doubt(odds if strict else odds - _SLACK_FOR_FRAMES, strict)


def _carried(doubt: float, steps: list[tuple[float, float]]) -> Iterator[float]:
    """Yield the doubt that reaches each sentence, given what each raises and lets pass."""
    for raised, passing in steps:
        yield doubt
        doubt = _either(raised, doubt + min(passing, 0))


def _either(one: float, other: float) -> float:
    """Return the logarithm of the sum of two odds."""
    low, high = sorted((one, other))
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@lru_cache(maxsize=2048)  # every note of a session has its prompts read again
def _read(sentence: str, language: str, names: frozenset[str]) -> tuple[Roles, bool]:
    words = read_words(sentence, language, names)
    return _roles(features(words)), has_destination(words)


def _roles(found: set[str]) -> Roles:
    weights = _weights()
    rows = (map(int, weights[feature].split()) for feature in found if feature in weights)
    return Roles(*(sum(column) / UNIT for column in zip(*rows, strict=True)))


@cache
def _weights() -> dict[str, str]:
    """Return each feature's row of weights. Few rows are needed, so they are parsed on use."""
    weights: dict[str, str] = derived("policy/data/speech_weights.txt", _parsed)
    return weights


def _parsed(source: str) -> dict[str, str]:
    return dict(line.split(" ", 1) for line in source.splitlines()[1:])
