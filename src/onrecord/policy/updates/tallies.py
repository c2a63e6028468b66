"""Reads the running figure that a question asks for, such as how many or how long, from its hits.

People word a total in more ways than clauses can be read, but the question names the attribute.
Two messages that both have most of its words, and such a figure, then state one fact.
"""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from onrecord.language.words import content_words
from onrecord.model.queries import Candidate
from onrecord.policy.phrases import phrase
from onrecord.policy.updates.clauses import Word, words_of
from onrecord.policy.updates.comparison import may_change, recency
from onrecord.policy.updates.statements import StatingSentence, stating_sentences
from onrecord.policy.updates.values import ReadFigure, content, figures
from onrecord.policy.updates.vocabulary import vocabulary

_KINDS = ("count", "duration", "rate", "amount")
_COUNTED_WITHIN = 5  # words after "how many"
_LEAST_SHARED = 2
_PART_END = re.compile(r" [-–—] |; |, (?:and|but|so) ")


class RunningFigure(NamedTuple):
    """A figure that a message gives for what was asked."""

    speaker: str
    unit: str
    value: str
    names: frozenset[str]  # in its sentence, and not in the question
    stems: frozenset[str]


def tally_updates(question: str, hits: Sequence[Candidate]) -> dict[str, Candidate]:
    """Return, by the id of each hit whose figure is outdated, the hit that has the latest."""
    kind = next((k for k in _KINDS if phrase("updates", f"asks_{k}").search(question)), None)
    if not kind or phrase("updates", "asks_for_sum").search(question):
        return {}
    words = words_of(question)
    asked = content(words) - vocabulary().asking
    start = next((n for n, word in enumerate(words) if word.plain == "many"), 0)
    counted = content(words[start : start + _COUNTED_WITHIN])
    read = ((hit, _figure(hit.text, kind, asked, counted)) for hit in hits)
    stated = sorted(((h, f) for h, f in read if f), key=lambda pair: recency(pair[0]), reverse=True)
    updates = {}
    for hit, old in stated:
        later = ((h, new) for h, new in stated if may_change(hit, h) and _same_tally(old, new))
        if (last := next(later, None)) and last[1].value != old.value:
            updates[hit.id] = last[0]
    return updates


def _same_tally(old: RunningFigure, new: RunningFigure) -> bool:
    apart = old.names - new.stems and new.names - old.stems
    return (old.speaker, old.unit) == (new.speaker, new.unit) and not apart


def _figure(
    text: str, kind: str, asked: frozenset[str], counted: Collection[str]
) -> RunningFigure | None:
    """Return the one figure of a kind that a text's writer gives for the asked words."""
    least = max(_LEAST_SHARED, (len(asked) + 1) // 2)
    for sentence in stating_sentences(text):
        for words, read in _reports(sentence, kind == "rate") if sentence.stems & asked else ():
            found = [f for f in read if _answers(f, words, kind, counted)]
            if len({f.value for f in found}) == 1 and len(content_words(text) & asked) >= least:
                names = content([word for word in words[1:] if word.capital]) - asked
                unit = "" if kind == "count" else found[0].unit
                return RunningFigure(sentence.speaker, unit, found[0].value, names, sentence.stems)
    return None


@lru_cache(maxsize=4096)
def _reports(sentence: StatingSentence, habits: bool) -> list[tuple[list[Word], list[ReadFigure]]]:
    """Return the words and figures of each part that says how things stand with the writer.

    Args:
        habits: Take the simple present too, and not only running totals.
    """
    if sentence.stems.isdisjoint(("i", "we")):
        return []
    if not habits and not phrase("updates", "running").search(sentence.text):
        return []
    parts = _PART_END.split(sentence.text)
    kept = [words_of(part) for part in parts if not phrase("updates", "no_report").search(part)]
    return [(words, list(figures(words))) for words in kept]


def _answers(figure: ReadFigure, words: list[Word], kind: str, counted: Collection[str]) -> bool:
    """Return whether a figure is of the kind that is asked for."""
    before = [word.plain for word in words[max(figure.start - 2, 0) : figure.start]]
    if kind == "rate" or figure.kind != "number":
        return figure.kind == kind
    if kind == "duration":
        return figure.unit == "duration" and not {"for", "been"}.isdisjoint(before)
    if kind == "amount":
        return figure.unit in ("money", "weight")
    last = words[figure.end - 1].stem
    return figure.unit in counted or last in counted or figure.unit == "one"
