"""Stores tokens and tickets in PostgreSQL."""

from collections.abc import Collection
from datetime import datetime

from onrecord.model.canonical import timestamp
from onrecord.model.tokens import Token
from onrecord.store import token_rows
from onrecord.store.postgres.database import PostgresDatabase
from onrecord.store.token_rows import TOKEN


class PostgresAccess:
    """The PostgreSQL implementation of `AccessStore`, which documents its methods."""

    def __init__(self, database: PostgresDatabase) -> None:
        self._database = database

    def add_token(self, token: Token, digest: str) -> None:
        with self._database.changing(token.principal) as scope:
            scope.rows(
                f"INSERT INTO tokens ({TOKEN}, digest) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                *(*token_rows.of_token(token)[1:], digest),
            )

    def token(self, principal: str, digest: str) -> Token | None:
        return next(iter(self._tokens(principal, "AND digest = $2", digest)), None)

    def tokens(self, principal: str) -> list[Token]:
        return self._tokens(principal, "ORDER BY created_at, id")

    def revoke_tokens(self, principal: str, ids: Collection[str], now: datetime) -> None:
        with self._database.changing(principal) as scope:
            scope.rows(
                """UPDATE tokens SET revoked_at = $2
                   WHERE principal = $1 AND id = ANY ($3::text[]) AND revoked_at IS NULL""",
                *(timestamp(now), list(ids)),
            )

    def put_ticket(self, principal: str, name: str, text: str, now: datetime) -> None:
        with self._database.changing(principal, durable=False) as scope:
            scope.rows("INSERT INTO tickets VALUES ($1, $2, $3, $4)", name, text, timestamp(now))

    def tickets(self, principal: str, prefix: str, since: datetime) -> dict[str, str]:
        sql = """SELECT name, text FROM tickets
            WHERE principal = $1 AND starts_with(name, $2) AND at > $3 ORDER BY name"""
        return dict(self._database.query(principal, sql, prefix, timestamp(since)))

    def drop_ticket(self, principal: str, name: str) -> bool:
        sql = "DELETE FROM tickets WHERE principal = $1 AND name = $2 RETURNING 1"
        with self._database.changing(principal, durable=False) as scope:
            return bool(scope.rows(sql, name))

    def expire_tickets(self, principal: str, before: datetime) -> None:
        with self._database.changing(principal, durable=False) as scope:
            scope.rows("DELETE FROM tickets WHERE principal = $1 AND at <= $2", timestamp(before))

    def _tokens(self, principal: str, rest: str, *values: str) -> list[Token]:
        sql = f"SELECT {TOKEN} FROM tokens WHERE principal = $1 {rest}"
        return list(map(token_rows.token, self._database.query(principal, sql, *values)))
