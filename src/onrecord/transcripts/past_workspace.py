"""A workspace as it may have been at the time of a log, seen from today's files.

What a past session did to files is marked in a scratch folder, and never in the vault's: the file
that has the same name today may have nothing of it.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from onrecord.model.digests import name_for
from onrecord.vault.workspace.file_flags import FileFlags, holds
from onrecord.vault.workspace.roots import Workspace, has_content

_CLOCK_SLACK = 2.0  # seconds between a call and its line in the log


class PastFileFlags(FileFlags):
    """Goes by the log's clock, and expects files to be gone."""

    def __init__(self, scratch: str, roots: Sequence[str]) -> None:
        super().__init__(scratch, roots)
        self.period = (0.0, 0.0)  # of the step that is being replayed
        self._periods: dict[str, set[tuple[float, float]]] = {}

    def note_download(self, folders: Iterable[str], *, done: bool) -> None:
        for folder in folders:
            self._periods.setdefault(folder, set()).add(self.period)

    def is_temporary(self, path: str) -> bool:
        return self._temporary.has(name_for(path))

    def _was_downloaded(self, path: str) -> bool:
        """A file that is gone may have come with any download into its folder."""
        periods = [p for top, held in self._periods.items() if holds(top, path) for p in held]
        if not periods or os.path.isdir(path):
            return False
        with suppress(OSError):
            changed = os.path.getctime(path)
            return any(a - _CLOCK_SLACK <= changed <= b + _CLOCK_SLACK for a, b in periods)
        return "." in os.path.basename(path)  # most of a command's other operands are no files


class PastWorkspace(Workspace):
    def __init__(self, scratch: str, today: Workspace, marks: PastFileFlags) -> None:
        super().__init__(scratch, today.roots)
        self.marks: PastFileFlags = marks
        self._today = today

    def existing(self, paths: Iterable[str]) -> list[str]:
        """A file that was read then counts, whether or not it is still there."""
        return list(filter(has_content, self._resolve(paths)))

    def is_projects_own(self, path: str) -> bool:
        return super().is_projects_own(path) and self._today.is_projects_own(path)


class UnchangedWorkspace(PastWorkspace):
    """Only the files that have not changed since are the project's own."""

    def is_projects_own(self, path: str) -> bool:
        with suppress(OSError):
            return os.path.getmtime(path) <= self.marks.period[0] and super().is_projects_own(path)
        return False
