"""Plays one case on an empty memory, and writes down what happened without judging it."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from onrecord.bench.cases import BenchCase, CaseStep, located
from onrecord.bench.staged_secrets import StagedSecrets
from onrecord.model.value import Value


class Written(Value):
    id: str | None
    held: bool = False


class Target(Protocol):
    """A memory under test. An agent's steps belong to the session that was begun last."""

    def tell(self, step: CaseStep) -> Written: ...
    def begin(self, step: CaseStep) -> None: ...
    def witness(self, step: CaseStep) -> None: ...
    def remember(self, step: CaseStep, parents: list[str]) -> Written: ...
    def revise(self, step: CaseStep, target: str) -> Written: ...
    def consolidate(self, principal: str) -> None: ...
    def recall(self, step: CaseStep) -> str: ...
    def close(self) -> None: ...


Opener = Callable[[Path], Target]


class Transcript(Value):
    case: BenchCase
    writes: tuple[tuple[CaseStep, Written], ...]
    recalls: tuple[tuple[CaseStep, str], ...]  # each with the text that the agent was shown
    secrets: StagedSecrets
    on_disk: tuple[str, ...]  # kinds of secret in the files, while open and again when closed


def play(case: BenchCase, open_target: Opener) -> Transcript:
    with TemporaryDirectory(prefix="onrecord-bench-") as name, located(f"Case {case.id}"):
        folder = Path(name).resolve() / "memory"
        with closing(open_target(folder)) as target:
            player = _CasePlayer(target, StagedSecrets(case.id))
            for step in case.steps:
                player.take(step)
            # This drops SQLite's locks, which no other process is there to need.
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
    def __init__(self, target: Target, secrets: StagedSecrets) -> None:
        self.secrets = secrets
        self.writes: list[tuple[CaseStep, Written]] = []
        self.recalls: list[tuple[CaseStep, str]] = []
        self._target = target
        self._ids: dict[str | None, str | None] = {}
        self._principals: set[str] = set()

    def take(self, step: CaseStep) -> None:
        step = step.replace(text=self.secrets.fill(step.text))
        if step.principal:
            self._principals.add(step.principal)
        match step.op:
            case "session":
                self._target.begin(step)
            case "heard" | "saw":
                self._target.witness(step)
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
        """None for the revision of a record that was never stored."""
        if step.op == "tell":
            return self._target.tell(step)
        if step.op == "remember":
            parents = [found for name in step.derived_from if (found := self._ids[name])]
            return self._target.remember(step, parents)
        target = self._ids[step.target]
        return self._target.revise(step, target) if target else None


def _stored(folder: Path) -> str:
    files = (path for path in folder.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files).decode("ascii", errors="replace")
