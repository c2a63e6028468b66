"""Defines the interface between a hook and its memory: a local vault or a team server."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Protocol

from onrecord.model.actions import ActionCheck, Detail
from onrecord.model.hooks import Briefing, Cue, ToolCall

if TYPE_CHECKING:
    from onrecord.model.host_memory import MemoryChange
    from onrecord.model.journal import PendingEntry
    from onrecord.model.sessions import Author, Prompt, SeenContent
    from onrecord.vault.context import Context


class HookBackend(Protocol):
    """One session's access to memory.

    Creating a backend is cheap, since it connects only when a method needs to.
    """

    def open(self) -> None:
        """Register the session. Only a new one starts clean; reopening never clears exposure."""

    def deliver(self, cue: Cue) -> Briefing | None:
        """Return the briefing for a cue, if any, and log that the session was shown it."""

    def hear(self, prompt: "Prompt | None", cue: Cue) -> tuple[bool, Briefing | None]:
        """Store the user's own part of a prompt. Return whether any was stored, and a briefing."""

    def see(self, sighting: "SeenContent") -> None:
        """Store the origin and the checksums of outside content."""

    def check(self, details: Sequence[Detail]) -> ActionCheck:
        """Return the guard's answer for the destinations of one call."""

    def mark(self, details: Sequence[Detail]) -> None:
        """Mark the unknown ones among these destinations, which the agent has repeated."""

    def allow(self, details: Sequence[Detail]) -> None:
        """Allow these destinations in this project, as the user has let a call to them run."""

    def announce(self, call: ToolCall, *, off_record: bool) -> None:
        """Leave a ticket that ties a coming call of a memory tool to this session.

        With `off_record`, the ticket has the server refuse the call.
        """

    def withdraw(self, call: ToolCall) -> bool:
        """Remove a call's ticket, and return whether the source log has what the call showed."""

    def capture(self, reply: str | None, pending: "PendingEntry | None") -> None:
        """Save a finished turn's rules and journal entry, and any turns that are still staged.

        Args:
            reply: The final reply, or None unless the user's own words began the turn.
            pending: The turn's journal entry, if it has one.
        """

    def copy_memory(self, change: "MemoryChange") -> None:
        """Update the records copied from the host's memory files after a change to those files."""

    def note_statements(self) -> None:
        """Record the destinations in the user's prompts, so they stay known after the session."""

    def shared_state(self) -> "tuple[Context, Author, str] | None":
        """Return the context, author and root for reading the workspace's shared state, if any."""

    def packs_in_use(self) -> Collection[str] | None:
        """Return the packs that hold records, or None if only a team server knows."""

    def end(self) -> None:
        """Erase the session's stored prompts and its traces of outside content."""

    def close(self) -> None:
        """Release the connection, if one was made."""
