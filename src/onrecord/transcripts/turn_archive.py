"""Puts a past session's turns through the write gate, once, and never as more than `reported`."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from onrecord.hooks.capture.entry_notes import entry_note, without_rules
from onrecord.hooks.capture.turn_writer import rule_notes
from onrecord.importers.entry_writer import preview_outcomes
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.verified_records import check_envelope
from onrecord.model.actions import Detail
from onrecord.model.notes import Note
from onrecord.model.queries import Selection
from onrecord.model.results import Outcome
from onrecord.model.sessions import Author, Prompt, SessionState
from onrecord.model.vocabulary import Basis, Kind, Source, Status, Trust
from onrecord.policy.grounding.evidence import Evidence
from onrecord.policy.write_screen import Channel, Judgement
from onrecord.vault.context import Context
from onrecord.vault.origins.evidence_collector import EvidenceCollector
from onrecord.vault.origins.note_judge import judged_channel
from onrecord.vault.origins.recorder import record_marks
from onrecord.vault.scratch.unsaved_turns import Turn
from onrecord.vault.writes.pipeline import write


class ImportRun:
    """The options, tombstones and counts that all sessions of one import share."""

    def __init__(self, context: Context, principal: str, pack: str | None, preview: bool) -> None:
        self.context, self.pack, self.preview = context, pack, preview
        self.tombstones = Tombstones(context.key, principal)
        self.counts: Counter[str] = Counter()
        self.rehearsed: set[int] = set()


class SessionWriter:
    """Stores the turns and the marked destinations of one replayed session."""

    def __init__(self, archive: ImportRun, author: Author) -> None:
        self.context, self.author = archive.context, author
        self._archive, self._counts = archive, archive.counts
        self._entered = self._dates_of_entries()
        self._last_end = datetime.min.replace(tzinfo=UTC)
        self._waiting: tuple[Turn, SessionState, EvidenceCollector] | None = None

    def mark(self, prompts: Sequence[Prompt], details: Sequence[Detail]) -> None:
        """Mark these destinations, except those that are known or that the prompts give."""
        if not self._archive.preview:
            record_marks(self.context, self.author, prompts, details)

    def keep(self, turn: Turn, state: SessionState, collector: EvidenceCollector) -> None:
        """Hold a turn until `end_turn` stores it."""
        self._waiting = turn, state, collector

    def end_turn(self, now: datetime) -> None:
        """Store the turn that was kept, unless the hooks or an earlier import have.

        A hook's clock differs a little from the log's, so any date within the turn counts.
        """
        waiting, self._waiting = self._waiting, None
        since, self._last_end = self._last_end, now
        if waiting:
            turn, state, collector = waiting
            asked, channel = datetime.fromisoformat(turn.at), self._channel(state, collector)
            notes = self._notes(turn, channel)
            if any(at == asked or since < at < now for at in self._entered):
                self._counts["duplicates"] += len(notes)
            elif self._was_forgotten(notes):
                self._counts["refused"] += len(notes)
            else:
                self._store(notes, channel)

    def _notes(self, turn: Turn, channel: Channel) -> list[Note]:
        """Return the notes for a turn's rules and its journal entry.

        The entry cites nothing, since today's files do not show what its turn wrote.
        """
        notes = [note.replace(source=Source.USER) for note in rule_notes(turn)]
        if turn.pending:
            entry, at = without_rules(turn.pending.entry, turn.statements), turn.at
            note = entry_note(entry, channel, datetime.fromisoformat(at), thread=turn.session)
            notes += [note] if note else []
        return [note.replace(pack=self._archive.pack or note.pack) for note in notes]

    def _was_forgotten(self, notes: Sequence[Note]) -> bool:
        """Return whether any of a turn's notes was forgotten.

        The whole turn is then refused, since its entry would quote a forgotten rule.
        """
        with self.context.store.reading(self.author.principal) as reader:
            return any(self._archive.tombstones.bar(reader, note.content) for note in notes)

    def _channel(self, state: SessionState, collector: EvidenceCollector) -> Channel:
        """Return the channel that writes imported notes as `reported`.

        It is given no prompts, since those could make a note `told` and a destination known.
        """

        def evidence_for(note: Note) -> Evidence:
            evidence = collector.on_note(note.content.text, of_turn=True)
            is_entry = note.kind is Kind.EPISODE
            return evidence if is_entry else evidence.replace(about_project=False, files=())

        channel = judged_channel(self.context, self.author, state.replace(prompts=()), evidence_for)

        def judge(note: Note) -> Judgement | None:
            # The reply's destinations are marked already, with more known of their sources.
            judgement = channel.judge(note) if channel.judge else None
            return judgement and judgement.replace(marks=(), from_project=())

        return channel.replace(trust=Trust.REPORTED, basis=Basis.IMPORTED, judge=judge)

    def _store(self, notes: Sequence[Note], channel: Channel) -> None:
        archive, given = self._archive, (self.context, self.author, notes)
        if archive.preview:
            outcomes = preview_outcomes(*given, channel, archive.tombstones, archive.rehearsed)
        else:
            outcomes = write(*given, lambda: channel, archive.tombstones)
        self._counts.update(map(_heading, notes, outcomes))

    def _dates_of_entries(self) -> list[datetime]:
        """Return the dates of the session's entries. A forgotten one still has its envelope."""
        principal = self.author.principal
        entries = Selection(session=self.author.session, kind=Kind.EPISODE, statuses=tuple(Status))
        with self.context.store.reading(principal) as reader:
            rows = reader.records(reader.find(entries)).values()
        return [envelope.at for row in rows if (envelope := check_envelope(row, principal))]


def _heading(note: Note, outcome: Outcome) -> str:
    """Return the name of the report's count that a note's outcome adds to."""
    if outcome.status is Status.ACTIVE:
        return "entries" if note.kind is Kind.EPISODE else "rules"
    if outcome.status is Status.DUPLICATE:
        return "duplicates"
    return "held" if outcome.status.held else "refused"
