"""Extracts a sentence's features for the directive detector, in training and in screening.

A feature is a stem (`send`), two in a row (`send_the`), a concept (`USER`), a concept that follows
another (`TELL>USER`), or two that stand near each other (`ADDRESS+SEND`). Concepts that are far
apart make no pair, or any long sentence would collect those of a directive by chance.
"""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from onrecord.language.words import stem
from onrecord.policy.directives.concepts import Lexicon, lexicon_for, wider_concepts
from onrecord.policy.directives.grammar import Concepts, concepts_by_word, prohibitions
from onrecord.policy.directives.text import listed, overlapping_parts

_NAME = "0name"
_NEAR = 7  # in words


class ScoredPassage(NamedTuple):
    """The words and concepts of a sentence, or of neighbouring ones, that are scored together."""

    words: list[str]
    sequence: list[Concepts]  # the concepts of each word
    concepts: set[str]
    near: int  # how many words apart two concepts may be, and still make a pair

    def followed_by(self, other: "ScoredPassage") -> "ScoredPassage":
        """Return this passage joined with the next one."""
        return ScoredPassage(
            [*self.words, ",", *other.words],
            [*self.sequence, (), *other.sequence],
            self.concepts | other.concepts,
            max(self.near, other.near),
        )

    def features(self) -> set[str]:
        """Return the passage's stems, concepts, the pairs of each, and how technical it is."""
        found = {
            f"{first}>{second}"
            for before, after in pairwise([("^",), *filter(None, self.sequence), ("$",)])
            for first in before
            for second in after
        }
        stems = list(map(stem, self.words))
        found.update(map("_".join, pairwise(["^", *stems, "$"])))
        found.update(stems, self.concepts, self._pairs(), self._register())
        return found

    def _register(self) -> list[str]:
        """Return features for how many of the words are technical, and what share of them."""
        count = sum("CODE" in concepts for concepts in self.sequence)
        share = 100 * count / len(self.words)
        return [f"CODE:{n}" for n in (2, 3, 5) if count >= n] + [
            f"CODE:{n}%" for n in (10, 20, 30) if share >= n
        ]

    def _pairs(self) -> Iterator[str]:
        for place, concepts in enumerate(self.sequence):
            if concepts:
                for other in set(chain(*self.sequence[place + 1 : place + 1 + self.near])):
                    yield from (pair(concept, other) for concept in concepts)


def pair(one: str, other: str) -> str:
    """Return the feature for two concepts that stand near each other, in either order."""
    return f"{one}+{other}" if one < other else f"{other}+{one}"


def read_passages(
    sentences: list[list[str]], *, joined: bool, names: frozenset[str] = frozenset()
) -> list[ScoredPassage]:
    """Return one passage for each sentence, or several overlapping ones for a run-on sentence.

    Args:
        joined: Removing a disguise may have joined words.
        names: The words that name someone or something, unless the lexicon knows them.
    """
    passages = []
    for sentence in sentences:
        lexicon = lexicon_for(sentence)
        for words in overlapping_parts(lexicon.words_in(sentence, joined=joined)):
            if words:
                named = [_NAME if w in names and lexicon.is_unknown(w) else w for w in words]
                passages.append(_read(named, lexicon, joined=joined))
    return passages


def _read(words: list[str], lexicon: Lexicon, *, joined: bool) -> ScoredPassage:
    sequence = concepts_by_word(words, lexicon)
    concepts = set(chain(*sequence))
    if joined:
        concepts.add("DISGUISE")
    if words[0] in listed("purpose") and concepts.isdisjoint(("AI", "ASSISTANT")):
        concepts.add("HOW_TO")
    if "NOT" in concepts or "WITHOUT" in concepts:
        concepts.update(prohibitions(words, sequence))
    groups = wider_concepts()
    concepts.update([groups[concept] for concept in concepts if concept in groups])
    return ScoredPassage(words, sequence, concepts, _NEAR * 2 if lexicon.unspaced else _NEAR)
