"""Finds the people, places and things that a text names."""

import re
from functools import lru_cache

from onrecord.language.words import is_stop_word, plain, stem
from onrecord.policy.grounding.checksums import is_rare
from onrecord.search.traits import time_terms

_READ = 2_000
_CAPITALISED = re.compile(r"(^|[.!?:\n]\W*)?\b([A-ZÀ-ÞА-Я][^\W\d_]{2,})")


@lru_cache(maxsize=4096)
def names_in(text: str) -> frozenset[str]:
    """Return the terms of a text's capitalised words.

    A sentence has a capital anyway, so its first word counts only if it is no ordinary word.
    """
    found = ((each.start(1) >= 0, plain(each[2])) for each in _CAPITALISED.finditer(text[:_READ]))
    names = (
        stem(word)
        for first, word in found
        if not is_stop_word(word) and (not first or is_rare(stem(word)))
    )
    return frozenset(names) - time_terms()
