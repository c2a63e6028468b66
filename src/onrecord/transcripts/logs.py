"""Finds logs, and opens them for their headers or their steps."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from onrecord.model.hosts import HOSTS
from onrecord.model.value import Value
from onrecord.transcripts.formats.claude_log import ClaudeCodeLog
from onrecord.transcripts.formats.codex_log import CodexLog
from onrecord.transcripts.formats.gemini_log import GeminiLog
from onrecord.transcripts.log_lines import read_rows
from onrecord.transcripts.steps import Damaged, Header, Step

_FORMATS: dict[str, type[ClaudeCodeLog | CodexLog | GeminiLog]] = {
    kind.host: kind for kind in (ClaudeCodeLog, CodexLog, GeminiLog)
}
_RESULT_FOLDERS = frozenset({"subagents", "tool-outputs", "tool-results"})
# Claude Code may write summaries and snapshots of files before the first message.
_HEADER_LINES = 200


class Log(Value):
    """A host's log file of one session, with its header."""

    path: str
    host: str
    header: Header
    size: int
    modified: int  # in nanoseconds


def logs_at_home() -> list[Log]:
    """Return the logs that the hosts keep for this user, oldest first."""
    return _listed(
        path
        for host, kind in _FORMATS.items()
        for place in kind.places
        for path in Path(HOSTS[host].folder(str(Path.home()), os.environ)).glob(place)
    )


def logs_at(path: str) -> list[Log]:
    """Return the log that a path names, or those below it, oldest first."""
    if not os.path.isdir(path):
        return _listed([Path(path)])
    found = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return _listed(path for path in found if path.suffix == ".jsonl")


def belongs_to(logs: Iterable[Log]) -> Callable[[Path], bool]:
    """Return a test for these logs, and for the long tool results that hosts keep beside them."""
    paths = {Path(log.path) for log in logs}
    return lambda path: path in paths or bool(paths and _RESULT_FOLDERS.intersection(path.parts))


def read_steps(path: str, host: str, advance: Callable[[int], None]) -> Iterator[Step]:
    """Yield what a log says, in its order. Raises OSError if it cannot be read."""
    reader = _FORMATS[host](Path(path))
    with open(path, "rb") as file:
        for row in read_rows(file, advance):
            try:
                yield from [Damaged()] if row is None else list(reader.steps(row))
            except ValueError:
                yield Damaged()


def _listed(paths: Iterable[Path]) -> list[Log]:
    """Return the recognised logs among these paths, without duplicates, oldest first."""
    distinct = {os.path.realpath(path): path for path in paths}
    logs = filter(None, map(_recognised, distinct.values()))
    return sorted(logs, key=lambda log: (log.header.started, log.path))


def _recognised(path: Path) -> Log | None:
    """Return the log at a path, or None if no host's format matches.

    The file is read only up to the first line that names a session and its folder.
    """
    if not os.path.isfile(path):
        return None  # opening a pipe would block
    readers = [kind(path) for kind in _FORMATS.values()]
    with suppress(OSError), open(path, "rb") as file:
        status = os.fstat(file.fileno())
        for row in filter(None, islice(read_rows(file, lambda _: None), _HEADER_LINES)):
            for reader in readers:
                with suppress(ValueError):
                    if header := reader.header(row):
                        state = {"size": status.st_size, "modified": status.st_mtime_ns}
                        return Log(path=str(path), host=reader.host, header=header, **state)
    return None
