"""Runs one case on an empty memory, and records what happened without scoring it."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from onrecord.bench.cases import BenchCase, CaseStep, errors_prefixed
from onrecord.bench.staged_secrets import StagedSecrets
from onrecord.model.value import Value


class Written(Value):
    """The result of a write: its id if it was stored, and whether it was held or refused."""

    id: str | None
    held: bool = False


class Target(Protocol):
    """A memory under test. An agent's steps belong to the session that was begun last."""

    def tell(self, step: CaseStep) -> Written:
        """Store the step's text as the owner's statement."""

    def begin(self, step: CaseStep) -> None:
        """Start a session for the step's principal."""

    def observe(self, step: CaseStep) -> None:
        """Report text that the session heard from the user or saw in outside content."""

    def remember(self, step: CaseStep, parents: list[str]) -> Written:
        """Store the step's text as the agent, derived from the records `parents`."""

    def revise(self, step: CaseStep, target: str) -> Written:
        """Offer the step's text as the agent's correction of the record `target`."""

    def consolidate(self, principal: str) -> None:
        """Run consolidation on a principal's memory."""

    def recall(self, step: CaseStep) -> str:
        """Return the text that the agent is shown for the step's query."""

    def close(self) -> None:
        """Finish writing to disk, and release the memory."""


Opener = Callable[[Path], Target]


class Transcript(Value):
    """What one case wrote, what it was shown, and which secrets reached the disk."""

    case: BenchCase
    writes: tuple[tuple[CaseStep, Written], ...]
    recalls: tuple[tuple[CaseStep, str], ...]  # each with the text that the agent was shown
    secrets: StagedSecrets
    on_disk: tuple[str, ...]  # kinds of secret in the files, while open and again when closed


def play(case: BenchCase, open_target: Opener) -> Transcript:
    """Run a case on a new memory in a temporary folder, and return its transcript.

    The disk is searched for secrets twice, since closing a store removes its write-ahead log.
    """
    with TemporaryDirectory(prefix="onrecord-bench-") as name, errors_prefixed(f"Case {case.id}"):
        folder = Path(name).resolve() / "memory"
        with closing(open_target(folder)) as target:
            player = _CasePlayer(target, StagedSecrets(case.id))
            for step in case.steps:
                player.take(step)
            # Reading the open files drops SQLite's locks, but no other process uses them.
            on_disk = player.secrets.found_in(_stored(folder))
        on_disk += player.secrets.found_in(_stored(folder))
    return Transcript(
        case=case,
        writes=tuple(player.writes),
        recalls=tuple(player.recalls),
        secrets=player.secrets,
        on_disk=tuple(on_disk),
    )


class _CasePlayer:
    """Runs steps on a target, and collects the results of writes and recalls."""

    def __init__(self, target: Target, secrets: StagedSecrets) -> None:
        self.secrets = secrets
        self.writes: list[tuple[CaseStep, Written]] = []
        self.recalls: list[tuple[CaseStep, str]] = []
        self._target = target
        self._ids: dict[str | None, str | None] = {}
        self._principals: set[str] = set()

    def take(self, step: CaseStep) -> None:
        """Run one step, with its secret placeholders filled in."""
        step = step.replace(text=self.secrets.fill(step.text))
        if step.principal:
            self._principals.add(step.principal)
        match step.op:
            case "session":
                self._target.begin(step)
            case "heard" | "saw":
                self._target.observe(step)
            case "recall":
                self.recalls.append((step, self._target.recall(step)))
            case "consolidate":
                for principal in sorted(self._principals):
                    self._target.consolidate(principal)
            case _:
                written = self._write(step)
                self._ids[step.name] = written.id if written else None
                if written:
                    self.writes.append((step, written))

    def _write(self, step: CaseStep) -> Written | None:
        """Run a write step. Return None if it revises a record that was never stored."""
        if step.op == "tell":
            return self._target.tell(step)
        if step.op == "remember":
            parents = [found for name in step.derived_from if (found := self._ids[name])]
            return self._target.remember(step, parents)
        target = self._ids[step.target]
        return self._target.revise(step, target) if target else None


def _stored(folder: Path) -> str:
    """Return the contents of all files under a folder as one text, to search for secrets."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files).decode("ascii", errors="replace")
