"""Keeps captured turns that are not in the ledger yet, in private files without credentials."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import digest_of
from onrecord.model.journal import JournalEntry, PendingEntry
from onrecord.model.sessions import Prompt
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles

UNSAVED = "unsaved"


class Turn(Value):
    """A captured turn to be saved, with its session's state at the time of capture."""

    actor: str
    session: str
    projects: tuple[str, ...]
    watched: bool
    exposed: bool
    at: str
    prompt: str
    statements: tuple[str, ...]
    pending: PendingEntry | None = None
    changes: tuple[str, ...] = ()  # kept only if they change one of the user's records


class UnsavedTurns:
    """One principal's queue of unsaved turns, with one file for each."""

    def __init__(self, vault_folder: str, principal: str) -> None:
        self._files = FlagFiles(vault_folder, UNSAVED)
        self._prefix = digest_of(principal)

    def add(self, turn: Turn) -> None:
        """Write a turn durably to a new file."""
        fields = turn.as_dict() | {"pending": turn.pending and turn.pending.encode()}
        self._files.put(f"{self._prefix}-{time.time_ns()}", json.dumps(fields), durable=True)

    def __iter__(self) -> Iterator[tuple[str, Turn]]:
        """Yield each turn with its file's name, oldest first.

        An unreadable file can be neither saved nor searched, so it is deleted.
        """
        for name in sorted(n for n in self._files.names() if n.startswith(self._prefix)):
            if turn := _read(self._files.get(name) or ""):
                yield name, turn
            else:
                self.remove(name)

    def remove(self, name: str) -> None:
        """Delete the turn with this file name."""
        self._files.drop(name)

    def purge(self, doomed: Callable[[Prompt], bool]) -> int:
        """Delete the turns that `doomed` matches, and return how many files were deleted.

        Files that a crash left unfinished are searched too, and deleted if unreadable. An empty one
        is kept, since its writer may have only just begun.
        """
        texts = {name: self._files.get(name) for name in self._files.unfinished()}
        turns = {name: _read(text) for name, text in texts.items() if text} | dict(self)
        names = [name for name, turn in turns.items() if not turn or doomed(_as_prompt(turn))]
        purged = sum(map(self._files.drop, names))
        # Always sync: a power cut could restore a file that was deleted when its turn was saved.
        self._files.sync()
        return purged


def _read(text: str) -> Turn | None:
    """Decode a turn, or return None if it is malformed."""
    try:
        fields = json.loads(text)
        fields["pending"] = _pending(fields)
        fields["changes"] = tuple(fields.get("changes", ()))
        turn = Turn(**{field: fields[field] for field in Turn._fields})
        return turn.replace(projects=tuple(turn.projects))
    except MALFORMED:
        return None


def _pending(fields: Mapping[str, Any]) -> PendingEntry | None:
    if episode := fields.get("episode"):  # the format that release 0.1.0 writes
        return PendingEntry(entry=JournalEntry(asked="", said=str(episode)))
    return PendingEntry.decode(fields["pending"]) if fields.get("pending") else None


def _as_prompt(turn: Turn) -> Prompt:
    """Return a turn's prompt, entry text and file names as one searchable `Prompt`."""
    entry = [turn.pending.entry.text, *turn.pending.entry.files] if turn.pending else []
    return Prompt(text="\n".join([turn.prompt, *entry]), long=False)
