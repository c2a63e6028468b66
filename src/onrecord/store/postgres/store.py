"""Joins the parts of a PostgreSQL database into a `Store`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import lru_cache

from onrecord.store.codes import Codebook
from onrecord.store.flags import Exposure
from onrecord.store.postgres import guards
from onrecord.store.postgres.access import PostgresAccess
from onrecord.store.postgres.activity import PostgresActivity
from onrecord.store.postgres.database import CHANGE, PostgresDatabase
from onrecord.store.postgres.eraser import Eraser
from onrecord.store.postgres.reader import PostgresReader
from onrecord.store.postgres.writer import PostgresWriter


class PostgresStore:
    """The PostgreSQL implementation of `Store`, which also holds the device key and settings.

    Args:
        folder: This host's folder for flag files.
        host: This machine's name in the register of files.
        hooked: Whether a local hook is opening the store.
    """

    def __init__(
        self, database: PostgresDatabase, folder: str, host: str, *, hooked: bool = False
    ) -> None:
        self.database = database
        self._host = host
        self._hooked = hooked
        self._eraser = Eraser(database)
        self.activity = PostgresActivity(database, self._eraser, Exposure(folder), hooked)
        self.access = PostgresAccess(database)
        self._codes = lru_cache(maxsize=16)(lambda name: Codebook(database.index_key, name))

    @contextmanager
    def reading(self, principal: str) -> Iterator[PostgresReader]:
        with self.database.reading(principal) as scope:
            yield PostgresReader(scope, self._codes(principal), self._host)

    @contextmanager
    def writing(self, principal: str, *, wait: bool = True) -> Iterator[PostgresWriter]:
        with self.database.writing(principal, wait=wait) as scope:
            writer = PostgresWriter(scope, self._codes(principal), self._host)
            yield writer
            writer.finish()
        if writer.erased_from:
            self._eraser.expect()

    def follow(self) -> None:
        with self.database.housekeeping():
            pass

    def pinned(self) -> AbstractContextManager[None]:
        """Do nothing, since another vault is always refused."""
        return nullcontext()

    def principals(self) -> list[str]:
        return self._names("SELECT principal FROM events UNION SELECT principal FROM records")

    def ticks(self) -> dict[str, int]:
        with self.database.housekeeping() as connection:
            return dict(connection.rows("SELECT principal, tick FROM ticks"))

    def principals_with_overdue_files(self) -> list[str]:
        return self._names("SELECT DISTINCT principal FROM files WHERE overdue")

    def finish_erasure(self, *, own: bool = False) -> bool:
        # A hook only checks: it could be killed in the middle of a rewrite every time.
        return self._eraser.is_finished() if self._hooked else self._eraser.finish(own=own)

    def compact_index(self) -> None:
        """Do nothing, since autovacuum maintains the indexes."""

    def mend_index(self) -> None:
        with closing(self.database.unconfined()) as connection:
            connection.script("REINDEX SCHEMA onrecord")

    def faults(self) -> list[str]:
        with self.database.housekeeping() as connection:
            return guards.faults(connection)

    def close(self) -> None:
        self.database.close()

    def device_key(self, new: str) -> str:
        """Return the text of the vault's key file, storing `new` if there is none yet."""
        if not (key := self.database.value("SELECT device_key FROM vault")):
            with self.database.housekeeping(CHANGE) as connection:
                sql = "UPDATE vault SET device_key = coalesce(device_key, $1) RETURNING device_key"
                [(key,)] = connection.rows(sql, new)
        return str(key)

    def change_device_key(self, change: Callable[[str], str]) -> None:
        """Replace the text of the vault's key file, which must exist, with `change` of it."""
        with self.database.housekeeping(CHANGE) as connection:
            [(text,)] = connection.rows("SELECT device_key FROM vault FOR UPDATE")
            connection.rows("UPDATE vault SET device_key = $1", change(text))

    def settings(self) -> str:
        """Return the text of the vault's settings."""
        return str(self.database.value("SELECT settings FROM vault"))

    def set_settings(self, text: str) -> None:
        """Replace the text of the vault's settings."""
        with self.database.housekeeping(CHANGE) as connection:
            connection.rows("UPDATE vault SET settings = $1", text)

    def _names(self, sql: str) -> list[str]:
        with self.database.housekeeping() as connection:
            return sorted(name for (name,) in connection.rows(sql))
