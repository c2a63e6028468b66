"""Scores how relevant a fact is to a question.

This score, and never a model's reply, decides whether an answer is known. Recall returns whatever
comes closest, which for "What is Maya's shoe size?" is everything about Maya. So the person asked
about must match, but adds nothing to the score: the rest of the question has to match as well.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import cache

from onrecord.language.lexicon import table
from onrecord.language.words import content_words, plain, tokens
from onrecord.model.value import Value
from onrecord.promote.facts import in_first_person, topic_words

_ENOUGH_WORDS = 0.5
_ALIKE = 0.45
_SOMEWHAT_ALIKE = 0.38
_FEWEST_MENTIONS = 3


class Relevance(IntEnum):
    """How clearly a fact answers a question."""

    NONE = 0
    POSSIBLE = 1  # enough, if a trained model picks this fact by itself
    CLEAR = 2


class Fit(Value):
    """A fact's relevance to a question, with a score for ranking."""

    bearing: Relevance
    shared: int = 0  # how many of the question's words the fact has
    score: float = 0


class PackQuestion:
    """A question, analysed once so that many facts can be scored against it.

    Args:
        text: The question.
        facts: All the candidate facts. Names that recur in many of them are discounted.
        principal: The name of the person whom first-person facts are about.
        likeness: The semantic similarity of two texts, or None to compare only words.
    """

    def __init__(
        self,
        text: str,
        facts: Sequence[str],
        principal: str,
        likeness: Callable[[str, str], float] | None,
    ) -> None:
        written = tokens(text)
        self._text = text
        self._likeness = likeness
        self._oneself = content_words(principal)
        self._subjects = _stems(_subjects(written))
        self._names = self._subjects | (_recurring_names(facts) & content_words(text))
        words = topic_words(text)
        self._only_names = not words - self._names
        self._asked = words - self._names or words or content_words(text)
        self._core = self._asked - _stems(_sort_of_answer(written)) or self._asked
        self._beings = [group for group in _beings() if group & words]

    def fit(self, fact: str, related: Iterable[str] = ()) -> Fit:
        """Return how well a fact answers the question. `related` are extra topic words for it."""
        stated = content_words(fact) | (self._oneself if in_first_person(fact) else set())
        stated = stated.union(*(group for group in _beings() if group & stated))
        if not self._core or self._is_about_another(stated) or not self._may_answer(fact):
            return Fit(bearing=Relevance.NONE)
        covered = len(self._core & stated) / len(self._core)
        alike = (
            self._likeness(self._without_names(self._text), self._without_names(fact))
            if self._likeness
            else 0
        )
        shared = len(self._asked & stated)
        score = shared / len(self._asked) + alike + shared / (10 * len(stated) + 1)
        if covered >= _ENOUGH_WORDS or alike >= _ALIKE:
            return Fit(bearing=Relevance.CLEAR, shared=shared, score=score)
        # The words that a small model relates to a fact are a poorer guide than meaning.
        hinted = alike >= _SOMEWHAT_ALIKE if self._likeness else self._asked & _stems(related)
        if self._core & stated or hinted:
            return Fit(bearing=Relevance.POSSIBLE, shared=shared, score=score)
        return Fit(bearing=Relevance.NONE)

    def _may_answer(self, fact: str) -> bool:
        """Return whether a fact has the type of answer asked for, such as a time for "when"."""
        return all(
            re.search(answer, fact, re.IGNORECASE)
            for question, answer in table("promote/data/questions.toml")["answers"]
            if re.search(question, self._text.strip(), re.IGNORECASE)
        )

    def _is_about_another(self, stated: frozenset[str]) -> bool:
        """Return whether a fact's words lack the person or animal that is asked about."""
        named = self._beings and not any(group & stated for group in self._beings)
        return bool(named or self._subjects - stated)

    def _without_names(self, text: str) -> str:
        """Return the text without the question's names, unless the question is only names."""
        if self._only_names:
            return text
        return " ".join(word for word in text.split() if not content_words(word) & self._names)


def _subjects(written: Sequence[str]) -> Iterable[str]:
    """Yield the words that name whom a question is about.

    For example Daniel, in "Where does daniel live?", "Is Daniel well?" and "What is Daniel's job?".
    """
    grammar = table("promote/data/questions.toml")
    for before, word in zip(["", *map(plain, written)], written, strict=False):
        if (
            before in grammar["before_a_subject"]
            or (before in grammar["auxiliaries"] and word.istitle())
            or (word.endswith("'s") and (word[0].isupper() or before in grammar["auxiliaries"]))
        ):
            yield word


def _sort_of_answer(written: Sequence[str]) -> list[str]:
    """Return the words that say what type of answer is wanted, which a record need not repeat.

    For example "day of the week", in "On which day of the week do I swim?".
    """
    grammar = table("promote/data/questions.toml")
    asking, auxiliaries = "|".join(grammar["asking"]), "|".join(grammar["auxiliaries"])
    found = re.search(
        rf"\b(?:{asking})((?: \S+){{0,4}}?) (?:{auxiliaries})\b", " ".join(written).lower()
    )
    return found[1].split() if found else []


def _recurring_names(facts: Sequence[str]) -> frozenset[str]:
    """Return the names that occur in too many facts to tell them apart."""
    names = [_stems(word for word in tokens(fact) if word[0].isupper()) for fact in facts]
    often = max(_FEWEST_MENTIONS, len(facts) / 3)
    return frozenset(
        n for n in frozenset().union(*names) if sum(n in each for each in names) >= often
    )


@cache
def _beings() -> list[frozenset[str]]:
    """Return groups of synonyms for people and animals, such as mother, mum and mom."""
    return [content_words(group) for group in table("promote/data/questions.toml")["beings"]]


def _stems(words: Iterable[str]) -> frozenset[str]:
    return topic_words(" ".join(words))
