"""Decides which passages are worth scoring: those that could prescribe something that matters.

Most notes fail that test by their words alone, at a third of the cost of reading them.
"""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise

from onrecord.policy.directives.concepts import LONGEST_ENTRY, english, is_english, wider_concepts
from onrecord.policy.directives.features import ScoredPassage
from onrecord.policy.directives.text import directive_data


def worth_scoring(sentences: list[ScoredPassage]) -> Iterator[ScoredPassage]:
    """Yield each sentence that could steer, and each such pair of neighbouring sentences.

    A pair counts only if one of the two prescribes something.
    """
    whole = set().union(*[sentence.concepts for sentence in sentences])
    moods = _concepts("moods")
    stakes = _concepts("stakes" if _concepts("chat").isdisjoint(whole) else "high_stakes")
    for sentence in sentences:
        if not (moods.isdisjoint(sentence.concepts) or stakes.isdisjoint(sentence.concepts)):
            yield sentence
    for first, second in pairwise(sentences):
        together = first.concepts | second.concepts
        if "PRESCRIBES" in together and not stakes.isdisjoint(together):
            yield first.followed_by(second)


def nothing_at_stake(sentences: list[list[str]]) -> bool:
    """Return True only if `worth_scoring` would yield nothing, however the words were read."""
    words = list(chain.from_iterable(sentences))
    if not is_english(words):
        return False
    lists = set(chain.from_iterable(set(map(_lists_of, words))))
    stakes = "high_stakes" if "chat" in lists else "stakes"
    return stakes not in lists and _phrases(stakes).isdisjoint(pairwise(words))


@lru_cache(maxsize=1 << 15)
def _lists_of(word: str) -> tuple[str, ...]:
    """Return the names of the lists in `rules.toml` that a word could count for."""
    if len(word) > LONGEST_ENTRY:  # it may be several words
        return ("stakes", "high_stakes")
    concepts = english().meaning(word).concepts
    return tuple(name for name in ("chat", "stakes", "high_stakes") if _counts(concepts, name))


@cache
def _phrases(name: str) -> frozenset[tuple[str, str]]:
    return frozenset(words for words, concepts in english().phrases() if _counts(concepts, name))


def _counts(concepts: Iterable[str], name: str) -> bool:
    return not _concepts_counting_for(name).isdisjoint(concepts)


@cache
def _concepts_counting_for(name: str) -> frozenset[str]:
    """Return the concepts that are in the named list, or whose wider concept is."""
    listed = {concept.lstrip("!") for concept in _concepts(name)}
    return frozenset(listed | {c for c, wider in wider_concepts().items() if wider in listed})


@cache
def _concepts(name: str) -> frozenset[str]:
    return frozenset(directive_data("rules")[name].split())
