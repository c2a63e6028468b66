"""A bounded pool of PostgreSQL connections.

`psycopg_pool` is not used because it connects in the background. Its callers cannot tell a server
that is down from one that is busy, must wait out its back-off after a restart, and get libpq's
messages in their log.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from onrecord.model.errors import StoreError
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.failures import UNAVAILABLE

_THREADS_AT_ONCE = 8
_MAY_BE_STALE = ("database_error", "damaged", "no_pgvector")


_Opening = Callable[[PostgresConnection], None]


class _Borrower(threading.local):
    """What the current thread has from the pool."""

    admitted = False
    keeping = False
    kept: PostgresConnection | None = None  # only between two of its transactions


class Pool:
    """A connection pool that limits the number of threads using it at once.

    A thread that has been admitted may open more connections, so that nesting cannot deadlock.
    """

    def __init__(self, connect: Callable[[], PostgresConnection], timeout: float) -> None:
        self._connect = connect
        self._timeout = timeout
        self._idle: list[PostgresConnection] = []
        self._slots = threading.BoundedSemaphore(_THREADS_AT_ONCE)
        self._thread = _Borrower()
        self._closed = False

    @contextmanager
    def starting(self, opening: _Opening, *, lazily: bool = False) -> Iterator[PostgresConnection]:
        """Lend a connection that has run the statements which `opening` defers on it.

        They must be safe to repeat, since they are run again if an idle connection proves dead.

        Args:
            lazily: On a connection that this thread has kept, leave them for the next round trip.
        """
        thread, connection = self._thread, None
        entered = self._admit()
        try:
            connection = self._take(opening, lazily)
            yield connection
            if thread.keeping and not thread.kept:
                thread.kept, connection = connection, None
            else:
                connection.flush()
        except StoreError as error:
            # Its prepared statements may be for tables or types that have been replaced.
            if connection and error.code in _MAY_BE_STALE:
                connection.close()
                self._drop_idle()
            raise
        finally:
            if connection:
                self.give_back(connection)
            if entered:
                self._leave()

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """Have this thread use one connection throughout the block.

        What one transaction leaves deferred is then sent with the next one.
        """
        entered = self._admit()
        self._thread.keeping = True
        try:
            yield
        finally:
            self._thread.keeping = False
            self.settle()
            if entered:
                self._leave()

    def settle(self) -> None:
        """Give back the connection that this thread has kept, after running what it deferred."""
        if connection := self._thread.kept:
            self._thread.kept = None
            # All that can be left is the end of a snapshot.
            with suppress(StoreError):
                connection.flush()
            self.give_back(connection)

    def give_back(self, connection: PostgresConnection) -> None:
        """Roll back any open transaction, and pool the connection or close it if unusable."""
        if not connection.is_idle:
            connection.abandon()
        if connection.is_idle and not (self._closed or connection.is_full):
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        """Close the idle connections. Those in use close when they are given back."""
        self._closed = True
        self._drop_idle()

    def _take(self, opening: _Opening, lazily: bool) -> PostgresConnection:
        """Start `opening` on the kept connection, an idle one or else a new one, and return it."""
        if self._closed:
            raise StoreError("closed", "The vault is closed. Open it again.")
        if kept := self._thread.kept:
            self._thread.kept = None
            return self._begin(kept, opening, lazily=lazily)
        try:
            return self._begin(self._idle.pop(), opening)
        except IndexError:
            pass
        except StoreError as error:
            if error.code != UNAVAILABLE:
                raise
            # The server has restarted since it was last used, and the others are dead too.
            self._drop_idle()
        return self._begin(self._connect(), opening)

    def _begin(
        self, connection: PostgresConnection, opening: _Opening, *, lazily: bool = False
    ) -> PostgresConnection:
        try:
            opening(connection)
            if not lazily:
                connection.flush()
            return connection
        except BaseException:
            self.give_back(connection)
            raise

    def _drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _admit(self) -> bool:
        """Take a slot, waiting up to the timeout. Return False if this thread has one already."""
        if self._thread.admitted:
            return False
        if not self._slots.acquire(timeout=self._timeout):
            raise StoreError("busy", "Every connection to the database is in use. Try again.")
        self._thread.admitted = True
        return True

    def _leave(self) -> None:
        self._thread.admitted = False
        self._slots.release()
