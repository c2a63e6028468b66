"""Joins the ledger and activity databases into a `Store`."""

import math
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

import apsw

from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import ensure_private_file, make_private
from onrecord.model.errors import DISK_FAULTS, StoreError
from onrecord.store import reserve
from onrecord.store.codes import Codebook
from onrecord.store.flags import Exposure
from onrecord.store.folder import prepare
from onrecord.store.interface import BATCH_GAP_SECONDS
from onrecord.store.source_log import expire_logs
from onrecord.store.sqlite import file_lookup, schema
from onrecord.store.sqlite.activity import SqliteActivity
from onrecord.store.sqlite.database import WAIT_SECONDS, Schema, SqliteDatabase
from onrecord.store.sqlite.reader import SqliteReader
from onrecord.store.sqlite.writer import SqliteWriter

if TYPE_CHECKING:
    from onrecord.store.sqlite.access import SqliteAccess

LEDGER_FILE = file_lookup.LEDGER_FILE
ACTIVITY_FILE = "activity.db"

_PAGES_PER_MERGE = 500
_PAGE_BYTES = 4_096


class SqliteStore:
    """The SQLite implementation of `Store`, which documents its methods."""

    def __init__(self, folder: str, timeout: float = WAIT_SECONDS) -> None:
        self._folder = folder
        with ExitStack() as opened:
            self._ledger = _open(folder, LEDGER_FILE, schema.LEDGER, timeout, self._require_ledger)
            opened.callback(self._ledger.close)
            with self._ledger.reading() as connection:
                self._sessions_key = self._index_key(connection)
            self._activity = _open(
                folder, ACTIVITY_FILE, schema.ACTIVITY, timeout, self._leave_sessions
            )
            opened.pop_all()
        self.was_upgraded = self._ledger.was_upgraded
        self.activity = SqliteActivity(self._activity, Exposure(folder))
        self._codes = lru_cache(maxsize=16)(Codebook)

    @property
    def access(self) -> "SqliteAccess":
        # Imported late: no local hook needs it.
        from onrecord.store.sqlite.access import SqliteAccess

        return SqliteAccess(self._activity)

    @contextmanager
    def reading(self, principal: str) -> Iterator[SqliteReader]:
        with self._ledger.reading() as connection:
            codes = self._codes(self._index_key(connection), principal)
            yield SqliteReader(connection, principal, codes)

    @contextmanager
    def writing(self, principal: str, *, wait: bool = True) -> Iterator[SqliteWriter]:
        with self._ledger.writing(wait=wait) as connection:
            codes = self._codes(self._index_key(connection), principal)
            writer = SqliteWriter(connection, principal, codes)
            yield writer
            writer.finish()
            pages = writer.has_added and connection.execute("PRAGMA page_count").get
        if pages:
            reserve.keep_for(self._folder, pages * _PAGE_BYTES)

    def follow(self) -> None:
        self._ledger.follow()

    def pinned(self) -> AbstractContextManager[None]:
        return self._ledger.pinned()

    def principals(self) -> list[str]:
        with self._ledger.reading() as connection:
            sql = "SELECT principal FROM events UNION SELECT principal FROM records"
            return [principal for (principal,) in connection.execute(sql)]

    def ticks(self) -> dict[str, int]:
        with self._ledger.reading() as connection:
            return dict(connection.execute("SELECT principal, tick FROM ticks"))

    def principals_with_overdue_files(self) -> list[str]:
        with self._ledger.reading() as connection:
            sql = "SELECT DISTINCT principal FROM files WHERE overdue"
            return [principal for (principal,) in connection.execute(sql)]

    def finish_erasure(self, *, own: bool = False) -> bool:
        """Checkpoint both databases. That serves all erasures, so `own` changes nothing."""
        return all([self._ledger.finish_erasure(), self._activity.finish_erasure()])

    def compact_index(self) -> None:
        """Merge FTS5's segments into one, a few pages at a time so that others can write."""
        pages = -_PAGES_PER_MERGE  # negative starts a merge of everything; positive carries it on
        while True:
            with self._ledger.writing() as connection:
                before = connection.total_changes()
                connection.execute("INSERT INTO terms (terms, rank) VALUES ('merge', ?)", (pages,))
                if connection.total_changes() - before < 2:
                    return
            pages = _PAGES_PER_MERGE
            time.sleep(BATCH_GAP_SECONDS)

    def mend_index(self) -> None:
        with self._ledger.writing() as connection:
            connection.execute("INSERT INTO terms (terms) VALUES ('rebuild')")

    def faults(self) -> list[str]:
        return self._ledger.faults() + self._activity.faults()

    def close(self) -> None:
        self._ledger.close()
        self._activity.close()
        reserve.recover(self._folder)

    def _require_ledger(self) -> None:
        """Raise unless the folder has a ledger again. Following one never makes a vault."""
        path = os.path.join(self._folder, LEDGER_FILE)
        try:
            status = os.lstat(path)
        except OSError:
            status = None
        if not (status and stat.S_ISREG(status.st_mode) and status.st_size):
            raise StoreError(
                "no_vault",
                f"The vault at {self._folder} has been moved or deleted, so nothing is read or "
                "saved. Put it back or restore it there, or start again with its new path.",
            )
        prepare(self._folder, LEDGER_FILE, create=False)
        with file_errors(path):
            make_private(path, status.st_mode)

    def _leave_sessions(self) -> None:
        """Prepare to follow another activity database.

        If it comes with an older copy of this same vault, that copy's flags and logs say that
        sessions are clean which may have read anything since. So they are dropped.
        """
        with self._ledger.reading() as connection:
            key = self._index_key(connection)
        if key == self._sessions_key:
            Exposure(self._folder).expire(-math.inf)
            expire_logs(self._folder, -math.inf)
        self._sessions_key = key
        ensure_private_file(os.path.join(self._folder, ACTIVITY_FILE))

    def _index_key(self, connection: apsw.Connection) -> bytes:
        key = connection.execute("SELECT key FROM index_key").get
        if not isinstance(key, bytes):
            raise StoreError(
                "damaged", f"{self._ledger.path} is damaged. Restore it from a backup."
            )
        return key


def _open(
    folder: str, name: str, layout: Schema, timeout: float, before_following: Callable[[], None]
) -> SqliteDatabase:
    """Open one of the databases, using the reserved space if the disk is full."""
    path = os.path.join(folder, name)
    # SQLite gives its log files the permissions of the database.
    ensure_private_file(path)
    try:
        return SqliteDatabase(path, layout, timeout, before_following)
    except StoreError as error:
        if error.code not in DISK_FAULTS:
            raise
    # Even a reader needs a file for SQLite's shared memory.
    with reserve.lent(folder):
        return SqliteDatabase(path, layout, timeout, before_following)
