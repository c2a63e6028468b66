"""Approximates a workspace at the time of a log, from today's files.

What a past session did to files is flagged in a scratch folder, and never in the vault's folder:
the file that has the same name today may have none of that content.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from onrecord.model.digests import digest_of
from onrecord.vault.workspace.file_flags import FileFlags, holds
from onrecord.vault.workspace.roots import Workspace, has_content

_CLOCK_SLACK = 2.0  # seconds between a call and its line in the log


class PastFileFlags(FileFlags):
    """The `FileFlags` of a replay, which use the log's clock and allow for deleted files.

    The base class documents the methods.
    """

    def __init__(self, scratch: str, roots: Sequence[str]) -> None:
        super().__init__(scratch, roots)
        self.period = (0.0, 0.0)  # of the step that is being replayed
        self._periods: dict[str, set[tuple[float, float]]] = {}

    def note_download(self, folders: Iterable[str], *, done: bool) -> None:
        for folder in folders:
            self._periods.setdefault(folder, set()).add(self.period)

    def is_temporary(self, path: str) -> bool:
        return self._temporary.has(digest_of(path))

    def _was_downloaded(self, path: str) -> bool:
        """Return whether a file may have come from a replayed download.

        A file that is gone may have come with any download into its folder.
        """
        periods = [p for top, held in self._periods.items() if holds(top, path) for p in held]
        if not periods or os.path.isdir(path):
            return False
        with suppress(OSError):
            changed = os.path.getctime(path)
            return any(a - _CLOCK_SLACK <= changed <= b + _CLOCK_SLACK for a, b in periods)
        return "." in os.path.basename(path)  # most of a command's other operands are no files


class PastWorkspace(Workspace):
    """The `Workspace` of a replay. A file is the project's own only if it also is today."""

    def __init__(self, scratch: str, today: Workspace, marks: PastFileFlags) -> None:
        super().__init__(scratch, today.roots)
        self.marks: PastFileFlags = marks
        self._today = today

    def existing(self, paths: Iterable[str]) -> list[str]:
        """Return the resolved paths that were read, whether or not the files still exist."""
        return list(filter(has_content, self._resolve(paths)))

    def is_projects_own(self, path: str) -> bool:
        return super().is_projects_own(path) and self._today.is_projects_own(path)


class UnchangedWorkspace(PastWorkspace):
    """A `PastWorkspace` where only files unchanged since the replayed step are the project's."""

    def is_projects_own(self, path: str) -> bool:
        with suppress(OSError):
            return os.path.getmtime(path) <= self.marks.period[0] and super().is_projects_own(path)
        return False
