"""Tracks what agents have done to files, in one flag file for each path."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

from onrecord.model.digests import digest_of
from onrecord.policy.phrases import words
from onrecord.store.flags import FlagFiles
from onrecord.vault.workspace.project_register import ProjectRegister

_EVERYWHERE = ""
_EXPOSING_SECONDS = 30 * 86_400
_CLOCK_SLACK = 0.02  # a file system's clock is coarser than the process's
_LONGEST_CALL = 120  # seconds assumed for a call if only one of its two hooks ran
_MOST_PERIODS = 500


class Taint(IntEnum):
    """What reading a file does to a session, least first."""

    NONE = 0
    EDITED = 1  # a session that nothing vouches for wrote to it, so the reader is exposed
    UNGROUNDED = (
        2  # and some of what it wrote was not grounded, so the reader meets outside content
    )
    FETCHED = 3  # all of it is outside content


_FOLDERS = {Taint.EDITED: "edited", Taint.UNGROUNDED: "ungrounded", Taint.FETCHED: "tainted"}


class FileFlags:
    """The taints and other flags on files, as seen from one workspace.

    All paths must be absolute and resolved.
    """

    def __init__(self, vault_folder: str, roots: Sequence[str]) -> None:
        self._roots = roots
        self._register = ProjectRegister(vault_folder)
        self._taints = {taint: FlagFiles(vault_folder, name) for taint, name in _FOLDERS.items()}
        # These never expire, or waiting would make a download's destinations the project's own.
        self._unowned = FlagFiles(vault_folder, "unowned")
        self._downloads = FlagFiles(vault_folder, "downloads")
        self._temporary = FlagFiles(vault_folder, "temporary")

    def taint(self, paths: Sequence[str], taint: Taint) -> None:
        """Durably flag these files with a taint.

        The workspace folders above them are flagged for `taint_within`, and instruction files for
        `taint_of_instructions`. Fetched files are also disowned.
        """
        marks = self._taints[taint]
        for path in paths:
            marks.put(digest_of(path))
            for folder in takewhile(self._is_in_a_root, _folders_above(path)):
                if marks.age(within := digest_of("within", folder)) > 3_600:
                    marks.put(within)
            if os.path.basename(path).lower() in words("tools", "instruction_files"):
                # A host's memory of a project lies outside it; other such files apply everywhere.
                local = self._is_in_a_root(path) or "memory" in path.split(os.sep)
                for scope in self._roots if local else [_EVERYWHERE]:
                    marks.put(digest_of("instructions", scope))
        if taint is Taint.FETCHED:
            self.disown(paths)
        # The file may survive a power cut, and then so must its flag file.
        marks.sync()

    def taint_of(self, path: str) -> Taint:
        """Return the taint of a file, or of a download that it is part of."""
        if any(self._taints[Taint.FETCHED].has(digest_of(p)) for p in self._with_folders(path)):
            return Taint.FETCHED
        return Taint.FETCHED if self._was_downloaded(path) else self._worst([digest_of(path)])

    def note_download(self, folders: Iterable[str], *, done: bool) -> None:
        """Record the start or the end of a download that puts unnamed files into these folders.

        Those files are known afterwards by the time of their last change.
        """
        for name in map(digest_of, folders):
            times, now = (self._downloads.get(name) or "").split(), time.time()
            if not done:
                times += [str(now - _CLOCK_SLACK), str(now + _LONGEST_CALL)]
            else:
                times = [*(times[:-1] or [str(now - _LONGEST_CALL)]), str(now + _CLOCK_SLACK)]
            self._downloads.put(name, " ".join(_capped_periods(times)))

    def taint_within(self, folder: str) -> Taint:
        """Return the worst taint of any file below a workspace folder."""
        return self._worst([digest_of("within", folder)])

    def taint_of_instructions(self) -> Taint:
        """Return the taint of the files that a host loads into each session with no hook."""
        return self._worst([digest_of("instructions", s) for s in (*self._roots, _EVERYWHERE)])

    def disown(self, paths: Iterable[str]) -> None:
        """Record that text which no hook saw went into these files."""
        for path in paths:
            for name in self._names_of(path):
                self._unowned.put(name)

    def is_disowned(self, path: str) -> bool:
        """Return whether this path or a folder above it was disowned, in any checkout."""
        if not self._unowned.exists:
            return False
        names = (name for each in self._with_folders(path) for name in self._names_of(each))
        return any(map(self._unowned.has, names))

    def note_temporary(self, paths: Iterable[str]) -> None:
        """Record that an agent has just written these files, which lie outside the workspace."""
        for path in paths:
            self._temporary.put(digest_of(path))

    def is_temporary(self, path: str) -> bool:
        """Return whether an agent wrote the file, and nothing else has since."""
        written = self._temporary.modified(digest_of(path))
        changed = os.path.getmtime(path) if os.path.exists(path) else 0
        return written is not None and changed <= written

    def expire(self) -> None:
        """Delete the taints and the flags on temporary files that are over 30 days old."""
        for marks in (*self._taints.values(), self._temporary):
            marks.expire(_EXPOSING_SECONDS)

    def _was_downloaded(self, path: str) -> bool:
        """Return whether a file last changed during a download into a folder above it."""
        names = filter(self._downloads.has, map(digest_of, _folders_above(path)))
        for name in names if os.path.isfile(path) else ():
            times = list(map(float, (self._downloads.get(name) or "").split()))
            periods = list(zip(times[::2], times[1::2], strict=False))
            if any(a <= changed <= b for changed in _change_times(path) for a, b in periods):
                return True
        return False

    def _names_of(self, path: str) -> Iterator[str]:
        """Yield a path's name, and those that it has in every checkout, as it can be committed."""
        yield digest_of(path)
        for root, packs in self._projects.items():
            if holds(root, path):
                yield from (digest_of(pack, path[len(root) :]) for pack in packs)

    @cached_property
    def _projects(self) -> dict[str, tuple[str, ...]]:
        return {root: self._register.packs(root) for root in self._roots}

    def _worst(self, names: Sequence[str]) -> Taint:
        """Return the highest taint that has a flag file under any of these names."""
        found = (taint for taint, marks in self._taints.items() if any(map(marks.has, names)))
        return max(found, default=Taint.NONE)

    def _with_folders(self, path: str) -> list[str]:
        """Return a path and the folders above it, stopping before a workspace root."""
        return [path, *takewhile(lambda folder: folder not in self._roots, _folders_above(path))]

    def _is_in_a_root(self, path: str) -> bool:
        return any(holds(root, path) for root in self._roots)


def _change_times(path: str) -> tuple[float, ...]:
    """Return when a file may have last changed. On Windows, `st_ctime` is when it was created."""
    status = os.stat(path)
    return (status.st_ctime, status.st_mtime) if sys.platform == "win32" else (status.st_ctime,)


def _capped_periods(times: list[str]) -> list[str]:
    """Return the starts and ends of at most `_MOST_PERIODS` periods, by joining the closest two."""
    if len(times) <= 2 * _MOST_PERIODS:
        return times
    end = min(range(1, len(times) - 3, 2), key=lambda n: float(times[n + 1]) - float(times[n]))
    return times[:end] + times[end + 2 :]


def holds(folder: str, path: str) -> bool:
    """Return whether `path` is the folder, or lies below it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def _folders_above(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path
