"""Finds the claims in a Markdown text that a row of the shared state contradicts.

It is a guess from the wording: it may flag a claim for review, and must never change one.
"""

from collections.abc import Iterator, Sequence

from onrecord.model.shared_state import Markers, Row
from onrecord.model.value import Value
from onrecord.policy.staleness.claim_subjects import (
    LONGEST_NAME,
    NO_TOPICS,
    Statement,
    Subjects,
    Topics,
)
from onrecord.policy.staleness.clauses import ARROWS, read_clauses, separators
from onrecord.policy.staleness.note_passages import NotePassage, Notes
from onrecord.policy.staleness.row_keys import Keys
from onrecord.policy.staleness.row_state import RowState
from onrecord.policy.staleness.stances import Stance, read_stance
from onrecord.policy.staleness.state_values import read_values
from onrecord.policy.staleness.status_words import Phase, grammar, vocabulary

_LONGEST_LABEL = 3
_DEEPEST = 20
_TELLING = frozenset(("yet", "needs"))


class Drift(Value):
    """A claim that a row contradicts, with its position in the text."""

    row: Row
    line: int  # of the status word, from 1
    lines: range  # of its passage, from 0


class Watchlist:
    """The rows of the shared state, prepared for finding the claims that contradict them."""

    def __init__(self, rows: Sequence[Row], markers: Markers) -> None:
        """Index the rows' keys, each of which must have passed `key_fault`."""
        self._rows = rows
        self._keys = Keys(rows)
        self._vocabulary = vocabulary(markers)
        self._states: dict[int, RowState] = {}

    def drift_in(self, text: str) -> list[Drift]:
        """Return the claims in a Markdown text that a row contradicts, in line order."""
        return self.drift_in_each([text])[0]

    def drift_in_each(self, texts: Sequence[str]) -> list[list[Drift]]:
        """Return the result of `drift_in` for each text.

        All texts are searched for keys before any is parsed, so that the automaton stays in the
        processor's cache.
        """
        searched = [(notes, list(self._keys.lines(notes.text))) for notes in map(Notes, texts)]
        return [self._drift_at(notes, lines) for notes, lines in searched]

    def _drift_at(self, notes: Notes, lines: list[int]) -> list[Drift]:
        done = 0
        found: dict[tuple[int, int], Drift] = {}
        for line in lines:
            if line >= done:
                passage = notes.passage_at(line)
                done = passage.end
                if not self._can_skip(notes, passage):
                    done = self._read(notes, passage, NO_TOPICS, found, depth=0)
        return [found[place] for place in sorted(found)]

    def _can_skip(self, notes: Notes, passage: NotePassage) -> bool:
        """Return whether a passage can be skipped without parsing its clauses.

        Most mentions are in one plain sentence that has no status and nothing under it.
        """
        text = passage.text.strip().removesuffix(".")
        words = text.lower().split()
        plain = text.isascii() and "".join(words).isalpha() and len(words) > LONGEST_NAME
        return (
            plain
            and "ed " not in f"{text} "
            and _TELLING.isdisjoint(words)
            and separators().isdisjoint(words)
            and not self._vocabulary.has_term(words)
            and self._vocabulary.capitals.isdisjoint(text.split())
            and next(notes.passages(passage.end, notes.reach(passage)), None) is None
        )

    def _read(
        self,
        notes: Notes,
        passage: NotePassage,
        topics: Topics,
        found: dict[tuple[int, int], Drift],
        depth: int,
    ) -> int:
        """Add a passage's drift to `found`, and return the next line to read.

        If the passage is about a row, what is nested under it is read too.
        """
        statements, topics = self._statements(notes, passage, topics)
        for row, statement in self._contradicted(statements):
            if not notes.is_set_apart(passage):
                line, lines = notes.line_of(passage, statement.offset), (passage.first, passage.end)
                found[line, row] = Drift(row=self._rows[row], line=line, lines=range(*lines))
        if not topics and not depth:
            return passage.end
        done, end = passage.end, notes.reach(passage) if depth < _DEEPEST else passage.end
        for child in notes.passages(done, end):
            if child.first >= done:
                done = self._read(notes, child, topics, found, depth + 1)
        return max(done, end)

    def _statements(
        self, notes: Notes, passage: NotePassage, topics: Topics
    ) -> tuple[list[Statement], Topics]:
        """Return a passage's statements about rows, and the topics with which it ends."""
        mentions = self._keys.mentions(passage.text)
        if not mentions and not topics:
            return [], NO_TOPICS
        text = f"{passage.text}|" if notes.is_title(passage) else passage.text
        clauses = read_clauses(text, self._vocabulary)
        subjects = Subjects(self._vocabulary, topics)
        statements = list(subjects.follow(clauses, mentions))
        unsaid = subjects.saw_bare_name and not any(said.stance for said in statements)
        if unsaid and (label := self._label(notes.lead(passage))):
            statements = list(Subjects(self._vocabulary, topics, label).follow(clauses, mentions))
        return statements, subjects.topics

    def _label(self, lead: str) -> Stance | None:
        """Return the status that a heading such as "Blocked" gives to the names under it."""
        clauses = read_clauses(lead, self._vocabulary)
        if len(clauses) != 1 or len(clauses[0].words) > _LONGEST_LABEL:
            return None
        return read_stance(clauses[0], self._vocabulary, in_row=True)

    def _contradicted(self, statements: list[Statement]) -> Iterator[tuple[int, Statement]]:
        """Yield each row with the statements that it contradicts and no later one corrects."""
        standing: dict[int, dict[int, Statement]] = {}  # by row, and then by sentence
        for place, statement in enumerate(statements):
            for row in statement.rows:
                if self._is_contradicted(statement, row):
                    standing.setdefault(row, {}).setdefault(statement.clause.sentence, statement)
                elif row in standing and self._corrects(statement, statements[place - 1], row):
                    del standing[row]
        return ((row, kept) for row, found in standing.items() for kept in found.values())

    def _is_contradicted(self, statement: Statement, row: int) -> bool:
        state, stance, words = self._state(row), statement.stance, statement.clause.words
        values = read_values(words, list(statement.named)) if state.values else {}
        if stance and state.contradicts(stance, values):
            return True
        # "Version 1 is released" stays true when version 2 is.
        return (not stance or stance.phase is Phase.UP) and state.has_other_value(values, words)

    def _corrects(self, statement: Statement, previous: Statement, row: int) -> bool:
        """Return whether a statement corrects an earlier one so that it agrees with the row.

        An example is "Pending. Update: published".
        """
        clause, cues = statement.clause, grammar().correcting
        if not statement.stance or not self._state(row).agrees(statement.stance):
            return False
        sentence = (c for c in (previous.clause, clause) if c.sentence == clause.sentence)
        cued = any(not cues.isdisjoint((c.opener, *c.words)) for c in sentence)
        return cued or clause.opener in ARROWS or clause.opener in ("(", "—", "-", "[")

    def _state(self, row: int) -> RowState:
        if row not in self._states:
            self._states[row] = RowState(self._rows[row], self._vocabulary)
        return self._states[row]
