"""Tells a status claim ("not yet released") from a stable fact or preference.

A status claim says how something stands for now, so it goes out of date without being edited.
This is a guess from the wording: it may flag a record, and must never retire one.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache

from onrecord.model.shared_state import Markers
from onrecord.policy.clauses import Clause, read_clauses
from onrecord.policy.note_passages import Notes
from onrecord.policy.stances import read_stance
from onrecord.policy.status_words import Vocabulary, grammar, phrases, vocabulary

OLD_AFTER = timedelta(days=2)
_BUILT_IN = Markers()


def is_status_claim(text: str) -> bool:
    return next(status_lines(text, _BUILT_IN), None) is not None


def is_old_status_claim(text: str, at: datetime, now: datetime) -> bool:
    return now - at >= OLD_AFTER and is_status_claim(text)


def status_lines(text: str, markers: Markers) -> Iterator[int]:
    """The line of each status claim in a Markdown text, from 1."""
    notes, words = Notes(text), vocabulary(markers)
    for passage in notes.passages():
        for clause in read_clauses(passage.text, words):
            start = _claim_in(clause, words) if clause.asserted else None
            if start is not None and not notes.is_set_apart(passage):
                yield notes.line_of(passage, clause.starts[start])


def _claim_in(clause: Clause, words: Vocabulary) -> int | None:
    stance = read_stance(clause, words)
    if stance and stance.passing:
        return stance.start
    text = f" {' '.join(clause.words)} "
    temporary = any(phrase in text for phrase in _temporary())
    return 0 if temporary and grammar().habits.isdisjoint(clause.words) else None


@cache
def _temporary() -> list[str]:
    return [f" {phrase} " for phrase in phrases("temporary")]
