"""A cheap pre-check for status claims.

Most texts then need no clause parsing, and hooks need not import the parser.
"""

from functools import cache
from typing import Any

from onrecord.language.lexicon import table

_TO_SPACES = bytes(code if chr(code).isalpha() else 32 for code in range(256))
_ENOUGH = frozenset(("still", "yet", "currently", "hasn", "haven"))
_PERFECT = frozenset(("has", "have", "ve", "been"))


def may_claim_status(text: str) -> bool:
    """Return False only for a text that `status_claims.is_status_claim` would reject."""
    if not text.isascii() or "[ ]" in text:
        return True
    words = text.lower().encode().translate(_TO_SPACES).decode().split()
    distinct, spaced = set(words), f" {' '.join(words)} "
    if distinct & _ENOUGH or (distinct & _PERFECT and distinct & _negating_words()):
        return True
    if " un" in spaced and any(w[:2] == "un" and w[-1] in "dnty" for w in distinct):
        return True
    phrases = _phrases()
    return any(phrase in spaced for word in phrases.keys() & distinct for phrase in phrases[word])


def _data() -> dict[str, Any]:
    return table("policy/data/status_claims.toml")


@cache
def _phrases() -> dict[str, list[str]]:
    """Return the status phrases, indexed by their longest word."""
    listed = ",".join(_data()["phrases"][name] for name in ("open", "down", "temporary"))
    phrases: dict[str, list[str]] = {}
    for words in map(str.split, listed.lower().split(",")):
        phrases.setdefault(max(words, key=len), []).append(f" {' '.join(words)} ")
    return phrases


@cache
def _negating_words() -> frozenset[str]:
    """Return the words that turn "has been done" into "is not done"."""
    listed = " ".join(_data()["words"][name] for name in ("negative", "nobody", "prospective"))
    return frozenset((*listed.replace("'", " ").split(), "be"))
