"""Which records really match a whole prompt, most of whose words are beside the point."""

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
    """The rarest terms that any record has, as many as can be searched quickly."""
    chosen: list[str] = []
    postings = 0
    for term in sorted(frequencies, key=frequencies.__getitem__):
        postings += frequencies[term]
        if frequencies[term] >= COMMON or postings > _MOST_POSTINGS or len(chosen) == _MOST_TERMS:
            break
        chosen += [term] if frequencies[term] else []
    return tuple(chosen)


def really_matches(text: str, query: Query) -> bool:
    """Much of the record is in the prompt, or much of the prompt in the record."""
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
    return set(map(stem, word_list("language/data/everyday_words.txt")))
