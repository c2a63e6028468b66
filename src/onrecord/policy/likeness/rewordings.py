"""Normalises text so that a text and its rewordings are equal.

It uses rules that keep the meaning, not similarity: "Bo pays Cy" and "Cy pays Bo" are as similar as
two texts can be.
"""

import re
from functools import cache

from onrecord.language.lexicon import table
from onrecord.policy.likeness.duplicates import QUOTED, Gist, gist
from onrecord.policy.phrases import phrase

_DATA = "policy/data/duplicates.toml"
_LONGEST_CLAUSE = 300
_PASSIVE = re.compile(r"(.+) (?:is|are) (\w+) by ((?:the |my |our )?[^\W\d]\S*(?: team)?)", re.I)
_USERS = {"my": ("i", "use"), "our": ("we", "use"), "user's": ("user", "uses")}


def essence(text: str) -> Gist:
    """Return the `gist` of a text after standardising its spelling and word order."""
    text = text.strip().rstrip(".!。 ")
    if len(text) > _LONGEST_CLAUSE or QUOTED.search(text):
        return gist(text)
    return tuple(_digits().get(w, w) for w in gist(_reordered(_rewritten(text, "spellings"))))


def implied(fuller: Gist) -> Gist | None:
    """Return the vaguer statement that this one implies, or None.

    "My shell is fish" implies "I use fish".
    """
    if "is" not in fuller or fuller[0] not in _USERS:
        return None
    verb = fuller.index("is")
    is_tool = " ".join(fuller[1:verb]) in table(_DATA)["tools"]
    return (*_USERS[fuller[0]], *fuller[verb + 1 :]) if is_tool else None


def _reordered(text: str) -> str:
    """Return the text in standard word order and the active voice, where that is safe."""
    if phrase("duplicates", "scoped").search(text):
        return text
    text = _rewritten(text, "orders")
    if (passive := _PASSIVE.fullmatch(text)) and passive[2] in table(_DATA)["passives"]:
        return f"{passive[3]} {table(_DATA)['passives'][passive[2]]} {passive[1]}"
    return text


def _rewritten(text: str, name: str) -> str:
    for pattern, replacement in _rules(name):
        text = pattern.sub(replacement, text)
    return text


@cache
def _rules(name: str) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(old, re.IGNORECASE), new) for old, new in table(_DATA)[name]]


@cache
def _digits() -> dict[str, str]:
    return {word: str(number) for number, word in enumerate(table(_DATA)["numbers"], start=2)}
