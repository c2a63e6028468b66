"""Manages the SQLite file at one path: its transactions, migrations and erasure.

Only apsw may open the file in this process. Closing any other handle to it, even a plain
`open()`, would drop SQLite's POSIX locks.
"""

import itertools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

import apsw

from onrecord.files.folders import removed_on_failure, sync_folder
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import ensure_private_file
from onrecord.model.errors import StoreError
from onrecord.model.value import Value
from onrecord.store.sqlite.connections import BusyTimeout, ConnectionPool, changed_error

WAIT_SECONDS = 15.0
# Run in the erasing transaction itself, so that a crash cannot leave the job forgotten.
NOTE_ERASURE = "INSERT INTO erasures DEFAULT VALUES"

# Earlier versions can corrupt a WAL that two processes checkpoint at once.
_OLDEST_SQLITE = 3_051_003
_DAMAGED = "{path} is damaged. {remedy}"
_READ_ONLY = "{path} cannot be written. Check its permissions, and that the disk is not read-only."
_FAILURES: tuple[tuple[type[Exception], str, str], ...] = (
    (apsw.BusyError, "busy", "Another process is holding {path}. Try again."),
    (apsw.FullError, "disk_full", "The disk that holds {path} is full. Free some space and retry."),
    (apsw.ReadOnlyError, "read_only", _READ_ONLY),
    (apsw.CantOpenError, "read_only", _READ_ONLY),
    (apsw.IOError, "io_error", "The disk failed on {path}. Check that it has space, and retry."),
    (apsw.CorruptError, "damaged", _DAMAGED),
    (apsw.NotADBError, "damaged", _DAMAGED),
    (apsw.SQLError, "damaged", _DAMAGED),
    (apsw.ConstraintError, "damaged", _DAMAGED),
    (UnicodeDecodeError, "damaged", _DAMAGED),
)
_FAILURE_TYPES = tuple(kind for kind, _, _ in _FAILURES)


class Schema(Value):
    """One database's application id, migrations, and advice to give if it is damaged."""

    application_id: int
    migrations: tuple[str, ...]  # the format's number is how many of them have run
    remedy: str = "Restore it from a backup."
    # SQL that registers a backup; if set, one is made before migrating. It must suit every format.
    register_backup: str | None = None


class _Pin(threading.local):
    """How often the file had been replaced when this thread pinned it, or None if it has not."""

    replacements: int | None = None


