"""Turns the driver's errors into ours, without its messages, which may quote secrets or rows."""

import psycopg

from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.store.urls import DatabaseUrl, invalid_url

UNAVAILABLE = "unavailable"

_LOST = (UNAVAILABLE, "The connection to {url} was lost. Try again.")
_BUSY = ("busy", "Another process is holding {url}. Try again.")
_DAMAGED = (
    "damaged",
    "{url} is damaged (SQLSTATE {state}). Try `onrecord verify --repair`, or else restore it.",
)
_POOLED = (
    "transaction_pooling",
    "{url} is behind a pooler in transaction mode, which loses each connection's settings. "
    "Use session mode, or connect to the server itself.",
)
_NO_PGVECTOR = (
    "no_pgvector",
    "pgvector cannot be reached in {url}. Have a superuser run `GRANT USAGE ON SCHEMA NAME TO "
    "pg_database_owner` with the name of its schema.",
)
_REFUSED = (
    "database_error",
    "{url} refused a statement (SQLSTATE {state}). Try again, or see the server's log for why.",
)
# By SQLSTATE, or by its class.
_BY_STATE = {
    "08": _LOST,
    "57": _LOST,
    "40": _BUSY,
    "53": _BUSY,
    "55P03": _BUSY,
    "57014": _BUSY,
    "53100": ("disk_full", "The disk that holds {url} is full. Free some space and retry."),
    "58": ("io_error", "The disk failed under {url}. See the server's log, and retry."),
    "25006": ("read_only", "{url} is a standby, or is read-only. Use the primary server."),
    "42501": ("access_denied", "That user may not change {url}. Use the database's owner."),
    "42P05": _POOLED,  # a prepared statement exists already
    "26000": _POOLED,  # or does not exist
    "42883": _NO_PGVECTOR,  # there is no such operator
    "42704": _NO_PGVECTOR,  # or type
    # Only a missing part, a broken constraint and unreadable data are signs of damage.
    **dict.fromkeys(("3F000", "42P01", "42703", "22", "23", "P0", "XX001", "XX002"), _DAMAGED),
}
# libpq gives no SQLSTATE for a failure to connect.
_BY_WORDS = {
    ("authentication failed", "no password supplied", "pg_hba.conf", 'role "', "permission den"): (
        "access_denied",
        "{url} refused the login. Check the user, the password and pg_hba.conf.",
    ),
    ("does not support SSL", "certificate"): (
        "access_denied",
        "No TLS connection to {url} could be made. Check sslmode and the certificates.",
    ),
    ('database "',): ("no_database", "{url} does not exist. Create it with `createdb`."),
}


def failure(error: psycopg.Error, url: DatabaseUrl) -> OnrecordError:
    """Return the error to raise for a failed statement."""
    state = error.sqlstate or ""
    if isinstance(error, psycopg.DataError) and not state:
        return InputError("invalid_text", "PostgreSQL cannot hold a NUL character. Remove it.")
    code, message = _BY_STATE.get(state) or _BY_STATE.get(state[:2], _REFUSED if state else _LOST)
    return StoreError(code, message.format(url=url, state=state))


def refusal(error: Exception, url: DatabaseUrl) -> OnrecordError:
    """Return the error to raise for a failure to connect."""
    said = str(error)
    if not isinstance(error, psycopg.OperationalError) or "invalid " in said:
        return invalid_url()
    # A "too many connections" message also names a role or a database, so it must not match.
    for words, (code, message) in () if "too many" in said else _BY_WORDS.items():
        if any(word in said for word in words):
            return StoreError(code, message.format(url=url))
    return StoreError(UNAVAILABLE, f"{url} does not answer. Check that it is running, and retry.")


def pooled_by_transaction(url: DatabaseUrl) -> StoreError:
    """Return the error for a connection that has lost its session's settings."""
    return StoreError(_POOLED[0], _POOLED[1].format(url=url))


def commit_outcome_unknown(url: DatabaseUrl) -> StoreError:
    """Return the error for a connection lost during a commit, whose outcome is unknown."""
    return StoreError(
        UNAVAILABLE,
        f"The connection to {url} was lost during a commit, so the change may or may not have "
        "been saved. Try again.",
    )
