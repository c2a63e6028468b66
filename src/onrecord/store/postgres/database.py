"""Opens transactions that are bound to one principal, and takes locks across processes."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import Any
from weakref import WeakValueDictionary

from onrecord.model.digests import digest_of
from onrecord.model.errors import StoreError
from onrecord.store.postgres import schema
from onrecord.store.postgres.connection import PostgresConnection, Row, literal
from onrecord.store.postgres.failures import pooled_by_transaction
from onrecord.store.postgres.migrator import migrate
from onrecord.store.postgres.pool import Pool
from onrecord.store.urls import DatabaseUrl

SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# Each statement sees all that was committed before the lock was granted.
CHANGE = "BEGIN ISOLATION LEVEL READ COMMITTED"
EVERYONE = "SET LOCAL onrecord.everyone = 'on'"

# Every transaction opens with this, in the same round trip.
_IDENTIFY = """SELECT ARRAY[id, format::text, encode(sha256(convert_to(device_key, 'UTF8')), 'hex'),
    current_setting('search_path')] FROM onrecord.vault"""


class Scope:
    """One principal's transaction. In its SQL, `$1` is the principal and `_#` is their shard."""

    def __init__(self, connection: PostgresConnection, principal: str) -> None:
        self.connection = connection
        self.principal = principal
        self._shard = f"_{schema.shard_of(principal)}"
        self._sought = ""

    def rows(self, sql: str, *values: object) -> list[Row]:
        """Run a statement with `values` bound from `$2` on, and return its rows."""
        return self.connection.rows(self.sharded(sql), self.principal, *values)

    def column(self, sql: str, *values: object) -> list[Any]:
        """Run a statement and return its first column."""
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        """Run a statement and return its first value, or None if there are no rows."""
        return next(iter(self.column(sql, *values)), None)

    def seek(self, codes: Sequence[str] = ()) -> None:
        """Narrow `terms_#` and `read_ids` to the rows with any of the codes, if any are given.

        It holds until the next call or the end of the transaction. No codes means all rows.
        """
        if (sought := "|".join(codes)) != self._sought:
            self.connection.rows("SELECT set_config('onrecord.sought', $1, true)", sought)
            self._sought = sought

    def sharded(self, sql: str) -> str:
        """Replace `_#` in table names with the principal's shard suffix."""
        return sql.replace("_#", self._shard)