class SqliteDatabase:
    """The SQLite file at one path, which is migrated on opening and followed if it is replaced.

    It is safe to share between threads: each transaction has a connection to itself.

    Args:
        before_following: Called before another file at the path is opened. It may raise.
    """

    def __init__(
        self,
        path: str,
        schema: Schema,
        timeout: float = WAIT_SECONDS,
        before_following: Callable[[], None] = lambda: None,
    ) -> None:
        if apsw.SQLITE_VERSION_NUMBER < _OLDEST_SQLITE:
            raise StoreError("old_sqlite", "SQLite is older than 3.51.3. Upgrade the apsw package.")
        self.path = path
        self._schema = schema
        self._timeout = timeout
        self._before_following = before_following
        self._closed = False
        self.was_upgraded = False  # this process has migrated it from an earlier format
        self._writer, self._opener = threading.Lock(), threading.Lock()
        self._replacements, self._pin = 0, _Pin()
        self._pool = self._open()

    def follow(self) -> ConnectionPool:
        """Return the connections to the file that is at the path now, opening it if it is new."""
        if self._closed:
            raise StoreError("closed", "The vault is closed. Open it again.")
        if not (pool := self._pool).is_current():
            with self._opener:
                if self._pool is pool:
                    self._reopen()
                pool = self._pool
        if self._pin.replacements not in (None, self._replacements):
            raise changed_error(self.path)
        return pool

    @contextmanager
    def pinned(self) -> Iterator[None]:
        """Make this thread's transactions fail in the block, rather than follow another file."""
        self.follow()
        outer, self._pin.replacements = self._pin.replacements, self._replacements
        try:
            yield
        finally:
            self._pin.replacements = outer

    @contextmanager
    def reading(self) -> Iterator[apsw.Connection]:
        """Open a read transaction."""
        with self._connection(self.follow()) as connection, _transaction(connection, "BEGIN"):
            self._known_format(connection)
            yield connection

    @contextmanager
    def writing(self, *, durable: bool = True, wait: bool = True) -> Iterator[apsw.Connection]:
        """Open a write transaction, which commits when the block ends without an error.

        Args:
            durable: If false, a power cut may undo the transaction, though never only part of it.
            wait: If false, fail at once when someone else is writing.
        """
        with self._writer if wait else nullcontext():
            pool = self.follow()
            with self._writing(pool, durable=durable, wait=wait) as connection:
                yield connection
                if pool.is_replaced():
                    raise changed_error(self.path)
            pool.note_own_write()

    def finish_erasure(self) -> bool:
        """Empty the WAL after an erasure, and return whether no erasure is left pending.

        The WAL still has the pages as they were before. This does not wait for readers, because a
        waiting checkpoint blocks every writer.
        """
        with self._connection(pool := self.follow()) as connection:
            latest = connection.execute("SELECT max(n) FROM erasures").get
            if latest is None:
                return True
            connection.set_busy_handler(None)
            try:
                connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
                connection.execute("DELETE FROM erasures WHERE n <= ?", (latest,))
            except apsw.BusyError:
                return False
            pool.note_own_write()
            return connection.execute("SELECT max(n) FROM erasures").get is None

    def faults(self) -> list[str]:
        """Return a line for each integrity error and each missing or altered trigger."""
        with self.reading() as connection:
            reports = [report for (report,) in connection.execute("PRAGMA integrity_check(5)")]
            present = _triggers(connection)
        model = apsw.Connection(":memory:")
        model.execute("".join(self._schema.migrations)).fetchall()
        altered = [name for name, sql in _triggers(model).items() if present.get(name) != sql]
        model.close()
        faults = [" ".join(report.split()) for report in reports if report != "ok"]
        faults += [f"the trigger {name} is missing or altered" for name in altered]
        return [f"{os.path.basename(self.path)}: {fault}" for fault in faults]

    def close(self) -> None:
        """Close the idle connections. Those in use close when their transactions end."""
        self._closed = True
        self._pool.close()

    def _open(self) -> ConnectionPool:
        pool = ConnectionPool(self.path, self._timeout)
        try:
            self._migrate(pool)
        except StoreError:
            pool.close()
            raise
        pool.hold()
        return pool

    def _reopen(self) -> None:
        if replaced := self._pool.is_replaced():
            self._before_following()
        self._pool.close(abandon=True)
        self._replacements += replaced
        self._pool = self._open()

    @contextmanager
    def _writing(
        self, pool: ConnectionPool, *, durable: bool = True, wait: bool = True
    ) -> Iterator[apsw.Connection]:
        with self._connection(pool, wait=wait) as connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with _transaction(connection, "BEGIN IMMEDIATE"):
                self._known_format(connection)
                yield connection

    @contextmanager
    def _connection(self, pool: ConnectionPool, *, wait: bool = True) -> Iterator[apsw.Connection]:
        """Lend a pooled connection, and turn SQLite's errors into `StoreError`."""
        try:
            with pool.lend(wait=wait) as connection:
                yield connection
        except _FAILURE_TYPES as error:
            code, message = next((c, m) for kind, c, m in _FAILURES if isinstance(error, kind))
            raise StoreError(
                code, message.format(path=self.path, remedy=self._schema.remedy)
            ) from error

    def _migrate(self, pool: ConnectionPool) -> None:
        """Run the pending migrations, after a backup if the schema asks for one.

        They commit together, so a failure leaves a file that the previous release can open.
        """
        migrations = self._schema.migrations
        with self._connection(pool) as connection, _transaction(connection, "BEGIN"):
            found = self._format(connection)
            # A restored copy, such as the backup below, is not in WAL mode yet.
            if found == len(migrations) and connection.pragma("journal_mode") == "wal":
                return
        self._switch_to_wal(pool)
        # The backup is in the register before it exists, so that no crash hides it from `forget`.
        with self._writing(pool) as connection:
            self._register_backup(connection)
        with self._writing(pool) as connection:
            if backup := self._register_backup(connection):
                self._copy_to(pool, backup)
            for migration in migrations[self._format(connection) :]:
                connection.execute(migration).fetchall()
            connection.pragma("application_id", self._schema.application_id)
            connection.pragma("user_version", len(migrations))
        self.was_upgraded = 0 < found < len(migrations)

    def _register_backup(self, connection: apsw.Connection) -> str | None:
        """Register the pre-migration backup and return its path, or None if none is due."""
        found = self._format(connection)
        if not self._schema.register_backup or found in (0, len(self._schema.migrations)):
            return None
        path = f"{self.path}.format-{found}"
        name = os.fsencode(os.path.basename(path))
        connection.execute(self._schema.register_backup, {"name": name}).fetchall()
        return path

    def _copy_to(self, pool: ConnectionPool, path: str) -> None:
        with file_errors(path), removed_on_failure(path):
            with suppress(FileNotFoundError):
                os.unlink(path)
            ensure_private_file(path)
            with self._connection(pool) as connection:
                connection.execute("VACUUM INTO ?", (path,))
            sync_folder(os.path.dirname(path))

    def _format(self, connection: apsw.Connection) -> int:
        """Return the format number, after checking that the file is not another program's."""
        empty = connection.execute("SELECT count(*) FROM sqlite_schema").get == 0
        if not empty and connection.pragma("application_id") != self._schema.application_id:
            raise StoreError(
                "not_a_vault", f"{self.path} belongs to another program. Choose another folder."
            )
        return self._known_format(connection)

    def _known_format(self, connection: apsw.Connection) -> int:
        """Return the format number, or raise if it is newer than this release knows.

        Every transaction checks, since a newer release may migrate under a running server.
        """
        number: int = connection.execute("PRAGMA user_version").get
        if number > len(self._schema.migrations):
            raise StoreError(
                "newer_format",
                f"{self.path} has format {number}, which is newer than this version of onrecord "
                f"knows ({len(self._schema.migrations)}). Upgrade onrecord, and start it again.",
            )
        return number

    def _switch_to_wal(self, pool: ConnectionPool) -> None:
        """Turn on WAL mode, retrying while the file is busy.

        When two processes switch at once, SQLite fails one without calling its busy handler.
        """
        keep_trying = BusyTimeout(self._timeout)
        with self._connection(pool) as connection:
            for attempt in itertools.count():
                try:
                    mode = connection.execute("PRAGMA journal_mode = WAL").get
                    break
                except apsw.BusyError:
                    if not keep_trying(attempt):
                        raise
        if mode != "wal":
            raise StoreError("no_wal", f"{self.path} cannot keep a log. Use a local disk.")


@contextmanager
def _transaction(connection: apsw.Connection, begin: str) -> Iterator[None]:
    connection.execute(begin)
    try:
        yield
        connection.execute("COMMIT")
    finally:
        # SQLite has already rolled back after some failures.
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def _triggers(connection: apsw.Connection) -> dict[str, str]:
    return dict(connection.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'"))
