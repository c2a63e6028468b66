"""Buffers new rows, and inserts many with one statement.

A statement that fires a trigger or touches FTS5 first copies each page that it changes, so that it
can be undone alone. Row by row, that copying would be most of a bulk write.
"""

from functools import cache
from itertools import chain

import apsw

Row = tuple[str | int | bytes | None, ...]

# In the order that the foreign keys need.
_TABLES = ("events", "mentions", "records", "contents", "catalog", "terms (rowid, codes)")
# Few sizes, so that few statements are compiled.
_ROWS_PER_STATEMENT = (125, 25, 5, 1)
_MOST_HELD = 1_000


class SqliteInserts:
    """A buffer of rows to insert in one transaction, flushed before any other statement."""

    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection
        self._held: dict[str, list[Row]] = {table.split()[0]: [] for table in _TABLES}
        self._last: dict[str, int] = {}
        self._any = False

    def add(self, table: str, row: Row) -> None:
        """Buffer a row for a table."""
        self._held[table].append(row)
        self._any = True

    def add_numbered(self, table: str, row: Row) -> int:
        """Buffer a row under the table's next row number, and return that number."""
        if table not in self._last:
            self._last[table] = self._connection.execute(f"SELECT max(n) FROM {table}").get or 0
        if len(self._held[table]) >= _MOST_HELD:
            self.flush()
        number = self._last[table] = self._last[table] + 1
        self.add(table, (number, *row))
        return number

    def execute(self, sql: str, values: "apsw.Bindings | None" = None) -> apsw.Cursor:
        """Flush the buffer and run a statement, which therefore sees the buffered rows."""
        self.flush()
        return self._connection.execute(sql, values)

    def flush(self) -> None:
        """Insert all buffered rows."""
        if not self._any:
            return
        self._any = False
        for target, rows in zip(_TABLES, self._held.values(), strict=True):
            for size in _ROWS_PER_STATEMENT:
                while len(rows) >= size:
                    sql = _statement(target, len(rows[0]), size)
                    self._connection.execute(sql, list(chain.from_iterable(rows[:size])))
                    del rows[:size]


@cache
def _statement(target: str, columns: int, rows: int) -> str:
    row = f"({','.join('?' * columns)})"
    return f"INSERT INTO {target} VALUES {','.join([row] * rows)}"