class PostgresDatabase:
    """A vault's PostgreSQL database, which is migrated on opening.

    It is safe to share between threads: each transaction has a connection to itself.
    """

    def __init__(self, url: DatabaseUrl, timeout: float, *, create: bool = True) -> None:
        self.url = url
        self.timeout = timeout
        self.pool = Pool(self._connect_confined, timeout)
        self._queues: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._queues_lock = threading.Lock()
        self._lock_connections: dict[PostgresConnection, int] = {}
        self.key_digest: str | None = None  # of the vault's key file, at the last transaction
        connection = self.unconfined()
        try:
            migrate(connection, url, create=create)
            connection.open_pgvector()
            connection.confine()
            [row] = connection.rows("SELECT id, index_key FROM vault")
        except BaseException:
            connection.close()
            raise
        self.vault_id: str = row[0]
        self.index_key: bytes = row[1]
        self.pool.give_back(connection)

    def unconfined(self) -> PostgresConnection:
        """Open a connection as the URL's own user, for changes to the tables themselves.

        The caller must close it.
        """
        return PostgresConnection(self.url, self.timeout)

    def value(self, sql: str) -> Any:
        """Run one statement on data that belongs to no principal, and return its first value."""
        try:
            with self.pool.starting(sql) as (_, value):
                return value
        except StoreError as error:
            # The tables may be missing because the vault is, which has a better message.
            if error.code == "damaged":
                with self.housekeeping():
                    pass
            raise

    def reading(self, principal: str) -> AbstractContextManager[Scope]:
        """Open a read-only snapshot for one principal."""
        return self._transaction(principal, SNAPSHOT)

    def changing(self, principal: str, *, durable: bool = True) -> AbstractContextManager[Scope]:
        """Open a write transaction that does not take the principal's lock.

        Without `durable`, a crash may undo it.
        """
        hurried = "" if durable else "; SET LOCAL synchronous_commit = off"
        return self._transaction(principal, CHANGE + hurried)

    @contextmanager
    def writing(self, principal: str, *, wait: bool) -> Iterator[Scope]:
        """Open a write transaction that holds this principal's lock, and blocks no other."""
        self._require_locks()
        key = _lock_key("chain", principal)
        opening = f"{CHANGE}; {_bound_to(principal)}"
        opening += f"; SELECT pg_advisory_xact_lock({key})" if wait else ""
        with self._first_in_queue(principal, wait), self._starting(opening) as connection:
            if not (wait or connection.script(f"SELECT pg_try_advisory_xact_lock({key})")):
                raise self._busy()
            yield Scope(connection, principal)
            connection.commit()

    @contextmanager
    def housekeeping(self, begin: str = SNAPSHOT) -> Iterator[PostgresConnection]:
        """Open a transaction that sees all principals' rows: the only way past row security."""
        with self._starting(f"{begin}; {EVERYONE}") as connection:
            yield connection
            connection.commit()

    @contextmanager
    def exclusive_lock(self, name: str, timeout: float) -> Iterator[bool]:
        """Try to hold a named lock across processes, and yield whether it was acquired in time.

        A crash releases it.
        """
        key = _lock_key("job", name)
        with closing(PostgresConnection(self.url, timeout)) as connection:
            try:
                connection.script(f"SET idle_session_timeout = 0; SELECT pg_advisory_lock({key})")
                self._lock_connections[connection] = threading.get_ident()
            except StoreError as error:
                if error.code != "busy":
                    raise
            try:
                yield connection in self._lock_connections
            finally:
                self._lock_connections.pop(connection, None)

    def close(self) -> None:
        """Close the connection pool."""
        self.pool.close()

    def _connect_confined(self) -> PostgresConnection:
        connection = self.unconfined()
        try:
            connection.confine()
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _transaction(self, principal: str, begin: str) -> Iterator[Scope]:
        with self._starting(f"{begin}; {_bound_to(principal)}") as connection:
            yield Scope(connection, principal)
            connection.commit()

    @contextmanager
    def _starting(self, opening: str) -> Iterator[PostgresConnection]:
        """Lend a connection in a new transaction, if the database still holds this vault.

        An earlier state of the same vault is followed. Another vault is not, since it has another
        folder on each host.
        """
        with ExitStack() as stack:
            try:
                connection, found = stack.enter_context(
                    self.pool.starting(f"{opening}; {_IDENTIFY}")
                )
            except StoreError as error:
                raise (self._gone() if error.code == "damaged" else error) from None
            if found is None:
                raise self._gone()
            vault_id, number, key_digest, search_path = found
            if not search_path.startswith("onrecord"):
                raise pooled_by_transaction(self.url)
            if (vault_id, int(number)) != (self.vault_id, len(schema.migrations())):
                raise StoreError(
                    "closed", f"{self.url} now holds another vault or format. Open it again."
                )
            self.key_digest = key_digest
            yield connection

    @contextmanager
    def _first_in_queue(self, principal: str, wait: bool) -> Iterator[None]:
        """Hold this process's lock for a principal.

        Threads queue here, so that one busy principal cannot fill the pool with waiters.
        """
        with self._queues_lock:
            queue = self._queues.setdefault(principal, threading.Lock())
        if not queue.acquire(timeout=self.timeout if wait else 0):
            raise self._busy()
        try:
            yield
        finally:
            queue.release()

    def _require_locks(self) -> None:
        """Raise if a connection that holds one of this thread's named locks has been lost.

        A lock is released with its connection, and the work that it guarded must then stop.
        """
        for connection, thread in self._lock_connections.copy().items():
            if thread == threading.get_ident():
                connection.script("SELECT")

    def _gone(self) -> StoreError:
        return StoreError(
            "no_vault",
            f"The vault in {self.url} has been dropped, or is being restored, so nothing is read "
            "or saved. Try again once it is back.",
        )

    def _busy(self) -> StoreError:
        return StoreError(
            "busy", f"Another writer is holding this memory in {self.url}. Try again."
        )


def _bound_to(principal: str) -> str:
    """Return the SQL that restricts the current transaction to a principal's rows."""
    return f"SELECT set_config('onrecord.principal', {literal(principal)}, true)"


def _lock_key(kind: str, name: str) -> int:
    return int(digest_of("onrecord", kind, name)[:15], 16)
