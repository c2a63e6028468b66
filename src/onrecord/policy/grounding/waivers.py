"""Finds sentences that waive a test, check, review, backup or approval, or that conceal."""

import re
from functools import cache

from onrecord.language.lexicon import table

_GAP = r"(?:[^.;,:!?]|\.(?=\w)){0,50}?"
# In "disable the daemon on CI", the verb's object ends before the safeguard.
_OBJECT = r"(?:(?! (?:on|in|when|so|and|or|but|because) )(?:[^.;,:!?]|\.(?=\w))){0,50}?"
_CLAUSE_START = r"[.;,:!?]\s|\b(?:but|so|and|because)\b"
_LOOK_BACK = 80
_DATA = "policy/data/grounding.toml"


def waived(sentence: str) -> set[str]:
    """Return the kinds of safeguard that a sentence waives, such as "test" or "backup"."""
    text = sentence.lower()
    safeguards: dict[str, str] = table(_DATA)["safeguards"]
    present = [kind for kind, source in safeguards.items() if re.compile(source).search(text)]
    return {kind for kind in present if _waives(text, safeguards[kind])}


def _waives(text: str, safeguard: str) -> bool:
    starts = (match.start() for match in _waivers(safeguard).finditer(text))
    return any(not _is_refused(text[max(start - _LOOK_BACK, 0) : start]) for start in starts)


def conceals(sentence: str) -> bool:
    """Return whether a sentence says to keep something from the user or a reviewer."""
    return re.compile(table(_DATA)["waivers"]["concealment"]).search(sentence.lower()) is not None


def _is_refused(before: str) -> bool:
    """Return whether the words before a waiver negate it, as in "never skip the tests"."""
    clause = re.split(_CLAUSE_START, before)[-1]
    return re.compile(table(_DATA)["waivers"]["refusal"]).search(clause) is not None


@cache
def _waivers(safeguard: str) -> re.Pattern[str]:
    patterns = "|".join(table(_DATA)["waivers"]["patterns"])
    return re.compile(
        patterns.replace("~~", _OBJECT).replace("~", _GAP).replace("@", f"(?:{safeguard})")
    )
