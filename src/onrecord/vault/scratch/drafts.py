"""Keeps what the hooks have seen of an unfinished turn, in one private file per session.

The file holds the start of the prompt, without credentials, and checksums of edits and failures.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress

from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import digest_of
from onrecord.model.journal import Failure
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles

_KIND = "drafts"


class TurnDraft(Value):
    """The prompt, edits and failures that were collected during one turn."""

    prompt: str | None  # None if the turn is to leave no entry
    edits: dict[bytes, set[int]]  # for each encoded path, checksums of the lines that were written
    failures: tuple[Failure, ...]


class Drafts:
    """One principal's turn drafts.

    Each file is in JSON Lines, so that concurrent hooks can all append to it.
    """

    def __init__(self, vault_folder: str, principal: str) -> None:
        self._files = FlagFiles(vault_folder, _KIND)
        self._prefix = digest_of(principal)[:8]

    def add_prompt(self, session: str, prompt: str | None) -> None:
        """Append a prompt to the draft. None means that the turn is to leave no journal entry."""
        self._add(session, "prompt", prompt)

    def add_edit(self, session: str, path: bytes, lines: Sequence[int]) -> None:
        """Append an edit: the file's encoded path, and checksums of the lines written."""
        self._add(session, "edit", [path.hex(), lines])

    def add_failure(
        self, session: str, lines: Sequence[int], words: Sequence[int], *, reported: bool
    ) -> None:
        """Append the checksums of a failure's lines and words.

        A `reported` failure that comes before any edit is taken to be the turn's task.
        """
        self._add(session, "failure", [lines, words, reported])

    def prompt(self, session: str) -> str:
        """Return the start of the current turn's prompt, or "" if there is none."""
        return self._read(self._name(session)).prompt or ""

    def take(self, session: str) -> TurnDraft:
        """Return the session's draft, and remove it."""
        draft = self._read(self._name(session))
        self.drop(session)
        return draft

    def drop(self, session: str) -> None:
        """Delete the session's draft."""
        self._files.drop(self._name(session))

    def expire(self, seconds: float) -> None:
        """Delete the drafts that are older than `seconds`."""
        self._files.expire(seconds)

    def purge(self, doomed: Callable[[str], bool]) -> None:
        """Delete each draft with a prompt that `doomed` matches. Its turn then leaves no entry."""
        for name in self._files.names():
            if name.startswith(self._prefix) and any(map(doomed, self._prompts(name))):
                self._files.drop(name)
        self._files.sync()

    def _prompts(self, name: str) -> list[str]:
        lines = (self._files.get(name) or "").splitlines()
        # A line that a crash cut short is searched as it stands.
        return [_prompt_in(line) for line in lines if line.startswith('["prompt", "')]

    def _add(self, session: str, kind: str, value: object) -> None:
        self._files.append(self._name(session), f"\n{json.dumps([kind, value])}")

    def _name(self, session: str) -> str:
        return f"{self._prefix}-{session}"

    def _read(self, name: str) -> TurnDraft:
        """Replay a draft's file into a `TurnDraft`, skipping malformed lines."""
        prompt: str | None = None
        edits: dict[bytes, set[int]] = {}
        failures: list[Failure] = []
        skipped = False
        for line in (self._files.get(name) or "").splitlines():
            with suppress(*MALFORMED):
                kind, value = json.loads(line)
                if kind == "prompt":
                    if skipped:
                        edits, failures = {}, []
                    skipped = value is None
                    # A prompt that interrupts a turn steers the work that the first one began.
                    prompt = None if value is None else f"{prompt or ''}\n{value}".strip()
                elif kind == "edit":
                    edits.setdefault(bytes.fromhex(value[0]), set()).update(map(int, value[1]))
                else:
                    lines, words = tuple(map(int, value[0])), frozenset(map(int, value[1]))
                    is_task = bool(value[2]) and not edits
                    failures.append(Failure(lines=lines, words=words, is_task=is_task))
        return TurnDraft(prompt=prompt, edits=edits, failures=tuple(failures))


def _prompt_in(line: str) -> str:
    """Return the prompt in a JSON line, or the line itself if it is malformed."""
    with suppress(*MALFORMED):
        return str(json.loads(line)[1])
    return line
