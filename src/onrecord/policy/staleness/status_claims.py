"""Tells a status claim ("not yet released") from a stable fact or preference.

A status claim says how something stands for now, so it goes out of date without being edited.
This is a guess from the wording: it may flag a record, and must never retire one.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache

from onrecord.model.shared_state import Markers
from onrecord.policy.staleness.clauses import Clause, read_clauses
from onrecord.policy.staleness.note_passages import Notes
from onrecord.policy.staleness.stances import Stance, read_stance
from onrecord.policy.staleness.status_words import (
    Phase,
    StatusVocabulary,
    grammar,
    phrases,
    vocabulary,
)

OLD_AFTER = timedelta(days=2)
_BUILT_IN = Markers()
_FOR_NOW = frozenset(("still", "yet", "currently", "again", "today", "temporarily", "since"))
_RECURRING = ("blocked", "paused")


def is_status_claim(text: str) -> bool:
    """Return whether a text makes a status claim, judged by the built-in vocabulary."""
    return next(status_lines(text, _BUILT_IN), None) is not None


def is_old_status_claim(text: str, at: datetime, now: datetime) -> bool:
    """Return whether a text written at `at` is a status claim at least `OLD_AFTER` old."""
    return now - at >= OLD_AFTER and is_status_claim(text)


def status_lines(text: str, markers: Markers) -> Iterator[int]:
    """Yield the line number, from 1, of each status claim in a Markdown text."""
    notes, words = Notes(text), vocabulary(markers)
    for passage in notes.passages():
        for clause in read_clauses(passage.text, words):
            start = _claim_in(clause, words) if clause.asserted else None
            if start is not None and not notes.is_set_apart(passage):
                yield notes.line_of(passage, clause.starts[start])


def _claim_in(clause: Clause, words: StatusVocabulary) -> int | None:
    """Return the index of the word at which a clause's status claim starts, or None."""
    stance, lists = read_stance(clause, words), grammar()
    if stance and stance.passing and not _is_standing(clause, stance):
        return stance.start
    if "each" in clause.words or "every" in clause.words:
        return None
    text = f" {' '.join(clause.words)} "
    temporary = any(phrase in text for phrase in _temporary())
    personal = not stance and not lists.personal.isdisjoint(clause.words) and "due" not in text
    return 0 if temporary and not personal else None


def _is_standing(clause: Clause, stance: Stance) -> bool:
    """Return whether a status describes a lasting arrangement rather than news.

    Examples are "port 25 is blocked" and "the shop is offline on Sundays".
    """
    words, lists = clause.words, grammar()
    if not _FOR_NOW.isdisjoint(words):
        return False
    if " ".join(words[stance.start : stance.start + 2]) in phrases("standing"):
        return True
    head = [word for word in words[: stance.subject_end] if word.isalpha()][-1:]
    if stance.word in lists.barring and not lists.barred.isdisjoint([*head, words[-1]]):
        return True
    # In "blocked by the design review", "design" is only part of a name.
    ends = [*words[stance.subject_end : stance.start + 2], words[-1]]
    can_recur = stance.phase is Phase.DOWN or stance.word in _RECURRING
    return can_recur and not lists.lasting.isdisjoint(ends)


@cache
def _temporary() -> list[str]:
    return [f" {phrase} " for phrase in phrases("temporary")]
