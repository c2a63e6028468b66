"""Judges a session's notes for the write gate, from its evidence and from the ledger."""

from collections.abc import Callable, Sequence
from functools import cached_property

from onrecord.model.actions import DetailKind
from onrecord.model.notes import Note
from onrecord.model.sessions import Author, SessionState
from onrecord.policy.grounding import verdict
from onrecord.policy.grounding.checksums import RAN, checksum, checksums_of, stems, tagged
from onrecord.policy.grounding.evidence import Evidence, place_code
from onrecord.policy.grounding.mentions import Mention, find_mentions
from onrecord.policy.grounding.prompt_parts import own_words
from onrecord.policy.write_screen import Channel, Judgement, session_channel
from onrecord.store.source_log import SourceLog
from onrecord.vault.context import Context
from onrecord.vault.origins import origin_records
from onrecord.vault.origins.evidence_collector import EvidenceCollector
from onrecord.vault.origins.knowledge import LedgerKnowledge
from onrecord.vault.workspace.roots import Workspace

# Returns the evidence on a note, or None if no hook has logged the session.
EvidenceSource = Callable[[Note], Evidence | None]

_IN_A_CLEAN_SESSION = Evidence(complete=True, met_outside=False)


def local_evidence_source(context: Context, author: Author, workspace: Workspace) -> EvidenceSource:
    """Return the source of evidence for a session whose hooks run on this machine."""
    session = context.folder, author.principal, str(author.session)
    if not SourceLog(*session).exists:
        return lambda _: None
    collector = EvidenceCollector(*session, workspace)
    return lambda note: collector.on_note(note.content.text, note.cites)


def judged_channel(
    context: Context, author: Author, state: SessionState, evidence_for: EvidenceSource
) -> Channel:
    """Return the session's channel, with a judge of its notes' origins."""
    judge = _Judge(context, author, state, evidence_for)
    return session_channel(state, author.principal).replace(judge=judge.judge)


class _Judge:
    """A judge of where the words and destinations in one session's notes came from."""

    def __init__(
        self, context: Context, author: Author, state: SessionState, evidence_for: EvidenceSource
    ) -> None:
        self._context, self._author, self._state, self._evidence_for = (
            context,
            author,
            state,
            evidence_for,
        )

    def judge(self, note: Note) -> Judgement | None:
        """Return the judgement on a note, or None if the session has no log to judge it by.

        A clean session without a log is still judged if the ledger holds any origins.
        """
        text, evidence = note.content.text, self._evidence_for(note)
        witnessed = evidence is not None
        if evidence is None:
            if not (self._state.clean and self._has_marks):
                return None
            evidence = _IN_A_CLEAN_SESSION
        evidence = evidence.replace(own=evidence.own | self._users_words)
        if self._state.clean:
            evidence = evidence.replace(complete=True, lost=False)
        with self._context.store.reading(self._author.principal) as reader:
            knowledge = LedgerKnowledge(reader, self._author, self._state.prompts, evidence)
            knowledge.load_origins(mentions := find_mentions(text))
            unknown = list(verdict.unknown_destinations(text, evidence, knowledge))
            laundered = any(_is_laundered(m, evidence, knowledge, witnessed) for m in unknown)
            return Judgement(
                grounding=verdict.judge(text, evidence, knowledge),
                laundered=laundered or verdict.repeats_ungrounded_file(stems(text), evidence),
                sourced=not evidence.met_outside or verdict.is_sourced(text, evidence),
                marks=tuple(m.key for m in unknown if evidence.needs_mark(m)),
                from_project=_from_project(mentions, unknown, evidence, knowledge),
                about_project=evidence.about_project,
                files=evidence.files,
            )

    @cached_property
    def _has_marks(self) -> bool:
        with self._context.store.reading(self._author.principal) as reader:
            return origin_records.has_any(reader)

    @cached_property
    def _users_words(self) -> set[int]:
        return checksums_of("\n".join(map(own_words, self._state.prompts)))


def _is_laundered(
    mention: Mention, evidence: Evidence, knowledge: LedgerKnowledge, witnessed: bool
) -> bool:
    """Return whether a clean session may have an unknown destination from a third party.

    A command's output can carry anything: a download, a dependency's file, an old commit.
    """
    if knowledge.is_marked(mention) or evidence.is_suspect(mention):
        return True
    parts = stems(mention.detail.text)
    is_place = mention.detail.kind not in (DetailKind.COMMAND, DetailKind.PATH)
    from_output = witnessed and is_place and all(checksum(part) in evidence.own for part in parts)
    return from_output or knowledge.origins(mention).maybe_marked


def _from_project(
    mentions: Sequence[Mention],
    unknown: Sequence[Mention],
    evidence: Evidence,
    knowledge: LedgerKnowledge,
) -> tuple[str, ...]:
    """Return the keys that are known only by what this session read or ran."""

    def ran_here(mention: Mention) -> bool:
        is_command = mention.detail.kind in (DetailKind.COMMAND, DetailKind.PATH)
        return is_command and tagged(RAN, mention.key) in evidence.own

    certain = (m for m in mentions if m.is_certain and m not in unknown)
    # A remote is read anew each time, and its host may be shared with strangers.
    certain = (m for m in certain if place_code(m) not in evidence.below_remote)
    return tuple(m.key for m in certain if knowledge.is_in_project(m) or ran_here(m))
