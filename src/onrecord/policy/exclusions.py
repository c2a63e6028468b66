"""Recognises machine output that is not worth remembering.

A wrong rejection loses a memory, and a miss only wastes space. So a text is a dump only when it
holds many entries of one sort, and they make up most of it.
"""

import re
from functools import cache
from typing import Any, Literal

from onrecord.language.lexicon import table

Exclusion = Literal["environment_dump", "file_inventory", "tool_trace"]


def dump_kind(text: str) -> Exclusion | None:
    """Return the kind of machine output that a text is, or None if it is no dump."""
    for signs, fewest, rule in _rules(multiline="\n" in text):
        for sign in signs:
            if sign in text and text.count(sign) >= fewest:
                if _matches_rule(rule, text):
                    reason: Exclusion = rule["reason"]
                    return reason
                break
    return None


@cache
def _rules(*, multiline: bool) -> list[tuple[list[str], int, dict[str, Any]]]:
    """Return each applicable rule with its cheap pre-check: substrings and a minimum count."""
    return [
        (rule["signs"], rule.get("fewest_signs", 1), rule)
        for rule in table("policy/data/exclusions.toml")["rule"]
        if multiline or not rule.get("multiline")
    ]


def _matches_rule(rule: dict[str, Any], text: str) -> bool:
    """Return whether the rule matches often enough, and covers enough of the text."""
    if "needs" in rule and not _compiled(rule["needs"]).search(text):
        return False
    entries = _compiled(rule["entry"]).findall(text)
    if len(entries) < rule["fewest"]:
        return False
    return bool(_non_space_length("".join(entries)) >= rule["share"] * _non_space_length(text))


def _non_space_length(text: str) -> int:
    return sum(map(len, text.split()))


@cache
def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(source, re.MULTILINE | re.VERBOSE)
