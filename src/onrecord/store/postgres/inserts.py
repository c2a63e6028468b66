"""Buffers new rows, and inserts them into all their tables in one round trip."""

import json
from collections.abc import Mapping, Sequence

from onrecord.store import ledger_rows
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.pipeline import Receiver, Row
from onrecord.store.postgres.scope import Scope

_COLUMNS = {
    table: columns.split(", ")
    for table, columns in {
        "events": "n, replica, position, hash, event",
        "mentions": "record, role, event",
        "records": "n, id, envelope",
        "contents_#": "record, text, subject, origin, thread, provenance, attachments, salt",
        "catalog": f"record, {ledger_rows.STANDING}, {ledger_rows.LISTING}, tick, "
        + ledger_rows.LISTING_FLAGS,
        "terms_#": "record, codes",
    }.items()
}
_MOST_HELD = 2_000
_FEWEST_DRAWN, _MOST_DRAWN = 2, 512

_Tables = Mapping[str, Sequence[Mapping[str, object]]]


class PostgresInserts(Scope):
    """A `Scope` that buffers inserts, and flushes them before any other statement."""

    def __init__(self, connection: PostgresConnection, principal: str) -> None:
        super().__init__(connection, principal)
        self._held: dict[str, list[Mapping[str, object]]] = {}
        self._numbers: list[int] = []
        self._drawn = _FEWEST_DRAWN
        self._draw()

    def number(self) -> int:
        """Return a row number greater than any that this principal has had."""
        if not self._numbers:
            self._draw()
            self.connection.flush()
        return self._numbers.pop()

    def add(self, table: str, *values: object) -> None:
        """Buffer a row, given as the values of the table's columns in `_COLUMNS`."""
        row = dict(zip(_COLUMNS[table], values, strict=True), principal=self.principal)
        self._expect_changes()
        self._held.setdefault(table, []).append(row)
        if len(self._held[table]) >= _MOST_HELD:
            self.flush()
            self.connection.flush()

    def rows(self, sql: str, *values: object) -> list[Row]:
        """Flush the buffer, then run a statement and return its rows."""
        self.flush()
        return super().rows(sql, *values)

    def defer(self, sql: str, *values: object, then: Receiver | None = None) -> None:
        """Flush the buffer, then defer a statement."""
        self.flush()
        super().defer(sql, *values, then=then)

    def flush(self) -> None:
        """Have all buffered rows inserted with the next round trip."""
        held, self._held = self._held, {}
        if held:
            self.connection.defer(
                *_insertion({self.sharded(t): held[t] for t in _COLUMNS if t in held})
            )

    def _draw(self) -> None:
        """Have more numbers drawn with the next round trip, and more again the next time."""
        sql = "SELECT nextval('numbers') FROM generate_series(1, $1::bigint) ORDER BY 1 DESC"
        self.connection.defer(sql, self._drawn, then=self._note_numbers)
        self._drawn = min(self._drawn * 8, _MOST_DRAWN)

    def _note_numbers(self, rows: list[Row]) -> None:
        self._numbers[:0] = [number for (number,) in rows]


def insert(connection: PostgresConnection, tables: _Tables) -> None:
    """Insert rows into several tables with one statement."""
    connection.rows(*_insertion(tables))


def _insertion(tables: _Tables) -> tuple[str, ...]:
    """Return the statement that inserts these rows, followed by its values.

    They are sent as JSON: row security does not allow COPY, and JSON is the next quickest way.
    """
    steps = []
    for number, (table, new) in enumerate(tables.items(), start=1):
        columns = ", ".join(new[0])
        steps.append(
            f"""step{number} AS (INSERT INTO {table} ({columns})
                SELECT {columns} FROM json_populate_recordset(NULL::{table}, ${number}::json))"""
        )
    encoded = (json.dumps(new, ensure_ascii=False, default=_bytea) for new in tables.values())
    return f"WITH {', '.join(steps)} SELECT 1", *encoded


def _bytea(data: bytes) -> str:
    return f"\\x{data.hex()}"
