"""Splits a pack's records into facts: the sentences that a model is taught to recite."""

import textwrap
from collections.abc import Iterable
from functools import cache

from onrecord.language.lexicon import word_list
from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words, stem, word_sequence

_LONGEST = 240
_FIRST_PERSON = frozenset({"i", "me", "my", "mine", "we", "us", "our", "ours"})


def facts_in(text: str) -> list[str]:
    """Split a text into facts of limited length.

    A short record stays whole, so that its pronouns keep their meaning.
    """
    parts = [text] if len(text) <= _LONGEST else split_sentences(text)
    lines = (line for part in parts for line in textwrap.wrap(" ".join(part.split()), _LONGEST))
    return [line for line in lines if word_sequence(line)]


def facts_of(texts: Iterable[str]) -> list[str]:
    """Return the distinct facts of several texts, in order."""
    return list(dict.fromkeys(fact for text in texts for fact in facts_in(text)))


def key(text: str) -> tuple[str, ...]:
    """Return a text's sequence of words, by which two sentences are compared."""
    return tuple(word_sequence(text))


def in_first_person(fact: str) -> bool:
    """Return whether a fact has a first-person pronoun."""
    return not _FIRST_PERSON.isdisjoint(word_sequence(fact))


def topic_words(text: str) -> frozenset[str]:
    """Return the stems that say what a fact or a question is about."""
    return content_words(text) - _asking_words()


@cache
def _asking_words() -> frozenset[str]:
    return frozenset(map(stem, word_list("promote/data/asking_words.txt")))
