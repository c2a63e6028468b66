"""Captured turns that are not in the ledger yet: a private file each, without credentials."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import name_for
from onrecord.model.journal import JournalEntry, PendingEntry
from onrecord.model.sessions import Prompt
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles

UNSAVED = "unsaved"


class Turn(Value):
    """What is to be saved, and how far the session could vouch for it then."""

    actor: str
    session: str
    projects: tuple[str, ...]
    watched: bool
    exposed: bool
    at: str
    prompt: str
    statements: tuple[str, ...]
    pending: PendingEntry | None = None


class UnsavedTurns:
    def __init__(self, vault_folder: str, principal: str) -> None:
        self._marks = FlagFiles(vault_folder, UNSAVED)
        self._prefix = name_for(principal)

    def add(self, turn: Turn) -> None:
        fields = turn.as_dict() | {"pending": turn.pending and turn.pending.encode()}
        self._marks.put(f"{self._prefix}-{time.time_ns()}", json.dumps(fields), durable=True)

    def __iter__(self) -> Iterator[tuple[str, Turn]]:
        """Oldest first. An unreadable file can be neither saved nor searched, so it goes."""
        for name in sorted(n for n in self._marks.names() if n.startswith(self._prefix)):
            if turn := _read(self._marks.get(name) or ""):
                yield name, turn
            else:
                self.remove(name)

    def remove(self, name: str) -> None:
        self._marks.drop(name)

    def purge(self, doomed: Callable[[Prompt], bool]) -> int:
        """Also among files that a crash left unfinished. An empty one may have just been begun."""
        texts = {name: self._marks.get(name) for name in self._marks.unfinished()}
        turns = {name: _read(text) for name, text in texts.items() if text} | dict(self)
        names = [name for name, turn in turns.items() if not turn or doomed(_as_prompt(turn))]
        purged = sum(map(self._marks.drop, names))
        # Even if none is left: a power cut could bring back one that was removed when it was saved.
        self._marks.sync()
        return purged


def _read(text: str) -> Turn | None:
    try:
        fields = json.loads(text)
        fields["pending"] = _pending(fields)
        turn = Turn(**{field: fields[field] for field in Turn._fields})
        return turn.replace(projects=tuple(turn.projects))
    except MALFORMED:
        return None


def _pending(fields: Mapping[str, Any]) -> PendingEntry | None:
    if episode := fields.get("episode"):  # staged by release 0.1.0
        return PendingEntry(entry=JournalEntry(asked="", said=str(episode)))
    return PendingEntry.decode(fields["pending"]) if fields.get("pending") else None


def _as_prompt(turn: Turn) -> Prompt:
    entry = [turn.pending.entry.text, *turn.pending.entry.files] if turn.pending else []
    return Prompt(text="\n".join([turn.prompt, *entry]), long=False)
