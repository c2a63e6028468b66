"""A session's log of what it read and wrote, as checksums in order of arrival.

Hooks append to the file without a lock. It fails closed: if an entry cannot be added the file is
removed, and a session without a log counts as having read outside content that no hook saw.
"""

import os
from array import array
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from enum import IntEnum

from onrecord.files import sharing
from onrecord.files.folders import make_folder, sync_file
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import FILE_MODE
from onrecord.files.reads import read_file
from onrecord.model.digests import digest_of
from onrecord.model.errors import StoreError
from onrecord.store.flags import MARKS_FOLDER, FlagFiles

_KIND = "sources"
_HEADER_BYTES = 4
# Past the first size, local output and file entries are skipped. Past the second, writes fail.
_FULL_BYTES, _LARGEST_BYTES = 2 << 20, 4 << 20
_APPEND = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)


class LogEntryKind(IntEnum):
    """The kinds of entry in a source log."""

    WHOLE = 1  # as the first entry: the session had read nothing from outside before
    GAP = 2  # outside content may have arrived that no hook saw
    EXPECTED = 3  # the name of a call that brings outside content, when it starts
    ARRIVED = 4  # the name of such a call, when it has ended
    OUTSIDE = 5  # checksums of outside content
    USER = 6  # checksums of the user's own words
    LOCAL = 7  # checksums of a local command's output
    UNVOUCHED = 8  # checksums of a dependency's or the host's file
    COMMAND = 9  # checksums of a command that the agent ran
    AUTHORED = 10  # checksums of text that an agent wrote
    READ = 11  # the encoded path of a project's file that it read
    EDITED = 12  # the encoded path of a project's file that it wrote to
    SEEN = 13  # the name of a call whose writes were judged, and checksums of its files' lines
    LOST = 14  # the log of what came before is gone


# A session with any of these has met outside content, or may have.
MET_OUTSIDE = (LogEntryKind.GAP, LogEntryKind.LOST, LogEntryKind.OUTSIDE, LogEntryKind.EXPECTED)
THIRD_PARTY = (*MET_OUTSIDE, LogEntryKind.UNVOUCHED)

_CHECKSUMS = range(LogEntryKind.OUTSIDE, LogEntryKind.AUTHORED + 1)
_SKIPPED_WHEN_FULL = (LogEntryKind.LOCAL, LogEntryKind.READ, LogEntryKind.EDITED, LogEntryKind.SEEN)


