"""One principal's transaction, through which the rest of the store runs its statements."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from onrecord.store.postgres import schema
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.pipeline import Receiver, Row

_MOST_ANSWERS = 16


class Scope:
    """One principal's transaction. In its SQL, `$1` is the principal and `_#` is their shard.

    Args:
        is_snapshot: Whether a query would always get the same answer.
    """

    def __init__(
        self, connection: PostgresConnection, principal: str, *, is_snapshot: bool = False
    ) -> None:
        self.connection = connection
        self.principal = principal
        self._shard = f"_{schema.shard_of(principal)}"
        self._sought = ""
        self._is_snapshot = is_snapshot
        self._prefetching = False
        self._answers: deque[tuple[object, list[Row]]] = deque(maxlen=_MOST_ANSWERS)

    def rows(self, sql: str, *values: object) -> list[Row]:
        """Run a statement with `values` bound from `$2` on, and return its rows."""
        question = (sql, values, ("terms_" in sql or "read_ids" in sql) and self._sought)
        for asked, rows in self._answers:
            if asked == question:
                return rows.copy()
        if self._prefetching:
            self.defer(sql, *values, then=lambda rows: self._answers.append((question, rows)))
            return []
        self._expect_changes()
        rows = self.connection.rows(self.sharded(sql), self.principal, *values)
        # Most vaults have no rights and no keys, for which a read looks again and again.
        if self._is_snapshot and not rows:
            self._answers.append((question, []))
        return rows

    def prefetch(self, queries: Callable[[], object]) -> None:
        """Run in one round trip the queries for which `queries` calls `rows`, and keep the answers.

        Outside a snapshot, they are kept only until any other statement is run.
        """
        self._prefetching = True
        try:
            queries()
        finally:
            self._prefetching = False
        self.connection.flush()

    def defer(self, sql: str, *values: object, then: Receiver | None = None) -> None:
        """Have a statement sent with the next one, as `PostgresConnection.defer` does."""
        self._expect_changes()
        self.connection.defer(self.sharded(sql), self.principal, *values, then=then)

    def column(self, sql: str, *values: object) -> list[Any]:
        """Run a statement and return its first column."""
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        """Run a statement and return its first value, or None if there are no rows."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def seek(self, codes: Sequence[str] = ()) -> None:
        """Narrow `terms_#` and `read_ids` to the rows with any of the codes, if any are given.

        It holds until the next call or the end of the transaction. No codes means all rows.
        """
        if (sought := "|".join(codes)) != self._sought:
            self.connection.defer("SELECT set_config('onrecord.sought', $1, true)", sought)
            self._sought = sought

    def sharded(self, sql: str) -> str:
        """Replace `_#` in table names with the principal's shard suffix."""
        return sql.replace("_#", self._shard)

    def _expect_changes(self) -> None:
        """Drop the answers that a write could make wrong."""
        if not self._is_snapshot:
            self._answers.clear()
