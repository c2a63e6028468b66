"""Presents a PostgreSQL vault as `Tables`. Only this host's registered files are included."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from onrecord.store.postgres.connection import PostgresConnection, literal
from onrecord.store.postgres.database import CHANGE, SNAPSHOT, PostgresDatabase
from onrecord.store.postgres.inserts import insert
from onrecord.store.postgres.schema import SHARDED, SHARDS, shard_of
from onrecord.store.postgres.searcher import halfvec, signed_bytes
from onrecord.store.tables import PAGE_ROWS, Layout, Page


@contextmanager
def postgres_tables(
    database: PostgresDatabase, host: str, *, writing: bool
) -> Iterator["PostgresTables"]:
    """Open the database as `Tables` in one transaction. With `writing`, block other writers."""
    with database.housekeeping(CHANGE if writing else SNAPSHOT) as connection:
        # These statements read whole tables, and may take their time.
        connection.script("SET LOCAL enable_seqscan = on; SET LOCAL statement_timeout = 0")
        if writing:
            # Every writer reads this table first.
            connection.script("LOCK TABLE vault")
        yield PostgresTables(connection, host)


class PostgresTables:
    """The PostgreSQL implementation of `Tables`, with the extra steps that a move needs."""

    def __init__(self, connection: PostgresConnection, host: str) -> None:
        self._connection = connection
        self._host = host
        self._highest = 0

    def index_key(self) -> bytes:
        return bytes(self._connection.script("SELECT index_key FROM vault"))

    def set_index_key(self, key: bytes) -> None:
        self._connection.rows("UPDATE vault SET index_key = $1", key)

    def is_empty(self, layout: Layout) -> bool:
        """Return whether the vault has no settings and no rows in any of these tables."""
        used = [f"EXISTS (SELECT FROM {part})" for table in layout for part in _shard_tables(table)]
        return not self._connection.script(
            f"SELECT settings <> '' OR {' OR '.join(used)} FROM vault"
        )

    def set_identity(self, vault_id: str, device_key: str, settings: str) -> None:
        """Set the vault's id, device key and settings, after its rows have been written.

        It also moves the row number sequence past the copied rows. The new id stops any process
        that
        had the empty vault open.
        """
        sql = "UPDATE vault SET (id, device_key, settings) = ($1, $2, $3)"
        self._connection.rows(sql, vault_id, device_key, settings)
        self._connection.rows("SELECT setval('numbers', $1::bigint)", self._highest + 1)

    def other_hosts(self) -> list[str]:
        """Return the other hosts that have registered files."""
        sql = "SELECT DISTINCT host FROM files WHERE host <> $1 ORDER BY host"
        return [host for (host,) in self._connection.rows(sql, self._host)]

    def read(self, table: str, columns: Sequence[str]) -> Iterator[Page]:
        chosen = ", ".join("halfvec_send(vector)" if c == "vector" else c for c in columns)
        here = f"FROM files WHERE host = {literal(self._host)}"
        sources = {"files": here, "file_records": f"FROM {table} WHERE file IN (SELECT n {here})"}
        for part in _shard_tables(table):
            source = sources.get(table, f"FROM {part}")
            self._connection.script(f"DECLARE {part} NO SCROLL CURSOR FOR SELECT {chosen} {source}")
            while page := self._connection.rows(f"FETCH {PAGE_ROWS} FROM {part}"):
                yield [tuple(map(_portable_value, columns, row)) for row in page]
            self._connection.script(f"CLOSE {part}")

    def write(self, table: str, columns: Sequence[str], page: Page) -> None:
        parts: dict[str, list[dict[str, Any]]] = {}
        for values in page:
            row = dict(zip(columns, values, strict=True))
            self._highest = max(self._highest, row.get("n", 0))
            if table == "files":
                row["host"] = self._host
            if table == "vectors":
                row["vector"] = halfvec(row["vector"])
            part = f"{table}_{shard_of(row['principal'])}" if table in SHARDED else table
            parts.setdefault(part, []).append(row)
        insert(self._connection, parts)


def _shard_tables(table: str) -> list[str]:
    return [f"{table}_{shard}" for shard in range(SHARDS)] if table in SHARDED else [table]


def _portable_value(column: str, value: object) -> object:
    if column == "vector" and isinstance(value, bytes):
        return signed_bytes(value)
    return int(value) if isinstance(value, bool) else value
