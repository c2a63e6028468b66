"""Matches records against a whole prompt, most of whose words are irrelevant."""

from collections.abc import Mapping
from functools import cache

from onrecord.language.lexicon import word_list
from onrecord.language.words import content_words, stem
from onrecord.search.terms import Query, index_terms

# A term in this many records says too little to search by, and would cost the most.
COMMON = 400
_MOST_POSTINGS = 700
_MOST_TERMS = 48
_SHARE_OF_RECORD = 0.3
_SHARE_OF_PROMPT = 0.5


def telling_terms(frequencies: Mapping[str, int]) -> tuple[str, ...]:
    """Return the rarest terms that occur in any record, as many as can be searched quickly."""
    chosen: list[str] = []
    postings = 0
    for term in sorted(frequencies, key=frequencies.__getitem__):
        postings += frequencies[term]
        if frequencies[term] >= COMMON or postings > _MOST_POSTINGS or len(chosen) == _MOST_TERMS:
            break
        chosen += [term] if frequencies[term] else []
    return tuple(chosen)


def really_matches(text: str, query: Query) -> bool:
    """Return whether a record's text is relevant to a prompt.

    It is if they share an identifier, or if their shared words are not all everyday ones and make
    up much of either.
    """
    asked, stored = set(query.terms), content_words(text)
    shared = asked.intersection(index_terms(text))
    if shared.intersection(query.identifiers):
        return True
    of_record, of_prompt = len(shared) / max(len(stored), 1), len(shared) / max(len(asked), 1)
    if shared <= everyday_words():
        return False
    if len(shared) == 1:
        return of_prompt >= _SHARE_OF_PROMPT or (of_record >= _SHARE_OF_RECORD and of_prompt >= 0.2)
    return of_record >= _SHARE_OF_RECORD or of_prompt >= _SHARE_OF_PROMPT


@cache
def everyday_words() -> set[str]:
    """Return the stems of words that are too common to show relevance alone."""
    return set(map(stem, word_list("language/data/everyday_words.txt")))
