"""Reads the facts in a whole text, such as a chat message that states one in passing."""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple

from onrecord.language.words import fold, stem
from onrecord.policy.updates.clause_reading import facts_of
from onrecord.policy.updates.clauses import assertions, words_of
from onrecord.policy.updates.facts import HABIT, StatedFact
from onrecord.policy.updates.values import content
from onrecord.policy.updates.vocabulary import vocabulary

_LABEL = re.compile(r"(\w[\w.-]{0,20}(?: \w{1,20}){0,2}): ")
# Code, quoted lines and quoted speech are someone else's words.
_QUOTED = re.compile(
    r'```.*?(?:```|\Z)|^>[^\n]*|["“](?=[^"“”\n]{0,300}\b(?:I|[Ww]e|[Mm]y)\b)[^"”\n]{0,600}["”]',
    re.S | re.M,
)
_SENTENCE = re.compile(
    r"(?:[^.!?\n]+|\.(?:(?=\S)|(?<=\b[DM]r\.)|(?<=\bMs\.)|(?<=\bMrs\.)|(?<=\bSt\.)))+[.!?]*"
)
_OWN = frozenset(("i", "im", "ive", "my", "we", "our", "user"))
_FIGURE_OR_NAME = re.compile(r"\d|\b(?:is|are) (?:now |called |named )?[A-Z]")
_WORD = re.compile(r"\w+")
_LONGEST_ENTRY = 5  # words, in a text such as "Timezone: CET"
_NOTE = 160  # up to this length, a sentence on its own is read for any habit
_LONGEST_NOTE = 600  # a longer text is read only for what its writer says of their own
_LONGEST_SENTENCE = 1_200


class StatingSentence(NamedTuple):
    """A sentence that may state a fact. Reading it is put off until its words are of interest."""

    text: str
    speaker: str
    stems: frozenset[str]
    whole: bool  # it is all of a short note


def read_facts(text: str, *having: Collection[str]) -> list[StatedFact]:
    """Return the facts that an English text states as holding now.

    Args:
        *having: If given, read only the sentences that have a stem from any of these.
    """
    sentences = (
        s for s in stating_sentences(text) if not (having and all(map(s.stems.isdisjoint, having)))
    )
    return [fact for sentence in sentences for fact in _facts_in(sentence)]


@lru_cache(maxsize=8192)
def stating_sentences(text: str) -> tuple[StatingSentence, ...]:
    """Return the sentences that have any word of a fact, which spares reading most of a chat."""
    speaker, body = _speaker_and_body(text.replace("’", "'"))
    if speaker is None:
        return ()
    if any(mark in body for mark in '`>"“'):
        body = _QUOTED.sub(" ", body)
    sentences = _SENTENCE.findall(body.strip())
    whole, own_only = len(sentences) == 1 and len(body) <= _NOTE, len(body) > _LONGEST_NOTE
    kept = []
    for sentence in sentences:
        words = _WORD.findall(sentence.lower())
        own = not _OWN.isdisjoint(words)
        if len(sentence) > _LONGEST_SENTENCE or (own_only and not own):
            continue
        stems = frozenset(map(stem, words))
        sets = "to" in stems and not vocabulary().setting.isdisjoint(stems)
        if (
            (whole and (own or "me" in words))
            or sets
            or not _cues().isdisjoint(stems)
            or _FIGURE_OR_NAME.search(sentence)
        ):
            kept.append(StatingSentence(sentence, speaker, stems, whole))
    return tuple(kept)


@lru_cache(maxsize=8192)
def _facts_in(sentence: StatingSentence) -> tuple[StatedFact, ...]:
    if not (clauses := list(assertions(words := words_of(sentence.text)))):
        return ()
    context = content(words)
    facts = (fact for clause in clauses for fact in facts_of(clause, sentence.speaker, context))
    return tuple(fact for fact in facts if sentence.whole or fact.attribute != HABIT)


def _speaker_and_body(text: str) -> tuple[str | None, str]:
    """Return whom "I" means in a text, and the text without that label.

    The speaker is "" for the user, and None for a program.
    """
    known = vocabulary()
    if not (label := _LABEL.match(text)):
        return "", text
    words, body = fold(label[1]).split(), text[label.end() :]
    if words[0] in known.machine_labels:
        return None, body
    if frozenset(map(stem, words)) - {
        "new",
        "my",
        "current",
    } in known.nouns or known.single.intersection(map(stem, words)):
        return "", f"{label[1]} is {body}" if len(body.split()) <= _LONGEST_ENTRY else text
    if words[0] in known.own_labels or words[-1] in known.own_labels:
        return "", body
    is_name = label[1].istitle() or len(words) == 1
    return (" ".join(sorted(map(stem, words))), body) if is_name else ("", text)


@cache
def _cues() -> frozenset[str]:
    known = vocabulary()
    stems = frozenset(known.frames).union(
        *(known.dropping, known.keeping, known.single, known.weekdays),
        *(known.things, *known.nouns),
    )
    words = (*known.numbers, *known.ordinals, *known.rates, *known.conditions, *known.occupations)
    words += tuple(tool.partition("-")[0] for tool in known.tools)
    return stems.union(map(stem, (*words, *known.other_cues))).difference(known.common)
