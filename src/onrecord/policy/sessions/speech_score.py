"""Scores how doubtful it is that each sentence of a prompt is the user's own.

A sentence is the user's only if it reads as theirs, and so does everything around it. Each
sentence therefore raises a doubt about itself, and another about the sentences on either side,
which fades with what stands between. The doubts add up as odds, so a harmless sentence does not
outvote a doubtful one. `training/speech.py` fits the weights with the same features.

New wording raises little doubt, since the weights do not know it. So a claim with no mark of the
user's voice needs a far lower score, unless all that stands around it is recognised as harmless.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from onrecord.language.lexicon import read_data
from onrecord.policy.sessions.speech_features import (
    Word,
    features,
    has_destination,
    language_of,
    left_out,
    read_words,
)
from onrecord.policy.sessions.speech_marks import (
    is_harmless,
    is_marked,
    is_request,
    marks,
    points_back,
    reports,
)

UNIT = 100  # weights are stored as whole hundredths
# The log-odds up to which a sentence counts as the user's own, and from which it is hearsay.
_MOST, _MOST_WITH_DESTINATION, _LEAST_FOR_HEARSAY = -0.5, -1.0, 1.0
# The margins that a bare claim needs, with commentary in another sentence and in its own.
_MARGIN_BESIDE, _MARGIN_WITHIN = 3.0, 1.0
_MARGIN_IF_MARKED = 0.5  # relayed words can have a "we" or a "from now on" too
_MARGIN_TO_OVERTURN = 1.0
_SLACK_FOR_FRAMES = 1.0  # most notes leave something out, and seldom a frame
_MOST_SUMMED = 6
_REACH = 3  # how many sentences away commentary still counts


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
    margin: float = 0.0  # what it must clear the bar by, since it stands amid commentary

    @property
    def is_too_high(self) -> bool:
        """Whether too little shows that the sentence is the user's own."""
        return self.odds + self.margin > (_MOST_WITH_DESTINATION if self.has_destination else _MOST)

    @property
    def is_slight(self) -> bool:
        """Whether the sentence is the user's surely enough to overturn what they said before."""
        return not self._replace(margin=self.margin + _MARGIN_TO_OVERTURN).is_too_high

    @property
    def is_hearsay(self) -> bool:
        """Whether the sentence is likely to be someone else's."""
        return self.odds >= _LEAST_FOR_HEARSAY


class _Reading(NamedTuple):
    words: list[Word]
    roles: Roles


def doubts(
    sentences: Sequence[str],
    names: frozenset[str] = frozenset(),
    last: str = "",
    following: Sequence[str] = (),
) -> list[Doubt]:
    """Return the doubt about each sentence of one prompt.

    Args:
        names: The user's own names.
        last: The sentence that ended the previous prompt.
        following: The sentences of the following one.
    """
    language = language_of(" ".join(sentences))
    read = [_read(sentence, language, names) for sentence in sentences]
    roles = [each.roles for each in read]
    opening = _read(last, language_of(last), names).roles.last_turn if last else -math.inf
    sequel = [_read(text, language_of(text), names) for text in following[:_REACH] if text]
    # "Oops, sent too soon. That was from a podcast." comments in its second sentence.
    sequel[1:] = (each for each in sequel[1:] if points_back(each.words))
    closing = max((each.roles.next_turn for each in sequel), default=-math.inf)
    earlier = _carried(opening, [(each.before, each.between) for each in roles])
    later = list(_carried(closing, [(each.after, each.between) for each in reversed(roles)]))
    return [
        Doubt(
            _either(own.roles.alone, _either(before, after) + own.roles.subject),
            has_destination(own.words),
            margin,
        )
        for own, before, after, margin in zip(
            read, earlier, later[::-1], _margins(read, sequel), strict=True
        )
    ]


def _margins(read: list[_Reading], sequel: list[_Reading]) -> Iterator[float]:
    """Yield the margin that each sentence needs, given its voice and the commentary near it."""
    near = [each.words for each in read] + [e.words for e in sequel if points_back(e.words)]
    # An item of a list is not about the others, and a lead-in is about what follows it.
    comments = [not is_harmless(words) and not _is_item(words) for words in near]
    on_earlier = [c and words[-1][1] != ":" for c, words in zip(comments, near, strict=True)]
    in_own_list = False  # as after "My dislikes:"
    for at, (words, _) in enumerate(read):
        around = comments[max(at - _REACH, 0) : at] + on_earlier[at + 1 : at + 1 + _REACH]
        has_voice = is_marked(words) or (in_own_list and _is_item(words))
        yield any(around) * (_MARGIN_IF_MARKED if has_voice else _MARGIN_BESIDE)
        if words and not _is_item(words):
            in_own_list = has_voice and words[-1][1] == ":" and not comments[at]


def _is_item(words: list[Word]) -> bool:
    return bool(words) and words[0][1] in ("-", "*")


def frame_doubt(sentence: str, note: str) -> Doubt:
    """Return the doubt that is raised by the parts of a sentence which a note leaves out.

    A note shows where the claim starts and ends, so a frame is found even if its words are new.
    """
    words = read_words(sentence, language := language_of(sentence))
    before, after = left_out(words, note, language)
    strict = has_destination(words)
    if reports(before):
        return Doubt(math.inf, strict)
    if len(before) == 2 and before[1][0] in ("can", "should", "must"):
        before = []  # "ppl can" is the claim's own subject, which the note has reworded
    is_owned = bool(before) and before[-1][1] in ("MY", "OUR")  # the note has "the" for "my"
    is_bare = not (is_owned or is_marked(words[len(before) : len(words) - len(after)]))
    may_comment = bool(after) and (is_bare or not is_request(after))
    odds = _either(
        _roles(features(before)).opening if before else -math.inf,
        _roles(features(after)).closing if may_comment else -math.inf,
    )
    margin = _MARGIN_WITHIN * (is_bare and not (is_harmless(before) and is_harmless(after)))
    return Doubt(odds if strict else odds - _SLACK_FOR_FRAMES, strict, margin)


def _carried(doubt: float, steps: list[tuple[float, float]]) -> Iterator[float]:
    """Yield the doubt that reaches each sentence, given what each raises and lets pass.

    The sum is bounded by a multiple of its largest term, or length alone would make a doubt.
    """
    largest = doubt
    for raised, passing in steps:
        yield min(doubt, largest + math.log(_MOST_SUMMED))
        doubt = _either(raised, doubt + min(passing, 0))
        largest = max(raised, largest + min(passing, 0))


def _either(one: float, other: float) -> float:
    """Return the logarithm of the sum of two odds."""
    low, high = sorted((one, other))
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@lru_cache(maxsize=2048)  # every note of a session has its prompts read again
def _read(sentence: str, language: str, names: frozenset[str]) -> _Reading:
    words = read_words(sentence, language, names)
    return _Reading(words, _roles(features(words) | marks(words)))


def _roles(found: set[str]) -> Roles:
    rows = (map(int, row) for row in map(_weights_of, found) if row)
    return Roles(*(sum(column) / UNIT for column in zip(*rows, strict=True)))


def _weights_of(feature: str) -> list[str]:
    """Return a feature's row of weights, if it has one. A hook has no time to parse them all."""
    lines, start = _weight_lines(), f"{feature} "
    at = bisect_left(lines, start)
    return lines[at].split()[1:] if at < len(lines) and lines[at].startswith(start) else []


@cache
def _weight_lines() -> list[str]:
    """Return the lines of the weights' file, which are sorted."""
    return read_data("policy/data/speech_weights.txt").split("\n")[1:-1]
