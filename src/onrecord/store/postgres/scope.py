"""One principal's transaction, through which the rest of the store runs its statements."""

from collections.abc import Sequence
from typing import Any

from onrecord.store.postgres import schema
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.pipeline import Receiver, Row


class Scope:
    """One principal's transaction. In its SQL, `$1` is the principal and `_#` is their shard."""

    def __init__(self, connection: PostgresConnection, principal: str) -> None:
        self.connection = connection
        self.principal = principal
        self._shard = f"_{schema.shard_of(principal)}"
        self._sought = ""

    def rows(self, sql: str, *values: object) -> list[Row]:
        """Run a statement with `values` bound from `$2` on, and return its rows."""
        return self.connection.rows(self.sharded(sql), self.principal, *values)

    def defer(self, sql: str, *values: object, then: Receiver | None = None) -> None:
        """Have a statement sent with the next one, as `PostgresConnection.defer` does."""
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
