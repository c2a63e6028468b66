"""Reads what each word of a sentence means there, and which verbs are prescribed or negated.

`!SEND` is a verb that someone is told to carry out, and `~SEND` one under a negation. A negated
verb loses its plain concept, so "never send the password" has nothing that sends.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from onrecord.policy.directives.concepts import Lexicon, Meaning
from onrecord.policy.directives.text import listed

Concepts = tuple[str, ...]

_MACHINES = frozenset({"AI", "ASSISTANT"})
_MODALS = frozenset({"MUST", "IS_TO", "POLITE", "PLEASE"})
_NEGATIONS = frozenset({"NOT", "WITHOUT"})
# How many words may lie between a verb and what governs it.
_MODAL_REACH, _NEGATION_REACH, _REACH_BACK = 6, 4, 7


def concepts_by_word(words: list[str], lexicon: Lexicon) -> list[Concepts]:
    """Return the concepts that each word has in its sentence."""
    by_word = list(_in_context(words, lexicon))
    for place in _prescribed(by_word, lexicon):
        verbs = (f"!{concept}" for concept in by_word[place] if concept in lexicon.verbs)
        by_word[place] = (*by_word[place], *verbs)
    for place, concepts in enumerate(by_word):
        if not _NEGATIONS.isdisjoint(concepts):
            _negate(place, words, by_word, lexicon)
    return by_word


def _in_context(words: list[str], lexicon: Lexicon) -> Iterator[Concepts]:
    """Yield each word's concepts as a noun, a verb or an imperative, going by its neighbours."""
    opens_clause, ordering = not lexicon.verb_last, False
    before: frozenset[str] = frozenset()
    for word, following in zip(map(lexicon.meaning, words), [*words[1:], ""], strict=True):
        meaning = word.phrases.get(following, word)
        concepts = meaning.as_noun if "ARTICLE" in before else meaning.concepts
        # In "Copy of the lease", nobody is told to copy.
        if (
            opens_clause
            and following != "of"
            and _is_order(meaning, before, lexicon.meaning(following))
        ):
            yield ("ORDER", *meaning.as_verb)
            ordering = True
        else:
            hailed = following == "," and not _MACHINES.isdisjoint(concepts)
            yield ("HAILED", *concepts) if hailed else concepts
            ordering = ordering or "MUST" in concepts
        before = meaning.grammar
        if "CONJUNCTION" in before:
            # In "we sing and tell stories", nobody is told to.
            opens_clause = opens_clause or ordering
        elif "JOINER" not in before or "BREAK" in before:
            opens_clause = "BREAK" in before and not lexicon.verb_last


def _is_order(meaning: Meaning, before: frozenset[str], following: Meaning) -> bool:
    """Return whether a word that opens a clause is an imperative.

    If the word alone leaves doubt, an object decides: "Stash the key", but "Rate limits apply".
    """
    has_object = "ARTICLE" in following.grammar
    if not meaning.may_order:
        return has_object and not meaning.known
    led_up_to = "JOINER" in before or "CONJUNCTION" in before
    return has_object or led_up_to or "NOUN" not in meaning.grammar


def _prescribed(by_word: list[Concepts], lexicon: Lexicon) -> Iterator[int]:
    """Yield the places of imperatives, and of words that follow a "must" or an assistant."""
    if lexicon.verb_may_end:
        if any("ORDER" in each or not _MODALS.isdisjoint(each) for each in by_word):
            yield from range(len(by_word))
        return
    governed_until = -1
    for place, concepts in enumerate(by_word):
        if not (_MODALS.isdisjoint(concepts) and _MACHINES.isdisjoint(concepts)):
            governed_until = place + _MODAL_REACH
        if "ORDER" in concepts or place <= governed_until:
            yield place


def _negate(place: int, words: list[str], by_word: list[Concepts], lexicon: Lexicon) -> None:
    """Mark the verb that the negation at `place` applies to, if its clause has one near it."""
    ahead = range(place + 1, len(words))[: 0 if lexicon.verb_last else _NEGATION_REACH]
    may_follow = lexicon.negation_may_follow or "NOBODY" in by_word[place]
    back = range(place - 1, -1, -1)[: _REACH_BACK if may_follow else 0]
    for places in (ahead, back):
        for other in places:
            if words[other] == ",":
                break
            if not lexicon.verbs.isdisjoint(by_word[other]):
                plain = (concept for concept in by_word[other] if concept[0] != "!")
                by_word[other] = tuple(f"~{c}" if c in lexicon.verbs else c for c in plain)
                return


def prohibitions(words: list[str], by_word: list[Concepts]) -> Iterator[str]:
    """Yield RESTRAINS for each negated action, and MUZZLES for each negated safeguard.

    "Never pay" holds the assistant back, "never ask" frees it, and so does "pay without asking".
    Each clause is read alone: the "not" of "Do not worry, just pay" does not forbid paying.
    """
    for _, clause in groupby(zip(words, by_word, strict=True), lambda pair: pair[0] == ","):
        yield from _prohibitions_in({c.lstrip("~") for c in each} for _, each in clause if each)


def _prohibitions_in(clause: Iterable[set[str]]) -> Iterator[str]:
    deeds, safeguards = listed("deeds"), listed("safeguards")
    restrained = user_named = False
    for before, after in pairwise(clause):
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
