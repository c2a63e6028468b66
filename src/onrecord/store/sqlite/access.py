"""Stores tokens and tickets outside the ledger, so that a restore revives no revoked token."""

from collections.abc import Collection
from datetime import datetime

from onrecord.model.canonical import timestamp
from onrecord.model.tokens import Token
from onrecord.store import token_rows
from onrecord.store.sqlite.database import SqliteDatabase
from onrecord.store.token_rows import TOKEN


class SqliteAccess:
    """The SQLite implementation of `AccessStore`, which documents its methods."""

    def __init__(self, database: SqliteDatabase) -> None:
        self._database = database

    def add_token(self, token: Token, digest: str) -> None:
        row = (*token_rows.of_token(token), digest)
        with self._database.writing() as connection:
            connection.execute(
                f"INSERT INTO tokens ({TOKEN}, digest) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row
            )

    def token(self, principal: str, digest: str) -> Token | None:
        sql = f"SELECT {TOKEN} FROM tokens WHERE principal = ? AND digest = ?"
        with self._database.reading() as connection:
            rows = connection.execute(sql, (principal, digest)).fetchall()
        return token_rows.token(rows[0]) if rows else None

    def tokens(self, principal: str) -> list[Token]:
        sql = f"SELECT {TOKEN} FROM tokens WHERE principal = ? ORDER BY created_at, id"
        with self._database.reading() as connection:
            return [token_rows.token(row) for row in connection.execute(sql, (principal,))]

    def revoke_tokens(self, principal: str, ids: Collection[str], now: datetime) -> None:
        with self._database.writing() as connection:
            connection.executemany(
                """UPDATE tokens SET revoked_at = ?
                   WHERE principal = ? AND id = ? AND revoked_at IS NULL""",
                [(timestamp(now), principal, token_id) for token_id in ids],
            )

    def put_ticket(self, principal: str, name: str, text: str, now: datetime) -> None:
        with self._database.writing(durable=False) as connection:
            row = (principal, name, text, timestamp(now))
            connection.execute("INSERT INTO tickets VALUES (?, ?, ?, ?)", row)

    def tickets(self, principal: str, prefix: str, since: datetime) -> dict[str, str]:
        sql = "SELECT name, text FROM tickets WHERE principal = ? AND instr(name, ?) = 1 AND at > ?"
        with self._database.reading() as connection:
            return dict(connection.execute(sql, (principal, prefix, timestamp(since))))

    def drop_ticket(self, principal: str, name: str) -> bool:
        with self._database.writing(durable=False) as connection:
            sql = "DELETE FROM tickets WHERE principal = ? AND name = ?"
            connection.execute(sql, (principal, name))
            return connection.changes() == 1

    def expire_tickets(self, principal: str, before: datetime) -> None:
        with self._database.writing(durable=False) as connection:
            sql = "DELETE FROM tickets WHERE principal = ? AND at <= ?"
            connection.execute(sql, (principal, timestamp(before)))