class SourceLog:
    """One session's log file. Each entry is a kind byte, a three-byte length and the data."""

    def __init__(self, vault_folder: str, principal: str, session: str) -> None:
        self._vault_folder = vault_folder
        self._name = f"{digest_of(principal)[:8]}-{session}"
        self._path = os.path.join(vault_folder, MARKS_FOLDER, _KIND, self._name)

    @property
    def exists(self) -> bool:
        """Whether the log file exists."""
        return os.path.exists(self._path)

    def begin(self, first: LogEntryKind) -> None:
        """Create the log if there is none. `first` is `WHOLE`, `GAP` or `LOST`."""
        with suppress(OSError, StoreError):
            if not self.exists:
                make_folder(os.path.dirname(self._path), inside=self._vault_folder)
                self._write(_APPEND | os.O_CREAT | os.O_EXCL, first, b"")

    def add(self, entry: LogEntryKind, checksums: Iterable[int] = ()) -> None:
        """Append checksums, sorted so that the order of the text is lost."""
        self.add_bytes(entry, array("I", sorted(checksums)).tobytes())

    def add_bytes(self, entry: LogEntryKind, data: bytes) -> None:
        """Append an entry if the log exists. If the write fails, erase the log."""
        try:
            self._write(_APPEND, entry, data)
        except FileNotFoundError:
            pass
        except OSError:
            self.erase()

    def entries(self) -> Iterator[tuple[int, memoryview]]:
        """Yield each entry's kind and data. A missing or truncated log yields a `LOST` entry."""
        with file_errors(self._path):
            data = memoryview(read_file(self._path) or b"")
        if not data or data[0] not in (LogEntryKind.WHOLE, LogEntryKind.GAP):
            yield LogEntryKind.LOST, data[:0]
        start = 0
        while start < len(data):
            body = start + _HEADER_BYTES
            end = body + int.from_bytes(data[start + 1 : body])
            if end > len(data) or not LogEntryKind.WHOLE <= data[start] <= max(LogEntryKind):
                yield LogEntryKind.LOST, data[:0]
                return
            yield data[start], data[body:end]
            start = end

    def has(self, *wanted: LogEntryKind) -> bool:
        """Return whether there is an entry of any of these kinds."""
        return any(entry in wanted for entry, _ in self.entries())

    def following(self, wanted: LogEntryKind, start: bytes) -> bytes | None:
        """Return the rest of the last entry of this kind whose data begins with `start`."""
        found = [d for entry, d in self.entries() if entry == wanted and d[: len(start)] == start]
        return bytes(found[-1][len(start) :]) if found else None

    def erase(self) -> None:
        """Delete the log file."""
        FlagFiles(self._vault_folder, _KIND).drop(self._name)

    def end(self) -> None:
        """Erase the log at the end of the session.

        If the session saw no third party's text, a new log records only that, in case it is
        resumed.
        """
        kinds = {entry for entry, _ in self.entries()}
        self.erase()
        if kinds.isdisjoint({*THIRD_PARTY} - {LogEntryKind.GAP}):
            self.begin(LogEntryKind.GAP if LogEntryKind.GAP in kinds else LogEntryKind.WHOLE)

    def remove(self, checksums: Collection[int]) -> None:
        """Overwrite these checksums with zeros, in place so that hooks can go on appending.

        Removing a checksum of outside content adds a `LOST` entry.
        """
        start, lost = 0, False
        with file_errors(self._path), suppress(FileNotFoundError), open(self._path, "r+b") as file:
            data = file.read()
            while start + _HEADER_BYTES <= len(data):
                body = start + _HEADER_BYTES
                entry, start = data[start], body + int.from_bytes(data[start + 1 : body])
                whole = start <= len(data) and (start - body) % 4 == 0 and entry in _CHECKSUMS
                held = array("I", data[body:start] if whole else b"")
                if any(map(checksums.__contains__, held)):
                    file.seek(body)
                    file.write(array("I", sorted(n * (n not in checksums) for n in held)))
                    lost |= entry == LogEntryKind.OUTSIDE
            file.flush()
            sync_file(file.fileno())
        if lost:
            self.add(LogEntryKind.LOST)

    def _write(self, flags: int, entry: LogEntryKind, data: bytes) -> None:
        """Write one entry with a single system call, subject to the size limits."""
        descriptor = os.open(self._path, flags, FILE_MODE)
        try:
            size = os.fstat(descriptor).st_size
            if size > _FULL_BYTES and entry in _SKIPPED_WHEN_FULL:
                return
            whole = bytes([entry]) + len(data).to_bytes(_HEADER_BYTES - 1) + data
            if size > _LARGEST_BYTES or sharing.append(descriptor, whole) < len(whole):
                raise OSError("the log is full")
        finally:
            os.close(descriptor)


def remove_from_logs(vault_folder: str, principal: str, checksums: Collection[int]) -> None:
    """Take these checksums out of the logs of all of a principal's sessions."""
    prefix = f"{digest_of(principal)[:8]}-"
    for name in FlagFiles(vault_folder, _KIND).names():
        if name.startswith(prefix):
            SourceLog(vault_folder, principal, name.removeprefix(prefix)).remove(checksums)


def expire_logs(vault_folder: str, seconds: float) -> None:
    """Erase the logs of sessions that have been idle for more than `seconds`."""
    FlagFiles(vault_folder, _KIND).expire(seconds)
