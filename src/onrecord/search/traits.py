"""Packs what ranking needs to know of a text, besides its terms, into one small integer."""

from collections.abc import Sequence
from functools import cache

from onrecord.language.lexicon import word_list
from onrecord.language.words import stem

ASKS = 1
ENDS_ASKING = 2
DATED = 4  # it mentions a time
SPOKEN = 8  # it opens with a speaker's name and a colon
LENGTH_SHIFT = 4  # the higher bits count its characters

_LONGEST_NAME = 30
_MOST_NAME_WORDS = 3


def traits_of(text: str, terms: Sequence[str]) -> int:
    """Return a text's trait flags, with its length in the higher bits."""
    traits = len(text) << LENGTH_SHIFT
    if "?" in text or "？" in text:
        traits |= ASKS | ENDS_ASKING * text.rstrip().endswith(("?", "？"))
    name, colon, _ = text[:_LONGEST_NAME].partition(": ")
    if colon and len(name.split()) <= _MOST_NAME_WORDS:
        traits |= SPOKEN
    return traits if time_terms().isdisjoint(terms) else traits | DATED


@cache
def time_terms() -> frozenset[str]:
    """Return the terms that refer to a time, including years."""
    years = map(str, range(1950, 2100))
    return frozenset((*map(stem, word_list("language/data/time_words.txt")), *years))
