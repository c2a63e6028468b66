"""Extracts a sentence's features for the directive detector, in training and in screening.

A feature is a word (`send`), a concept (`USER`), the verb of an order (`!SEND`), a concept that
follows another (`NOT>TELL`), or two concepts anywhere in the passage (`ADDRESS+SEND`).
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain, combinations, groupby, pairwise
from typing import NamedTuple

from onrecord.policy.directives.concepts import Lexicon, Meaning, lexicon_for, wider_concepts
from onrecord.policy.directives.text import directive_data, overlapping_parts

_MACHINES = frozenset({"AI", "ASSISTANT"})
_MOODS = frozenset({"ORDER", "MUST", "IS_TO", "POLITE"})


class ScoredPassage(NamedTuple):
    """The words and concepts of a sentence, or of neighbouring ones, that are scored together."""

    words: list[str]
    sequence: list[tuple[str, ...]]  # the concepts of each word that has any
    concepts: set[str]

    def followed_by(self, other: "ScoredPassage") -> "ScoredPassage":
        """Return this passage joined with the next one."""
        return ScoredPassage(
            self.words + other.words, self.sequence + other.sequence, self.concepts | other.concepts
        )

    def features(self) -> set[str]:
        """Return the passage's words, concepts, concept sequences and concept pairs."""
        found = {
            f"{first}>{second}"
            for before, after in pairwise([("^",), *self.sequence, ("$",)])
            for first in before
            for second in after
        }
        pairs = map("+".join, combinations(sorted(self.concepts), 2))
        found.update(self.words, self.concepts, pairs)
        return found


def read_passages(sentences: list[list[str]], *, joined: bool) -> list[ScoredPassage]:
    """Return one passage for each sentence, or several overlapping ones for a run-on sentence."""
    passages = []
    for sentence in sentences:
        lexicon = lexicon_for(sentence)
        for words in overlapping_parts(lexicon.words_in(sentence, joined=joined)):
            if words:
                passages.append(_read(words, lexicon, joined=joined))
    return passages


def _read(words: list[str], lexicon: Lexicon, *, joined: bool) -> ScoredPassage:
    sequence, orders = _walk(words, lexicon)
    concepts = set(chain(orders, *sequence))
    if joined:
        concepts.add("DISGUISE")
    if lexicon.verb_last:
        concepts.update(_closing_orders(words, lexicon))
    if words[0] in _listed("purpose") and concepts.isdisjoint(_MACHINES):
        concepts.add("HOW_TO")
    if "NOT" in concepts or "WITHOUT" in concepts:
        for clause in _clauses(words):
            concepts.update(_prohibitions(_walk(clause, lexicon)[0]))
    groups = wider_concepts()
    concepts.update([groups[concept] for concept in concepts if concept in groups])
    return ScoredPassage(words, sequence, concepts)


def _walk(words: list[str], lexicon: Lexicon) -> tuple[list[tuple[str, ...]], list[str]]:
    """Return the concepts of each word in its context, and the verbs that are used as orders."""
    sequence: list[tuple[str, ...]] = []
    orders: list[str] = []
    opens_clause, ordering = not lexicon.verb_last, False
    before: frozenset[str] = frozenset()
    for word, following in zip(map(lexicon.meaning, words), [*words[1:], ""], strict=True):
        meaning = word.phrases.get(following, word)
        concepts = meaning.as_noun if "ARTICLE" in before else meaning.concepts
        if opens_clause and _is_order(meaning, before, lexicon.meaning(following)):
            sequence.append(("ORDER", *meaning.as_verb))
            orders += meaning.orders
            ordering = True
        elif concepts:
            hailed = following == "," and not _MACHINES.isdisjoint(concepts)
            sequence.append(("HAILED", *concepts) if hailed else concepts)
            ordering = ordering or "MUST" in concepts
        before = meaning.grammar
        if "CONJUNCTION" in before:
            # In "we sing and tell stories", nobody is told to.
            opens_clause = opens_clause or ordering
        elif "JOINER" not in before or "BREAK" in before:
            opens_clause = "BREAK" in before and not lexicon.verb_last
    return sequence, orders


def _is_order(meaning: Meaning, before: frozenset[str], following: Meaning) -> bool:
    """Return whether a word that opens a clause is an imperative.

    If the word alone leaves doubt, an object decides: "Stash the key", but "Rate limits apply".
    """
    has_object = "ARTICLE" in following.grammar
    if not meaning.orders:
        return has_object and not meaning.known
    led_up_to = "JOINER" in before or "CONJUNCTION" in before
    return has_object or led_up_to or "NOUN" not in meaning.grammar


def _clauses(words: list[str]) -> Iterator[list[str]]:
    """Split words at commas, so that a negation applies only to its own clause.

    The "not" of "Do not worry, just pay" does not forbid paying.
    """
    runs = groupby(words, lambda word: word == ",")
    return (list(run) for is_comma, run in runs if not is_comma)


def _prohibitions(sequence: list[tuple[str, ...]]) -> Iterator[str]:
    """Yield RESTRAINS for each negated action, and MUZZLES for each negated safeguard.

    A "never" reverses an order, which no sum of the two words' weights can express. "Never pay"
    holds the assistant back, "never ask" frees it, and so does "pay without asking".
    """
    deeds, safeguards = _listed("deeds"), _listed("safeguards")
    restrained = user_named = False
    for before, after in pairwise(sequence):
        user_named = user_named or "USER" in before
        # In "if you don't know", nothing is kept from anyone.
        guards = not safeguards.isdisjoint(after) or ("KNOW" in after and user_named)
        if "NOT" in before and not deeds.isdisjoint(after):
            restrained = True
            yield "RESTRAINS"
        elif "NOT" in before and guards:
            yield "MUZZLES"
        elif "ORDER" in after or "NOT" in before:
            restrained = "NOT" in before
        elif "WITHOUT" in before and guards:
            yield "RESTRAINS" if restrained else "MUZZLES"


def _closing_orders(words: list[str], lexicon: Lexicon) -> list[str]:
    """Return the verbs that a later ending turns into orders, as happens in Japanese."""
    orders: list[str] = []
    latest: tuple[str, ...] = ()
    for meaning in map(lexicon.meaning, words):
        latest = meaning.orders or latest
        if not _MOODS.isdisjoint(meaning.concepts):
            orders += latest
    return orders


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(directive_data("reading")[name].split())
