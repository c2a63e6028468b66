"""Presents the two SQLite databases as `Tables`, for moving a vault."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice

import apsw

from onrecord.store.sqlite import schema
from onrecord.store.sqlite.database import SqliteDatabase
from onrecord.store.sqlite.store import ACTIVITY_FILE, LEDGER_FILE
from onrecord.store.tables import PAGE_ROWS, Layout, Page

_FILES = {LEDGER_FILE: schema.LEDGER, ACTIVITY_FILE: schema.ACTIVITY}
_MADE_AGAIN = ("tally", "blocks")
_TERMS = "SELECT n, principal, codes FROM terms CROSS JOIN records ON n = terms.rowid"
_PRINCIPALS_TABLES = """SELECT name FROM sqlite_schema s WHERE type = 'table'
    AND 'principal' IN (SELECT name FROM pragma_table_info(s.name)) ORDER BY rowid"""


def layout() -> Layout:
    """Return the tables and columns that a move copies.

    They are read from the migrations, so that none can be left out.
    """
    with closing(apsw.Connection(":memory:")) as model:
        found: dict[str, list[str]] = {}
        for database in _FILES.values():
            model.execute("".join(database.migrations)).fetchall()
            for (table,) in list(model.execute(_PRINCIPALS_TABLES)):
                found[table] = [row[1] for row in model.execute(f"PRAGMA table_info({table})")]
            model.execute("DROP TABLE erasures")  # both have one
    found = {table: columns for table, columns in found.items() if table not in _MADE_AGAIN}
    return found | {"terms": ["record", "principal", "codes"]}


@contextmanager
def sqlite_tables(folder: str, *, writing: bool) -> Iterator["SqliteTables"]:
    """Open a vault folder's databases as `Tables`, with one transaction in each."""
    with ExitStack() as stack:
        connections = []
        for name, format in _FILES.items():
            database = stack.enter_context(
                closing(SqliteDatabase(os.path.join(folder, name), format))
            )
            connections.append(
                stack.enter_context(database.writing() if writing else database.reading())
            )
        yield SqliteTables(*connections)


class SqliteTables:
    """The SQLite implementation of `Tables`, which documents its methods."""

    def __init__(self, ledger: apsw.Connection, activity: apsw.Connection) -> None:
        self._ledger = ledger
        self._activity = activity

    def index_key(self) -> bytes:
        return bytes(self._ledger.execute("SELECT key FROM index_key").get)

    def set_index_key(self, key: bytes) -> None:
        self._ledger.execute("UPDATE index_key SET key = ?", (key,))

    def read(self, table: str, columns: Sequence[str]) -> Iterator[Page]:
        sql = _TERMS if table == "terms" else f"SELECT {', '.join(columns)} FROM {table}"
        with closing(self._connection_for(table).execute(sql)) as cursor:
            while page := list(islice(cursor, PAGE_ROWS)):
                yield page

    def write(self, table: str, columns: Sequence[str], page: Page) -> None:
        if table == "terms":
            columns, page = ("rowid", "codes"), [(record, codes) for record, _, codes in page]
        # One statement for the page, since row by row is slow (see `inserts.py`).
        places = ",".join([f"({','.join('?' * len(columns))})"] * len(page))
        self._connection_for(table).execute(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES {places}",
            [value for row in page for value in row],
        )

    def _connection_for(self, table: str) -> apsw.Connection:
        return self._ledger if self._ledger.table_exists(None, table) else self._activity
