"""A bounded pool of PostgreSQL connections.

`psycopg_pool` is not used because it connects in the background. Its callers cannot tell a server
that is down from one that is busy, must wait out its back-off after a restart, and get libpq's
messages in their log.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from onrecord.model.errors import StoreError
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.failures import UNAVAILABLE

_THREADS_AT_ONCE = 8
_MAY_BE_STALE = ("database_error", "damaged", "no_pgvector")


class Pool:
    """A connection pool that limits the number of threads using it at once.

    A thread that has been admitted may open more connections, so that nesting cannot deadlock.
    """

    def __init__(self, connect: Callable[[], PostgresConnection], timeout: float) -> None:
        self._connect = connect
        self._timeout = timeout
        self._idle: list[PostgresConnection] = []
        self._slots = threading.BoundedSemaphore(_THREADS_AT_ONCE)
        self._admitted: set[int] = set()
        self._closed = False

    @contextmanager
    def starting(self, opening: str) -> Iterator[tuple[PostgresConnection, Any]]:
        """Lend a connection that has run the `opening` statements, together with their result.

        They must be safe to repeat, since they are run again if an idle connection proves dead.
        """
        with self._thread_slot():
            connection, result = self._take(opening)
            try:
                yield connection, result
            except StoreError as error:
                # Its prepared statements may be for tables or types that have been replaced.
                if error.code in _MAY_BE_STALE:
                    connection.close()
                    self._drop_idle()
                raise
            finally:
                self.give_back(connection)

    def give_back(self, connection: PostgresConnection) -> None:
        """Roll back any open transaction, and pool the connection or close it if unusable."""
        if not connection.is_idle:
            connection.abandon()
        if connection.is_idle and not self._closed:
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        """Close the idle connections. Those in use close when they are given back."""
        self._closed = True
        self._drop_idle()

    def _take(self, opening: str) -> tuple[PostgresConnection, Any]:
        """Run `opening` on an idle connection or else a new one, and return it and the result."""
        if self._closed:
            raise StoreError("closed", "The vault is closed. Open it again.")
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
        self, connection: PostgresConnection, opening: str
    ) -> tuple[PostgresConnection, Any]:
        try:
            return connection, connection.script(opening)
        except BaseException:
            self.give_back(connection)
            raise

    def _drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _thread_slot(self) -> Iterator[None]:
        """Hold a slot for this thread, unless it has one, waiting up to the timeout."""
        if (thread := threading.get_ident()) in self._admitted:
            yield
            return
        if not self._slots.acquire(timeout=self._timeout):
            raise StoreError("busy", "Every connection to the database is in use. Try again.")
        self._admitted.add(thread)
        try:
            yield
        finally:
            self._admitted.discard(thread)
            self._slots.release()
