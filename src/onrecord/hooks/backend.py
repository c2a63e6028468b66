"""What a hook needs from the memory behind it, which is a local vault or a team server."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from onrecord.model.actions import ActionCheck, Detail
from onrecord.model.hooks import Briefing, Cue, ToolCall

if TYPE_CHECKING:
    from onrecord.model.host_memory import MemoryChange
    from onrecord.model.journal import PendingEntry
    from onrecord.model.sessions import Author, Prompt, SeenContent
    from onrecord.vault.context import Context


class HookBackend(Protocol):
    """One session's memory. Creating one is cheap: it connects when a method needs to."""

    def open(self) -> None:
        """Register the session. Only a new one starts clean; reopening never clears exposure."""

    def deliver(self, cue: Cue) -> Briefing | None:
        """Return what memory has to say on a cue, and log that the session was shown it."""

    def hear(self, prompt: "Prompt | None", cue: Cue) -> tuple[bool, Briefing | None]:
        """Keep the user's own part of a prompt. Return whether any was kept, and a delivery."""

    def see(self, sighting: "SeenContent") -> None:
        """Keep the origin and the checksums of outside content."""

    def check(self, details: Sequence[Detail]) -> ActionCheck:
        """Return the guard's answer for the destinations of one call."""

    def mark(self, details: Sequence[Detail]) -> None:
        """Mark those of these destinations, which the agent has repeated, that are not known."""

    def allow(self, details: Sequence[Detail]) -> None:
        """Allow these destinations in this project, as the user has let a call to them run."""

    def announce(self, call: ToolCall, *, off_record: bool) -> None:
        """Leave a ticket that ties a coming call of a memory tool to this session.

        With `off_record`, the ticket has the server refuse the call.
        """

    def withdraw(self, call: ToolCall) -> bool:
        """Remove that ticket. Return whether the session's own log has what the call showed."""

    def capture(self, reply: str | None, pending: "PendingEntry | None") -> None:
        """Save a turn's entry, and what is waiting. With a reply, the user's words began it."""

    def copy_memory(self, change: "MemoryChange") -> None:
        """Bring the copies of the host's own memory in step with a change to its files."""

    def note_statements(self) -> None:
        """Keep the destinations that the user has given in this session known after it ends."""

    def shared_state(self) -> "tuple[Context, Author, str] | None":
        """Return what it takes to read the workspace's shared state, if it has any."""

    def end(self) -> None:
        """Erase what the session heard and saw."""

    def close(self) -> None:
        """Release the connection, if one was made."""
