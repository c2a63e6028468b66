"""Brings a database to the current format, all in one transaction."""

import os

from onrecord.model.errors import InputError, StoreError
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.schema import migrations
from onrecord.store.urls import DatabaseUrl

_LOCK = int.from_bytes(b"onrecord")


def migrate(connection: PostgresConnection, url: DatabaseUrl, *, create: bool) -> bool:
    """Run the pending migrations under an advisory lock, and return whether a vault was upgraded.

    Args:
        create: Create the vault if the database has none, rather than raise `InputError`.
    """
    steps = migrations()
    if (found := _format(connection, url)) == len(steps):
        return False
    if not found and not create:
        raise InputError("no_vault", f"There is no vault in {url}. Check the URL.")
    connection.script(
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_LOCK})"
    )
    _require_pgvector(connection, url)
    for number, step in list(enumerate(steps, start=1))[_format(connection, url) :]:
        connection.script(step)
        if number == 1:
            new = (os.urandom(16).hex(), os.urandom(32))
            connection.rows("INSERT INTO vault (format, id, index_key) VALUES (1, $1, $2)", *new)
        connection.rows("UPDATE vault SET format = $1", number)
    connection.commit()
    return found > 0


def _format(connection: PostgresConnection, url: DatabaseUrl) -> int:
    """Return the vault's format number, or 0 if there is none. Raise if it is unusable."""
    tables = connection.script(
        """SELECT array_agg(relname::text) FROM pg_class c JOIN pg_namespace n
           ON n.oid = relnamespace WHERE nspname = 'onrecord' AND relkind = 'r'"""
    )
    if not tables:
        return 0
    number = "vault" in tables and connection.script(
        "SELECT to_json(vault) -> 'format' FROM onrecord.vault"
    )
    if not isinstance(number, int) or number < 1:
        raise StoreError(
            "not_a_vault", f"The schema onrecord in {url} is not a vault. Choose another database."
        )
    if number > len(migrations()):
        raise StoreError(
            "newer_format",
            f"{url} has format {number}, which is newer than this version of onrecord knows "
            f"({len(migrations())}). Upgrade onrecord.",
        )
    return int(number)


def _require_pgvector(connection: PostgresConnection, url: DatabaseUrl) -> None:
    """Enable the pgvector extension, and raise if it is unavailable or too old."""
    lacking = StoreError(
        "no_pgvector",
        f"{url} needs pgvector 0.7 or later. Install it on the server, and have a superuser run "
        "`CREATE EXTENSION vector` in this database.",
    )
    try:
        connection.script("SET LOCAL search_path = public; CREATE EXTENSION IF NOT EXISTS vector")
    except StoreError as error:
        absent = error.code in ("access_denied", "database_error", "damaged", "io_error")
        raise (lacking if absent else error) from None
    connection.set_search_path()
    if not connection.script("SELECT to_regtype('halfvec') IS NOT NULL"):
        raise lacking
