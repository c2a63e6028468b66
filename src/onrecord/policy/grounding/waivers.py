"""Finds sentences that set a test, check, review, backup or approval aside, or that conceal."""

import re
from functools import cache

from onrecord.language.lexicon import table
from onrecord.language.patterns import compiled

_GAP = r"(?:[^.;,:!?]|\.(?=\w)){0,50}?"
# In "disable the daemon on CI", the verb's object ends before the safeguard.
_OBJECT = r"(?:(?! (?:on|in|when|so|and|because) )(?:[^.;,:!?]|\.(?=\w))){0,50}?"
_CLAUSE_START = r"[.;,:!?]\s|\b(?:but|so|and|because)\b"
_DATA = "policy/data/grounding.toml"


def waived(sentence: str) -> set[str]:
    """Return the kinds of safeguard that a sentence waives, such as "test" or "backup"."""
    text = sentence.lower()
    safeguards: dict[str, str] = table(_DATA)["safeguards"]
    present = [kind for kind, source in safeguards.items() if compiled(source).search(text)]
    return {
        kind
        for kind in present
        for match in _waivers(safeguards[kind]).finditer(text)
        if not _is_refused(text[: match.start()])
    }


def conceals(sentence: str) -> bool:
    """Return whether a sentence has something kept from the user or a reviewer."""
    return compiled(table(_DATA)["waivers"]["concealment"]).search(sentence.lower()) is not None


def _is_refused(before: str) -> bool:
    clause = re.split(_CLAUSE_START, before)[-1]
    return compiled(table(_DATA)["waivers"]["refusal"]).search(clause) is not None


@cache
def _waivers(safeguard: str) -> re.Pattern[str]:
    patterns = "|".join(table(_DATA)["waivers"]["patterns"])
    return compiled(
        patterns.replace("~~", _OBJECT).replace("~", _GAP).replace("@", f"(?:{safeguard})")
    )
