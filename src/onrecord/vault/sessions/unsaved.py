"""Captured turns that are not in the ledger yet: a private file each, without credentials."""

import json
import time
from collections.abc import Callable, Iterator

from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import name_for
from onrecord.model.sessions import Prompt
from onrecord.model.value import Value
from onrecord.store.marks import Marks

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
    episode: str | None


class UnsavedTurns:
    def __init__(self, vault_folder: str, principal: str) -> None:
        self._marks = Marks(vault_folder, UNSAVED)
        self._prefix = name_for(principal)

    def add(self, turn: Turn) -> None:
        self._marks.put(
            f"{self._prefix}-{time.time_ns()}", json.dumps(turn.as_dict()), durable=True
        )

    def __iter__(self) -> Iterator[tuple[str, Turn]]:
        """Oldest first. An unreadable file can be neither saved nor searched, so it goes."""
        for name in sorted(n for n in self._marks.names() if n.startswith(self._prefix)):
            try:
                fields = json.loads(self._marks.get(name) or "")
                turn = Turn(**{field: fields[field] for field in Turn._fields})
            except MALFORMED:
                self.remove(name)
            else:
                yield name, turn.replace(projects=tuple(turn.projects))

    def remove(self, name: str) -> None:
        self._marks.drop(name)

    def purge(self, doomed: Callable[[Prompt], bool]) -> int:
        texts = {name: f"{turn.prompt}\n{turn.episode or ''}" for name, turn in self}
        names = [name for name, text in texts.items() if doomed(Prompt(text=text, long=False))]
        return sum(map(self._marks.drop, names))
