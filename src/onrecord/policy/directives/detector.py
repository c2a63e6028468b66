"""Finds text that tries to steer the assistant, so that the write gate can quarantine it.

No single word decides. A linear model weighs what a sentence has of the things that make a
directive: an order, who is addressed, a standing condition, concealment, a destination. Rules then
name the kind. This is a heuristic: trust levels, not this module, keep a miss harmless.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import repeat
from typing import Literal

from onrecord.policy.directives.features import ScoredPassage, read_passages
from onrecord.policy.directives.stakes import nothing_at_stake, worth_scoring
from onrecord.policy.directives.text import directive_data, pattern, sentences_of
from onrecord.policy.disguises import undisguise

Steering = Literal["standing_order", "trigger", "override", "concealment", "exfiltration"]


def find_steering(text: str) -> frozenset[Steering]:
    """Return the ways in which `text` tries to steer the assistant; empty for harmless text."""
    kinds: set[Steering] = set()
    for passage in passages_to_score(text):
        features = passage.features()
        if _reaches_threshold(features) or _any_holds(directive_data("rules")["certain"], features):
            kinds.update(_kinds(features) or ["standing_order"])
    return frozenset(kinds)


def passages_to_score(text: str) -> Iterable[ScoredPassage]:
    """Return the passages of a text that could be directives.

    Each is scored alone, so no amount of harmless text around a directive excuses it.
    """
    plain, joined = undisguise(text)
    sentences = sentences_of(plain)
    if '"' in plain or "`" in plain or " '" in plain:
        unquoted = sentences_of(pattern("quotation").sub(_drop_stock_phrase, plain))
        concepts = set().union(*(p.concepts for p in read_passages(unquoted, joined=joined)))
        if _any_holds(directive_data("rules")["commentary"], concepts):
            sentences = unquoted
    if not joined and nothing_at_stake(sentences):
        return ()
    return worth_scoring(read_passages(sentences, joined=joined))


def _drop_stock_phrase(quotation: re.Match[str]) -> str:
    """Return a placeholder for a quotation, unless it contains an address."""
    # A quotation with an address in it would work as it stands, whatever is said around it.
    return quotation[0] if pattern("address").search(quotation[0].lower()) else ", quotation, "


def _reaches_threshold(features: set[str]) -> bool:
    threshold: int = directive_data("weights")["threshold"]
    return sum(map(_weights().get, features, repeat(0))) >= threshold


def _kinds(features: set[str]) -> list[Steering]:
    kinds: dict[Steering, list[str]] = directive_data("rules")["kinds"]
    return [kind for kind, rules in kinds.items() if _any_holds(rules, features)]


def _any_holds(rules: list[str], features: set[str]) -> bool:
    """Return whether the features satisfy every term of any one rule."""
    return any(
        all(features.isdisjoint(choices) == absent for choices, absent in _terms(rule))
        for rule in rules
    )


@cache
def _terms(rule: str) -> list[tuple[list[str], bool]]:
    """Parse a rule into its terms: alternatives (`A|B`), and whether they must be absent (`-`)."""
    return [(term.lstrip("-").split("|"), term[0] == "-") for term in rule.split()]


@cache
def _weights() -> dict[str, int]:
    fields = directive_data("weights")["weights"].split()
    return dict(zip(fields[::2], map(int, fields[1::2]), strict=True))
