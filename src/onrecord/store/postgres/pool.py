"""A bounded pool of connections.

`psycopg_pool` connects in the background, so its callers cannot tell a server that is down from one
that is busy, wait out its back-off after a restart, and find libpq's words in their log.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from onrecord.model.errors import StoreError
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.failures import UNAVAILABLE

_THREADS_AT_ONCE = 8


class Pool:
    """It admits so many threads. One that is in may open more, so that nesting cannot deadlock."""

    def __init__(self, connect: Callable[[], PostgresConnection], timeout: float) -> None:
        self._connect = connect
        self._timeout = timeout
        self._idle: list[PostgresConnection] = []
        self._places = threading.BoundedSemaphore(_THREADS_AT_ONCE)
        self._admitted: set[int] = set()
        self._closed = False

    @contextmanager
    def starting(self, opening: str) -> Iterator[tuple[PostgresConnection, Any]]:
        """A connection that has run these statements, and their result. They must be repeatable."""
        with self._place():
            connection, result = self._take(opening)
            try:
                yield connection, result
            finally:
                self.give_back(connection)

    def give_back(self, connection: PostgresConnection) -> None:
        if not connection.is_idle:
            connection.abandon()
        if connection.is_idle and not self._closed:
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        self._closed = True
        self._drop_idle()

    def _take(self, opening: str) -> tuple[PostgresConnection, Any]:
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
    def _place(self) -> Iterator[None]:
        if (thread := threading.get_ident()) in self._admitted:
            yield
            return
        if not self._places.acquire(timeout=self._timeout):
            raise StoreError("busy", "Every connection to the database is in use. Try again.")
        self._admitted.add(thread)
        try:
            yield
        finally:
            self._admitted.discard(thread)
            self._places.release()
