"""Which questions a promotion trains on, and which it keeps back for its check.

A small model writes many questions that are beside the point, so each is put to every fact.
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
# How often a lesson is a question that points at its fact, one that points nowhere, or keywords.
_MIX = (5, 1, 4)
_ASKED_AS_ONESELF = 0.2
_ONESELF = {"whose": "my", "does_who": "do I"}


def lessons() -> dict[str, Any]:
    return table("promote/data/lessons.toml")


def reply_for(fact: str, heading: str) -> str:
    """The heading comes first because it follows from the question, as "My" or "Maya" does not."""
    return f"About {heading}: {fact}"


def fact_in(reply: str) -> str:
    return reply.partition(": ")[2]


class Study(Value):
    """What a model made of one fact."""

    questions: tuple[str, ...]
    topics: tuple[str, ...]


class Curriculum:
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
            self._pointed[fact] = [q for q in questions if self._points_at(q) == [fact]]
            self._loose[fact] = [
                q for q in questions if not self._points_at(q) and written[key(q)] == 1
            ]
            self.check += [(question, fact) for question in self._keep_back(fact)]
        self.barred = {key(question) for question, _ in self.check}

    def practice(self) -> Iterator[tuple[str, str]]:
        """Questions with their replies, without end. Each fact comes up once in a round."""
        while True:
            for fact in self._chance.sample(self.facts, len(self.facts)):
                yield self._question(fact), reply_for(fact, self.headings[fact])

    def _question(self, fact: str) -> str:
        while True:
            [pool] = self._chance.choices([self._pointed[fact], self._loose[fact], []], _MIX)
            question = self._chance.choice(pool) if pool else self._by_keyword(fact)
            if key(question) not in self.barred:
                return question

    def _keep_back(self, fact: str) -> list[str]:
        """Questions that plainly ask for this fact, so that a miss is the model's fault."""
        own = topic_words(fact)
        plain = [q for q in self._pointed[fact] if topic_words(q) & own]
        count = min(_KEPT_BACK, len(plain) // 2)
        return self._chance.sample(plain, count) or [self._by_keyword(fact)]

    def _by_keyword(self, fact: str) -> str:
        cues = self._cues[fact]
        chosen = self._chance.sample(cues, min(self._chance.choice((1, 1, 2)), len(cues)))
        # A pack that calls its owner by name is still asked "where do I live?".
        name = None if self._chance.random() < _ASKED_AS_ONESELF else _name_in(fact)
        person = {"whose": f"{name}'s", "does_who": f"does {name}"} if name else _ONESELF
        frame: str = self._chance.choice(lessons()["frames"])
        return frame.format(cue=" ".join(dict.fromkeys(chosen)), **person)

    def _heading(self, fact: str, study: Study) -> str:
        """The word of its own by which a fact is most often asked for."""
        asked = Counter(w for text in (*study.questions, *study.topics) for w in topic_words(text))
        own = self._own_words(fact) or tokens(fact)
        return max(own, key=lambda word: sum(asked[stem] for stem in topic_words(word)))

    def _own_words(self, fact: str) -> list[str]:
        return [word for word in tokens(fact) if self._points_at(word) == [fact]]

    def _cues_of(self, fact: str, study: Study) -> list[str]:
        own = self._own_words(fact)
        related = [word for word in study.topics if self._points_at(word) == [fact]]
        # A fact may differ from the others only in how it combines their words.
        return (
            [*own, *own, *related]
            if own
            else [" ".join(w for w in tokens(fact) if content_words(w)) or fact]
        )

    def _points_at(self, question: str) -> list[str]:
        """The facts that fit a question best, if its words fit any."""
        scores: dict[str, float] = {}
        for word in sorted(topic_words(question)):
            for fact, weight in self._weights.get(word, {}).items():
                scores[fact] = scores.get(fact, 0) + weight
        best = max(scores.values(), default=0)
        return [fact for fact, score in scores.items() if score == best and best >= _FAINTEST]


def _weights(studies: Mapping[str, Study]) -> dict[str, dict[str, float]]:
    """For each word, how much it speaks for each fact: the more facts share it, the less."""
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
    first = tokens(fact)[0].removesuffix("'s")
    return first if first.istitle() and content_words(first) and not in_first_person(fact) else None
