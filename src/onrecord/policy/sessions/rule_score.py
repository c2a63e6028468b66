"""Scores how likely one sentence of the user's is to hold in later sessions.

A linear model weighs the sentence's words, its grammatical outline, and the signs that
`data/capture.toml` lists. `training/rules.py` fits the weights with the same features.
"""

import math
import re
from functools import cache
from itertools import pairwise

from onrecord.language.lexicon import derived
from onrecord.language.words import is_stop_word, is_unspaced, stem
from onrecord.policy.phrases import occurs, phrase

BIAS = "BIAS"
UNIT = 100  # weights are stored as whole hundredths
SIGNS = (
    *("standing", "general_order", "custom", "correction", "complaint", "generic", "norm"),
    *("practice", "notice", "temporary", "particular", "manners"),
)

_TOKEN = r"[\w'’]+(?:[-./_:]\w+)*/?|[,:;(]"
_QUOTED = r"""["“][^"”]{12,}["”]"""
_ALWAYS = r"(?i)\b(?:all?wa(?:ys?|sy)|awlays|alwyas)\b"  # as it is mistyped
_ENDINGS = ("ing", "ed", "ly", "ss", "s")


def score(sentence: str) -> float:
    """Return the log-odds that a sentence lasts."""
    weights, found = _weights(), features(sentence)
    total = sum(weights.get(feature, 0) for feature in found)
    return (total * scale(len(found)) + weights[BIAS]) / UNIT


def scale(count: int) -> float:
    """Return the factor for each of `count` features, which offsets a sentence's length."""
    return 6 / math.sqrt(count)


def features(sentence: str) -> set[str]:
    """Return words (`~stem`), runs of words and of their forms (`a>b`), and signs (`NAME`)."""
    text = core(sentence)
    words = _words(text)
    outline = ["^", *map(_form, words), "$"]
    found = {f"~{stem(word)}" for word in words} | {*outline, f"length{min(len(words) // 6, 6)}"}
    found.update(map(">".join, (*pairwise(["^", *words, "$"]), *pairwise(outline))))
    found.update(map(">".join, zip(outline, outline[1:], outline[2:], strict=False)))
    return found | {name.upper() for name in SIGNS if occurs("capture", name, text)}


def core(sentence: str) -> str:
    """Return a sentence without what leads into it, and without the words that it quotes."""
    text = re.compile(_ALWAYS).sub("always", re.compile(_QUOTED).sub("quotation", sentence))
    return phrase("capture", "lead_in").sub("", text)


def _words(text: str) -> list[str]:
    found = (t.replace("'", "").replace("’", "") for t in re.compile(_TOKEN).findall(text.lower()))
    return [part for word in found if word for part in (word if is_unspaced(word[-1]) else [word])]


def _form(word: str) -> str:
    """Return a function word unchanged, and for any other word only its class or its ending."""
    if word in ",:;(" or is_stop_word(word):
        return word
    if not word.isalpha():
        return "9" if word.isdigit() else "*."
    return "*" + next((e for e in _ENDINGS if word.endswith(e) and len(word) > len(e) + 1), "")


@cache
def _weights() -> dict[str, int]:
    weights: dict[str, int] = derived("policy/data/lasting_weights.txt", _parsed)
    return weights


def _parsed(source: str) -> dict[str, int]:
    rows = (line.split() for line in source.splitlines() if not line.startswith("# "))
    return {name: int(weight) for name, weight in rows}
