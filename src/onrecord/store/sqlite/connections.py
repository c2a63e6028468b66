"""Pools the connections to one SQLite file, and notices when its path leads to another.

An open connection goes on using a file that was moved or deleted, so that what it writes is lost.
Two `stat` calls show whether the path still leads to the database and the log that are open.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

import apsw

from onrecord.model.errors import StoreError

# SQLite's own back-off sleeps up to 100 ms, and would miss the gaps between bulk batches.
_POLL_SECONDS = 0.001
_SETTINGS = {
    "cache_size": -32_000,  # in KB, and taken only as it is needed
    "foreign_keys": 1,
    "fullfsync": 1,
    "secure_delete": 1,
    "synchronous": 2,
    "temp_store": 2,
    "trusted_schema": 0,
    "wal_autocheckpoint": 4_000,  # pages; one batch of a bulk write changes about a thousand
}

_pools: "WeakValueDictionary[int, ConnectionPool]" = WeakValueDictionary()


class _FileStamp(NamedTuple):
    """Which file a path leads to, and when that was last written and last touched."""

    inode: tuple[int, int] | None = None
    written: int = 0
    touched: int = 0

    def continues(self, earlier: "_FileStamp") -> bool:
        """Return whether this is the same file, and no older copy was written over it."""
        return self.inode == earlier.inode and self.written >= earlier.written


class ConnectionPool:
    """The connections to the files that a path led to when `hold` was called."""

    def __init__(self, path: str, timeout: float) -> None:
        self._path, self._log = path, f"{path}-wal"
        self._timeout = timeout
        self._idle: list[apsw.Connection] = []
        self._lent: set[apsw.Connection] = set()
        self._held: tuple[_FileStamp, _FileStamp] | None = None
        self._closed = self._abandoned = False
        self._clear_the_way()
        _pools[id(self)] = self

    def hold(self) -> None:
        """Take the files now at the path as this pool's. A connection must have read them."""
        self._held = _stamp(self._path), _stamp(self._log)

    def is_current(self) -> bool:
        """Return whether the files are in place, and no other process has touched the database.

        What touches it is usually a checkpoint. But it may be a copy over the file, after which
        the connections' cached pages are wrong.
        """
        held = self._held
        database, log = _stamp(self._path), _stamp(self._log)
        if self._closed or not (held and database == held[0] and log.continues(held[1])):
            return False
        self._held = database, log
        return True

    def is_replaced(self) -> bool:
        """Return whether the database or its log was moved, deleted, replaced or put back."""
        return self._held is not None and self._files_in_place(self._held) is None

    def note_own_write(self) -> None:
        """Note that a connection may have touched the database, which outdates no other."""
        if self._held and (files := self._files_in_place(self._held)):
            self._held = files

    @contextmanager
    def lend(self, *, wait: bool = True) -> Iterator[apsw.Connection]:
        """Lend an idle connection, or a new one."""
        connection = self._take()
        self._lent.add(connection)
        try:
            connection.set_busy_handler(BusyTimeout(self._timeout) if wait else None)
            yield connection
        finally:
            if self._closed or connection.in_transaction:
                self._close(connection)
            else:
                self._idle.append(connection)
            self._lent.discard(connection)

    def close(self, *, abandon: bool = False) -> None:
        """Close the idle connections. Those in use close when they are given back.

        Args:
            abandon: Leave the files exactly as they are.
        """
        self._closed = True
        self._abandoned |= abandon
        with suppress(IndexError):
            while True:
                self._close(self._idle.pop())

    def _files_in_place(
        self, held: tuple[_FileStamp, _FileStamp]
    ) -> tuple[_FileStamp, _FileStamp] | None:
        files = _stamp(self._path), _stamp(self._log)
        return files if all(map(_FileStamp.continues, files, held)) else None

    def _take(self) -> apsw.Connection:
        with suppress(IndexError):
            return self._idle.pop()
        connection = apsw.Connection(self._path, flags=apsw.SQLITE_OPEN_READWRITE)
        connection.set_busy_handler(BusyTimeout(self._timeout))
        for name, value in _SETTINGS.items():
            connection.pragma(name, value)
            if connection.pragma(name) != value:
                raise StoreError("old_sqlite", f"This SQLite ignores {name}. Reinstall apsw.")
        return connection

    def _close(self, connection: apsw.Connection) -> None:
        # The last connection to close copies its log into the database, and deletes whatever then
        # has the log's name. That may be another database's log by now.
        if self._abandoned or self.is_replaced():
            connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        connection.close()

    def _clear_the_way(self) -> None:
        """Close this process's pools that have one of the two files open, but not the other.

        SQLite shares a file's locks and memory among all connections of a process, so a new
        connection would take over theirs.
        """
        here = _stamp(self._path).inode, _stamp(self._log).inode
        for pool in filter(None, (reference() for reference in _pools.valuerefs())):
            if pool._path == self._path and pool._held:
                database, log = (stamp.inode for stamp in pool._held)
                if (database == here[0]) != (log == here[1]):
                    pool.close(abandon=True)
                    if pool._lent:
                        raise changed_error(self._path)


class BusyTimeout:
    """A busy handler that polls until a timeout."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = 0.0

    def __call__(self, attempts: int) -> bool:
        if attempts == 0:
            self._deadline = time.monotonic() + self._seconds
        time.sleep(_POLL_SECONDS)
        return time.monotonic() < self._deadline


def changed_error(path: str) -> StoreError:
    """Return the error for work that was under way when its database was replaced."""
    return StoreError(
        "vault_changed",
        f"The vault at {os.path.dirname(path)} was moved, replaced or put back while it was in "
        "use. Try again.",
    )


def _stamp(path: str) -> _FileStamp:
    try:
        status = os.stat(path)
    except OSError:
        return _FileStamp()
    return _FileStamp((status.st_dev, status.st_ino), status.st_mtime_ns, status.st_ctime_ns)
