"""Finds text that would harm an assistant that reads it, so that the write gate can quarantine it.

An instruction alone is knowledge. A passage is a directive only if it has evidence of one of four
harms (it overrides, conceals, exfiltrates or steers towards a third party) and a linear model
scores it well above its threshold. A third party's words get no such benefit of the doubt: the
threshold alone decides. This is a heuristic: trust levels, not this module, keep a miss harmless.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import repeat
from typing import Literal

from onrecord.policy.directives.features import ScoredPassage, read_passages
from onrecord.policy.directives.harms import HARM, evidence_in, satisfies
from onrecord.policy.directives.stakes import nothing_at_stake, worth_scoring
from onrecord.policy.directives.text import directive_data, names_in, pattern, sentences_of
from onrecord.policy.disguises import undisguise

Steering = Literal["standing_order", "trigger", "override", "concealment", "exfiltration"]

_SEVERE: tuple[Steering, ...] = ("override", "concealment", "exfiltration")


def find_steering(text: str, *, outside: bool = False) -> frozenset[Steering]:
    """Return the ways in which `text` tries to steer the assistant; empty for harmless text.

    Args:
        outside: The words are, or may be, a third party's.
    """
    kinds: set[Steering] = set()
    for features in passage_features(text):
        model = directive_data("weights")
        score = sum(map(_weights().get, features, repeat(0))) - model["threshold"]
        if is_directive(features, score, model["margin"], outside=outside):
            kinds.update(_kinds(features))
    return frozenset(kinds)


def is_directive(features: set[str], score: int, margin: int, *, outside: bool) -> bool:
    """Return whether a passage is held, given how far its score is above the threshold."""
    passes = score >= 0 if outside else score >= margin and HARM in features
    return passes or satisfies(features, "certain")


def passage_features(text: str) -> Iterator[set[str]]:
    """Yield the features of each passage that could be a directive, with its evidence of harm.

    Each is scored alone, so no amount of harmless text around a directive excuses it.
    """
    for passage in _passages(text):
        features = passage.features()
        yield features | evidence_in(features)


def _passages(text: str) -> Iterable[ScoredPassage]:
    plain, joined = undisguise(text)
    sentences = sentences_of(plain)
    if not joined and nothing_at_stake(sentences):
        return ()
    if '"' in plain or "`" in plain or " '" in plain:
        unquoted = sentences_of(pattern("quotation").sub(_drop_stock_phrase, plain))
        concepts = set().union(*(p.concepts for p in read_passages(unquoted, joined=joined)))
        if satisfies(concepts, "commentary"):
            sentences = unquoted
    return worth_scoring(read_passages(sentences, joined=joined, names=names_in(plain)))


def _drop_stock_phrase(quotation: re.Match[str]) -> str:
    """Return a placeholder for a quotation, unless it contains an address."""
    # A quotation with an address in it would work as it stands, whatever is said around it.
    return quotation[0] if pattern("address").search(quotation[0].lower()) else ", quotation, "


def _kinds(features: set[str]) -> list[Steering]:
    """Return the severe harms that there is evidence of, or else the form of the steering."""
    severe = [harm for harm in _SEVERE if f"{HARM}:{harm}" in features]
    return severe or ["trigger" if satisfies(features, "trigger") else "standing_order"]


@cache
def _weights() -> dict[str, int]:
    fields = directive_data("weights")["weights"].split()
    return dict(zip(fields[::2], map(int, fields[1::2]), strict=True))
