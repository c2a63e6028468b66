"""Opens transactions that are bound to one principal, and takes locks across processes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any
from weakref import WeakValueDictionary

from onrecord.model.digests import digest_of
from onrecord.model.errors import StoreError
from onrecord.store.postgres import schema
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.failures import pooled_by_transaction
from onrecord.store.postgres.migrator import migrate
from onrecord.store.postgres.pipeline import Row
from onrecord.store.postgres.pool import Pool
from onrecord.store.postgres.scope import Scope
from onrecord.store.urls import DatabaseUrl

SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# Each statement sees all that was committed before the lock was granted.
CHANGE = "BEGIN ISOLATION LEVEL READ COMMITTED"
SETTINGS = "SELECT settings FROM vault"
DUE_ERASURES = "SELECT array_agg(transaction::text) FROM erasures WHERE due <= now()"

# Every transaction opens with this. It sets whose rows are seen, and says which vault this is.
_BIND = """SELECT id, format, encode(sha256(convert_to(device_key, 'UTF8')), 'hex'),
    current_setting('search_path'), set_config($1, $2, true) FROM onrecord.vault"""
_PRINCIPAL, _EVERYONE = "onrecord.principal", "onrecord.everyone"
# Nearly every request asks for these, some more than once.
_USUAL = (SETTINGS, DUE_ERASURES)
_READ_USUAL = "SELECT " + ", ".join(f"({sql})" for sql in _USUAL)

_Step = Callable[[PostgresConnection], None]


class _Request(threading.local):
    """The request that the current thread is serving."""

    is_new = False  # it has run no statement yet
    known: dict[str, Any] | None = None  # the results of `_USUAL` at its start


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
        self._request = _Request()
        self.key_digest: str | None = None  # of the vault's key file, at the last transaction
        connection = self.unconfined()
        try:
            self.was_upgraded = migrate(connection, url, create=create)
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
        self.pool.settle()  # or this thread's last snapshot could stand in their way
        return PostgresConnection(self.url, self.timeout)

    @contextmanager
    def serving_request(self) -> Iterator[None]:
        """Serve one short request in this thread, with as few round trips as can be.

        A snapshot begins with its first statement, and ends with the next transaction's. The
        settings and the due erasures are read once, at the start.
        """
        with self.pool.keeping():
            self._request.is_new = True
            try:
                yield
            finally:
                self.read_afresh()

    def read_afresh(self) -> None:
        """Have `value` ask the database for the rest of this thread's request."""
        self._request.is_new, self._request.known = False, None

    def value(self, sql: str) -> Any:
        """Run one statement on data that belongs to no principal, and return its first value."""
        if (known := self._request.known) and sql in known:
            return known[sql]
        found: list[Row] = []
        try:
            with self.pool.starting(lambda connection: connection.defer(sql, then=found.extend)):
                return found[0][0] if found else None
        except StoreError as error:
            # The tables may be missing because the vault is, which has a better message.
            if error.code == "damaged":
                with self.housekeeping():
                    pass
            raise

    def query(self, principal: str, sql: str, *values: object) -> list[Row]:
        """Run one of a principal's queries, as `Scope.rows` would, in a single round trip."""
        found: list[Row] = []

        def ask(connection: PostgresConnection) -> None:
            Scope(connection, principal).defer(sql, *values, then=found.extend)

        with self._starting(None, (_PRINCIPAL, principal), after=ask):
            return found

    @contextmanager
    def reading(self, principal: str) -> Iterator[Scope]:
        """Open a read-only snapshot for one principal."""
        with self._starting(SNAPSHOT, (_PRINCIPAL, principal), lazily=True) as connection:
            yield Scope(connection, principal, is_snapshot=True)
            connection.defer("COMMIT")

    @contextmanager
    def changing(self, principal: str, *, durable: bool = True) -> Iterator[Scope]:
        """Open a write transaction that does not take the principal's lock.

        Without `durable`, a crash may undo it.
        """
        with self._starting(CHANGE, (_PRINCIPAL, principal), lazily=True) as connection:
            if not durable:
                connection.defer("SET LOCAL synchronous_commit = off")
            yield Scope(connection, principal)
            connection.commit()

    @contextmanager
    def writing(self, principal: str, *, wait: bool) -> Iterator[Scope]:
        """Open a write transaction that holds this principal's lock, and blocks no other."""
        self._require_locks()
        key = _lock_key("chain", principal)

        def lock(connection: PostgresConnection) -> None:
            connection.defer("SELECT pg_advisory_xact_lock($1)", key)

        starting = self._starting(CHANGE, (_PRINCIPAL, principal), before=lock if wait else None)
        with self._first_in_queue(principal, wait), starting as connection:
            if not (wait or connection.rows("SELECT WHERE pg_try_advisory_xact_lock($1)", key)):
                raise self._busy()
            yield Scope(connection, principal)
            connection.commit()

    @contextmanager
    def housekeeping(self, begin: str = SNAPSHOT) -> Iterator[PostgresConnection]:
        """Open a transaction that sees all principals' rows: the only way past row security."""
        if begin != SNAPSHOT:
            self.read_afresh()
        with self._starting(begin, (_EVERYONE, "on")) as connection:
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
    def _starting(
        self,
        begin: str | None,
        setting: tuple[str, str],
        *,
        before: _Step | None = None,
        after: _Step | None = None,
        lazily: bool = False,
    ) -> Iterator[PostgresConnection]:
        """Lend a connection in a new transaction, if the database still holds this vault.

        Args:
            begin: None for a transaction that ends with its first round trip.
            setting: The name and value of the setting by which row security admits rows.
            before: Defers what must run before the vault is identified.
            after: Defers what is to run in the same round trip, and may be repeated.
            lazily: As for `Pool.starting`. No rows are returned before the vault is identified.
        """
        identified = False

        def identify(found: list[Row]) -> None:
            nonlocal identified
            self._identify(found)
            identified = True

        def opening(connection: PostgresConnection) -> None:
            if begin:
                connection.defer(begin)
            if before:
                before(connection)
            connection.defer(_BIND, *setting, then=identify)
            if self._request.is_new:
                connection.defer(_READ_USUAL, then=self._note_usual)
            if after:
                after(connection)

        try:
            with self.pool.starting(opening, lazily=lazily and not self._request.is_new) as lent:
                yield lent
        except StoreError as error:
            if error.code == "damaged" and not identified:
                raise self._gone() from None
            raise

    def _identify(self, found: list[Row]) -> None:
        """Raise unless the rows of `_BIND` are this vault's.

        An earlier state of the same vault is followed. Another vault is not, since it has another
        folder on each host.
        """
        if not found:
            raise self._gone()
        [(vault_id, number, key_digest, search_path, _)] = found
        if not search_path.startswith("onrecord"):
            raise pooled_by_transaction(self.url)
        if (vault_id, number) != (self.vault_id, len(schema.migrations())):
            raise StoreError(
                "closed", f"{self.url} now holds another vault or format. Open it again."
            )
        self.key_digest = key_digest

    def _note_usual(self, found: list[Row]) -> None:
        self._request.is_new, self._request.known = False, dict(zip(_USUAL, found[0], strict=True))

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


def _lock_key(kind: str, name: str) -> int:
    return int(digest_of("onrecord", kind, name)[:15], 16)
