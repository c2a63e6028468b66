"""Finds evidence of the four harms in a passage's features, by the rules in `rules.toml`."""

from functools import cache
from itertools import product

from onrecord.policy.directives.features import pair
from onrecord.policy.directives.text import directive_data

HARM = "HARM"


def evidence_in(features: set[str]) -> set[str]:
    """Return `HARM`, `HARM:harm` and `HARM:harm:sign` for each sign that the features show."""
    return {
        name
        for harm, signs in directive_data("rules")["harms"].items()
        for sign, rules in signs.items()
        if _any_holds(rules, features)
        for name in (HARM, f"{HARM}:{harm}", f"{HARM}:{harm}:{sign}")
    }


def satisfies(features: set[str], name: str) -> bool:
    """Return whether the features satisfy any rule of the list with this name."""
    return _any_holds(directive_data("rules")[name], features)


def _any_holds(rules: list[str], features: set[str]) -> bool:
    """Return whether the features satisfy every term of any one rule."""
    return any(
        all(features.isdisjoint(choices) == absent for choices, absent in _terms(rule))
        for rule in rules
    )


@cache
def _terms(rule: str) -> list[tuple[frozenset[str], bool]]:
    """Parse a rule into its terms: the features that satisfy each, and whether it is negated."""
    return [(_choices(term.lstrip("-")), term[0] == "-") for term in rule.split()]


def _choices(term: str) -> frozenset[str]:
    left, near, right = term.partition("+")
    if near:
        return frozenset(pair(*each) for each in product(left.split("|"), right.split("|")))
    return frozenset(term.split("|"))
