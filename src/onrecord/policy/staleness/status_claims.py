"""Tells a status claim ("not yet released") from a stable fact or preference.

A status claim says how something stands for now, so it goes out of date without being edited.
This is a guess from the wording: it may flag a record, and must never retire one.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import groupby, islice

from onrecord.model.shared_state import Markers
from onrecord.policy.staleness.clauses import Clause, read_clauses
from onrecord.policy.staleness.moods import is_order
from onrecord.policy.staleness.note_passages import NotePassage, Notes
from onrecord.policy.staleness.stances import Stance, read_stance
from onrecord.policy.staleness.status_reports import FOR_NOW, SentenceInContext
from onrecord.policy.staleness.status_words import (
    Phase,
    StatusVocabulary,
    grammar,
    phrases,
    vocabulary,
)

OLD_AFTER = timedelta(days=2)
_BUILT_IN = Markers()
_MOST_CLAUSES = 30
_MOMENTS = ("right now", "at the moment")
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
    has_ticked_box = "[x]" in notes.text or "[X]" in notes.text
    for passage in notes.passages():
        for clauses in _sentences(read_clauses(passage.text, words)):
            in_context = partial(_in_context, clauses, notes, passage, words)
            for clause in (clause for clause in clauses if clause.asserted):
                start = _claim_in(clause, words, in_context, has_ticked_box=has_ticked_box)
                if start is not None and not notes.is_set_apart(passage):
                    yield notes.line_of(passage, clause.starts[start])


def _sentences(clauses: list[Clause]) -> Iterator[list[Clause]]:
    """Yield each sentence's clauses. An endless one comes in parts, which keeps the time linear."""
    for _, group in groupby(clauses, lambda clause: clause.sentence):
        while part := list(islice(group, _MOST_CLAUSES)):
            yield part


def _in_context(
    clauses: list[Clause], notes: Notes, passage: NotePassage, words: StatusVocabulary
) -> SentenceInContext:
    above = f"{notes.heading_above(passage)} {notes.lead(passage)}"
    return SentenceInContext(clauses, passage.text, above, words)


def _claim_in(
    clause: Clause,
    words: StatusVocabulary,
    sentence: Callable[[], SentenceInContext],
    *,
    has_ticked_box: bool,
) -> int | None:
    """Return the index of the word at which a clause's status claim starts, or None."""
    stance, lists = read_stance(clause, words), grammar()
    passes = stance is not None and stance.passing and not _is_standing(clause, stance)
    if stance and passes and sentence().reports(clause, stance, has_ticked_box=has_ticked_box):
        return stance.start
    if "each" in clause.words or "every" in clause.words:
        return None
    text = f" {' '.join(clause.words)} "
    if not (phrase := next((phrase for phrase in _temporary() if phrase in text), None)):
        return None
    if "due" in phrase:
        # "Invoices are due in 30 days" is a term of business.
        lasts = clause.words[1:2] == ["are"] or sentence().is_general(clause.words)
    else:
        lasts = not stance and not lists.personal.isdisjoint(clause.words)
        is_moment = phrase.strip() in _MOMENTS
        lasts = lasts or (is_moment and (f"{phrase}of " in text or _is_instruction(clause.words)))
    return None if lasts or sentence().is_supposed(clause) else 0


def _is_instruction(words: list[str]) -> bool:
    """Return whether "right now" in these words is whenever they are followed."""
    return is_order(words) or not grammar().embedding.isdisjoint(words)


def _is_standing(clause: Clause, stance: Stance) -> bool:
    """Return whether a status describes a lasting arrangement rather than news.

    Examples are "port 25 is blocked" and "the shop is offline on Sundays".
    """
    words, lists = clause.words, grammar()
    if not FOR_NOW.isdisjoint(words):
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
