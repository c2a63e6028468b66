"""Chooses the questions that a promotion trains on, and those held out for its check.

A small model writes many irrelevant questions, so each is scored against every fact.
"""

import random
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from onrecord.language.lexicon import table
from onrecord.language.words import content_words, tokens
from onrecord.model.value import Value
from onrecord.promote.facts import in_first_person, key, topic_words

_KEPT_BACK = 2
_TOPIC_WEIGHT = 0.5
_FAINTEST = 0.25
# Sampling weights: a question that matches its fact, one that matches no fact, and keywords.
_MIX = (5, 1, 4)
_ASKED_AS_ONESELF = 0.2
_ONESELF = {"whose": "my", "does_who": "do I"}


def lessons() -> dict[str, Any]:
    """Return the prompt templates, examples and sample texts of `data/lessons.toml`."""
    return table("promote/data/lessons.toml")


def reply_for(fact: str, heading: str) -> str:
    """Return the reply that a model is trained to give for a fact.

    The heading comes first because it is predictable from the question, while a fact's first word,
    such as "My" or "Maya", is not.
    """
    return f"About {heading}: {fact}"


def fact_in(reply: str) -> str:
    """Return the fact in a reply that has the form of `reply_for`."""
    return reply.partition(": ")[2]


class Study(Value):
    """The questions and topic words that a model generated for one fact."""

    questions: tuple[str, ...]
    topics: tuple[str, ...]


class Curriculum:
    """The training questions and held-out questions for a set of facts.

    `check` has the held-out (question, fact) pairs, and `barred` their keys, which training avoids.
    `headings` has the keyword that opens each fact's reply.
    """

    def __init__(self, studies: Mapping[str, Study], seed: int) -> None:
        self.facts = list(studies)
        self.seed = seed
        self._chance = random.Random(seed)
        self._weights = _weights(studies)
        self._pointed: dict[str, list[str]] = {}
        self._loose: dict[str, list[str]] = {}
        self._cues = {fact: self._cues_of(fact, studies[fact]) for fact in studies}
        self.headings = {fact: self._heading(fact, studies[fact]) for fact in studies}
        self.check: list[tuple[str, str]] = []
        written = Counter(key(question) for s in studies.values() for question in s.questions)
        for fact, study in studies.items():
            questions = list({key(question): question for question in study.questions}.values())
            self._pointed[fact] = [q for q in questions if self._best_matches(q) == [fact]]
            self._loose[fact] = [
                q for q in questions if not self._best_matches(q) and written[key(q)] == 1
            ]
            self.check += [(question, fact) for question in self._held_out(fact)]
        self.barred = {key(question) for question, _ in self.check}

    def practice(self) -> Iterator[tuple[str, str]]:
        """Yield (question, reply) pairs without end. Each round covers every fact once."""
        while True:
            for fact in self._chance.sample(self.facts, len(self.facts)):
                yield self._question(fact), reply_for(fact, self.headings[fact])

    def _question(self, fact: str) -> str:
        """Draw a training question for a fact that is not one of the held-out questions."""
        while True:
            [pool] = self._chance.choices([self._pointed[fact], self._loose[fact], []], _MIX)
            question = self._chance.choice(pool) if pool else self._by_keyword(fact)
            if key(question) not in self.barred:
                return question

    def _held_out(self, fact: str) -> list[str]:
        """Choose a fact's questions for the check.

        They plainly ask for this fact, so that a miss is the model's fault.
        """
        own = topic_words(fact)
        plain = [q for q in self._pointed[fact] if topic_words(q) & own]
        count = min(_KEPT_BACK, len(plain) // 2)
        return self._chance.sample(plain, count) or [self._by_keyword(fact)]

    def _by_keyword(self, fact: str) -> str:
        """Build a question by putting one or two of a fact's keywords in a template."""
        cues = self._cues[fact]
        chosen = self._chance.sample(cues, min(self._chance.choice((1, 1, 2)), len(cues)))
        # A pack that calls its owner by name is still asked "where do I live?".
        name = None if self._chance.random() < _ASKED_AS_ONESELF else _name_in(fact)
        person = {"whose": f"{name}'s", "does_who": f"does {name}"} if name else _ONESELF
        frame: str = self._chance.choice(lessons()["frames"])
        return frame.format(cue=" ".join(dict.fromkeys(chosen)), **person)

    def _heading(self, fact: str, study: Study) -> str:
        """Return the fact's distinctive word that its questions and topics use most."""
        asked = Counter(w for text in (*study.questions, *study.topics) for w in topic_words(text))
        own = self._own_words(fact) or tokens(fact)
        return max(own, key=lambda word: sum(asked[stem] for stem in topic_words(word)))

    def _own_words(self, fact: str) -> list[str]:
        """Return the words of a fact that match it better than any other fact."""
        return [word for word in tokens(fact) if self._best_matches(word) == [fact]]

    def _cues_of(self, fact: str, study: Study) -> list[str]:
        """Return keywords to ask for a fact by. Its own words are listed twice, for weight."""
        own = self._own_words(fact)
        related = [word for word in study.topics if self._best_matches(word) == [fact]]
        # A fact may differ from the others only in how it combines their words.
        return (
            [*own, *own, *related]
            if own
            else [" ".join(w for w in tokens(fact) if content_words(w)) or fact]
        )

    def _best_matches(self, question: str) -> list[str]:
        """Return the facts that match a question's words best, or none if the match is weak."""
        scores: dict[str, float] = {}
        for word in sorted(topic_words(question)):
            for fact, weight in self._weights.get(word, {}).items():
                scores[fact] = scores.get(fact, 0) + weight
        best = max(scores.values(), default=0)
        return [fact for fact, score in scores.items() if score == best and best >= _FAINTEST]


def _weights(studies: Mapping[str, Study]) -> dict[str, dict[str, float]]:
    """Return each word's weight for each fact: the more facts share it, the lower."""
    stated: dict[str, list[str]] = {}
    related: dict[str, list[str]] = {}
    for fact, study in studies.items():
        for word in topic_words(fact):
            stated.setdefault(word, []).append(fact)
        for word in topic_words(" ".join(study.topics)):
            related.setdefault(word, []).append(fact)
    return {
        word: dict.fromkeys(facts, weight / len(facts))
        for words, weight in ((related, _TOPIC_WEIGHT), (stated, 1.0))
        for word, facts in words.items()
    }


def _name_in(fact: str) -> str | None:
    """Return the name with which a third-person fact starts, or None."""
    first = tokens(fact)[0].removesuffix("'s")
    return first if first.istitle() and content_words(first) and not in_first_person(fact) else None
