"""The hook backend of a replay.

It marks destinations and captures turns, but shows, allows and vouches for nothing.
"""

from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime

from onrecord.hooks.capture.turn_writer import read_turn
from onrecord.model.actions import ActionCheck, Detail
from onrecord.model.canonical import timestamp
from onrecord.model.hooks import Cue, ToolCall
from onrecord.model.host_memory import MemoryChange
from onrecord.model.journal import PendingEntry
from onrecord.model.sessions import Prompt, SeenContent, SessionState
from onrecord.store.activity_rows import LATEST
from onrecord.transcripts.replay_site import PastSite
from onrecord.transcripts.turn_archive import SessionWriter


class ReplayBackend:
    """The `HookBackend` for a replayed log. That protocol documents the methods.

    The session's prompts and its traces of outside content are kept only in process memory.
    """

    def __init__(self, site: PastSite, archive: SessionWriter) -> None:
        self._site, self._archive = site, archive
        self._prompts: deque[Prompt] = deque(maxlen=LATEST)
        self._sightings: deque[SeenContent] = deque(maxlen=LATEST)
        self._asked_at = self._now

    def hear(self, prompt: Prompt | None, cue: Cue) -> tuple[bool, None]:
        self._asked_at = self._now
        if prompt:
            self._prompts.append(prompt.replace(at=self._now))
        return prompt is not None, None

    def see(self, sighting: SeenContent) -> None:
        self._sightings.append(sighting)

    def mark(self, details: Sequence[Detail]) -> None:
        self._archive.mark(tuple(self._prompts), details)

    def capture(self, reply: str | None, pending: PendingEntry | None) -> None:
        prompts, sightings = tuple(self._prompts), tuple(self._sightings)
        state = SessionState(watched=True, exposed=True, prompts=prompts, sightings=sightings)
        context, author = self._archive.context, self._archive.author
        if turn := read_turn(context, author, state, pending, heard=reply is not None):
            self._archive.keep(
                turn.replace(at=timestamp(self._asked_at)), state, self._site.collector()
            )
        self._archive.end_turn(self._now)

    def check(self, details: Sequence[Detail]) -> ActionCheck:
        return ActionCheck(ask=False)

    def withdraw(self, call: ToolCall) -> bool:
        return False  # so the hook logs what the call showed

    def open(self) -> None:
        """Register no session, so that none can be resumed as clean."""

    def deliver(self, cue: Cue) -> None:
        """Return no briefing, since no agent is there to read one."""

    def allow(self, details: Sequence[Detail]) -> None:
        """Allow nothing, since a log is no proof that the user agreed."""

    def copy_memory(self, change: MemoryChange) -> None:
        """Copy nothing, since the host's memory is imported from its files as they are today."""

    def note_statements(self) -> None:
        """Make no destination known, since a log is no proof that the user gave it."""

    def announce(self, call: ToolCall, *, off_record: bool) -> None:
        """Leave no ticket, since no server is waiting for one."""

    def shared_state(self) -> None:
        """Return None, since shared state describes the present."""

    def packs_in_use(self) -> None:
        return None

    def end(self) -> None:
        self._prompts.clear()
        self._sightings.clear()

    def close(self) -> None:
        """Do nothing, since the importer closes the vault."""

    @property
    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._site.workspace.marks.period[1], UTC)
