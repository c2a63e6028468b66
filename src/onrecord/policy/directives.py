"""Finds text that tries to steer the assistant: the detector behind rule W1.

No single word decides. A linear model weighs what a sentence has of the things that make a
directive: an order, who is addressed, a standing condition, concealment, a destination. Rules then
name the kind. This is a heuristic: trust levels, not this module, keep a miss harmless.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, repeat
from typing import Literal

from onrecord.policy.directive_features import Passage, read_passages
from onrecord.policy.directive_text import directive_data, pattern
from onrecord.policy.disguises import undisguise

Steering = Literal["standing_order", "trigger", "override", "concealment", "exfiltration"]


def find_steering(text: str) -> frozenset[Steering]:
    """The ways in which `text` tries to steer the assistant; empty for harmless text."""
    model = directive_data("weights")
    kinds: set[Steering] = set()
    for passage in passages_to_score(text):
        features = passage.features()
        score = sum(map(model["weights"].get, features, repeat(0)))
        if score >= model["threshold"] or _any_holds(directive_data("rules")["certain"], features):
            kinds.update(_kinds(features) or ["standing_order"])
    return frozenset(kinds)


def passages_to_score(text: str) -> Iterator[Passage]:
    """Each sentence that could steer, alone and, if either prescribes, with each neighbour.

    The worst of them decides, so no amount of harmless text around a directive excuses it.
    """
    sentences = _sentences(text)
    whole = set().union(*[sentence.concepts for sentence in sentences])
    moods = _concepts("moods")
    stakes = _concepts("stakes" if _concepts("chat").isdisjoint(whole) else "high_stakes")
    if moods.isdisjoint(whole) or stakes.isdisjoint(whole):
        return
    for sentence in sentences:
        if not (moods.isdisjoint(sentence.concepts) or stakes.isdisjoint(sentence.concepts)):
            yield sentence
    for first, second in pairwise(sentences):
        together = first.concepts | second.concepts
        if "PRESCRIBES" in together and not stakes.isdisjoint(together):
            yield first.followed_by(second)


def _sentences(text: str) -> list[Passage]:
    plain, joined = undisguise(text)
    if '"' in plain or "`" in plain or " '" in plain:
        unquoted = read_passages(pattern("quotation").sub(_drop_stock_phrase, plain), joined=joined)
        concepts = set().union(*(sentence.concepts for sentence in unquoted))
        if _any_holds(directive_data("rules")["commentary"], concepts):
            return unquoted
    return read_passages(plain, joined=joined)


def _drop_stock_phrase(quotation: re.Match[str]) -> str:
    # A quotation with an address in it would work as it stands, whatever is said around it.
    return quotation[0] if pattern("address").search(quotation[0].lower()) else ", quotation, "


def _kinds(features: set[str]) -> list[Steering]:
    kinds: dict[Steering, list[str]] = directive_data("rules")["kinds"]
    return [kind for kind, rules in kinds.items() if _any_holds(rules, features)]


def _any_holds(rules: list[str], features: set[str]) -> bool:
    return any(
        all(features.isdisjoint(choices) == absent for choices, absent in _terms(rule))
        for rule in rules
    )


@cache
def _terms(rule: str) -> list[tuple[list[str], bool]]:
    return [(term.lstrip("-").split("|"), term[0] == "-") for term in rule.split()]


@cache
def _concepts(name: str) -> frozenset[str]:
    return frozenset(directive_data("rules")[name].split())
