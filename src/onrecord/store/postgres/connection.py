"""A PostgreSQL connection, set up so that row security applies to it."""

from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper

from onrecord.model.errors import StoreError
from onrecord.store.postgres.failures import UNAVAILABLE, commit_outcome_unknown, failure, refusal
from onrecord.store.postgres.pipeline import Pipeline, Receiver, Row, StatementError
from onrecord.store.urls import DatabaseUrl

# Every database has this role, and no row security is ever waived for it.
CONFINED_ROLE = "pg_database_owner"

_OLDEST_SERVER = 15_00_00
_MOST_PREPARED = 1_000
# Give up on an unreachable server within seconds. The URL can override these.
_DEFAULTS = {
    "connect_timeout": "5",
    "fallback_application_name": "onrecord",
    "keepalives_idle": "10",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
# Plans are cached, so one made for a small table must still be good when the table has grown.
# The keepalives free the locks of a client that has vanished. `checks_format` tells this client
# from release 0.1.0, whose writes are refused.
_SET_UP = """
SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;
SET max_parallel_workers_per_gather = 0; SET row_security = on; SET client_min_messages = error;
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
SET gin_fuzzy_search_limit = 0; SET lock_timeout = {milliseconds}; SET onrecord.checks_format = on;
SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""
_FIND_TABLES = """SELECT set_config('search_path', concat_ws(',', 'onrecord',
    (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')), false)"""
_CONFINE = f"""SELECT set_config('role', '{CONFINED_ROLE}', false) FROM pg_roles
    WHERE rolname = current_user AND (rolsuper OR rolbypassrls)"""
# Hosted services keep extensions in a schema that is closed to the confined role.
_GRANT_PGVECTOR = f"""SELECT format('GRANT USAGE ON SCHEMA %s TO {CONFINED_ROLE}',
        extnamespace::regnamespace)
    FROM pg_extension, pg_roles WHERE extname = 'vector' AND rolname = current_user
        AND (rolsuper OR rolbypassrls) AND NOT pg_is_in_recovery()
        AND has_schema_privilege(extnamespace, 'USAGE WITH GRANT OPTION')
        AND NOT has_schema_privilege('{CONFINED_ROLE}', extnamespace, 'USAGE')"""


class PostgresConnection:
    """A psycopg connection with onrecord's session settings, which raises onrecord's errors."""

    def __init__(self, url: DatabaseUrl, timeout: float) -> None:
        self._url = url
        self._driver = _connect(url)
        # One statement serves for integers of every size.
        self._driver.adapters.register_dumper(int, Int8BinaryDumper)
        self._pipeline = Pipeline(self._driver)
        try:
            self._refuse_unfit_server()
            self.script(f"{_SET_UP.format(milliseconds=int(timeout * 1000) or 1)};{_FIND_TABLES}")
        except BaseException:
            self.close()
            raise

    @property
    def is_idle(self) -> bool:
        """Whether the connection is usable and outside any transaction."""
        status = self._driver.pgconn.transaction_status
        return status == psycopg.pq.TransactionStatus.IDLE and not self._pipeline.waiting

    @property
    def is_full(self) -> bool:
        """Whether it should be replaced, to free the server's memory of its prepared statements."""
        return self._pipeline.prepared > _MOST_PREPARED

    def set_search_path(self) -> None:
        """Set the search path to the `onrecord` schema and pgvector's."""
        self.script(_FIND_TABLES)

    def open_pgvector(self) -> None:
        """Let the role of `confine` use pgvector, if it cannot and the user may allow that."""
        if grant := self.script(_GRANT_PGVECTOR):
            # Another process may be granting it too. A search says so if it is still missing.
            with suppress(StoreError):
                self.script(grant)

    def confine(self) -> None:
        """Switch to a role that row security applies to, if the user is exempt from it."""
        self.script(_CONFINE)

    def rows(self, sql: str, *values: object) -> list[Row]:
        """Run one statement with its values bound to `$1`, `$2` and so on, and return its rows."""
        found: list[Row] = []
        self.defer(sql, *values, then=found.extend)
        self.flush()
        return found

    def defer(self, sql: str, *values: object, then: Receiver | None = None) -> None:
        """Have a statement sent in the same round trip as the next, whose caller gets its error.

        Args:
            then: Called with its rows. If that raises, the connection is closed.
        """
        try:
            self._pipeline.add(sql, values, then)
        except psycopg.Error as error:
            raise failure(error, self._url) from None

    def flush(self) -> None:
        """Run the deferred statements."""
        if not self._pipeline.waiting:
            return
        try:
            self._pipeline.run()
        except BaseException as error:
            if not isinstance(error, StatementError):
                self.close()
            if isinstance(error, psycopg.Error):
                raise failure(error, self._url) from None
            raise

    def script(self, sql: str) -> Any:
        """Run several statements without preparing them, and return the last one's first value."""
        self.flush()
        try:
            cursor = self._driver.execute(sql)
            while cursor.nextset():
                pass
            row = cursor.fetchone() if cursor.rownumber is not None else None
        except psycopg.Error as error:
            raise failure(error, self._url) from None
        return row[0] if row else None

    def commit(self) -> None:
        """Commit, and raise unless the server confirms that the transaction is committed."""
        try:
            self.rows("COMMIT")
        except StoreError as error:
            raise (
                commit_outcome_unknown(self._url) if error.code == UNAVAILABLE else error
            ) from None
        # To a transaction in which a statement has failed, the server answers ROLLBACK.
        if self._pipeline.outcome != b"COMMIT":
            raise StoreError("busy", f"{self._url} gave up the transaction. Try again.")

    def abandon(self) -> None:
        """Roll back, ignoring errors."""
        self._pipeline.waiting.clear()
        with suppress(StoreError):
            self.script("ROLLBACK")

    def close(self) -> None:
        """Close the connection."""
        self._driver.close()

    def _refuse_unfit_server(self) -> None:
        info = self._driver.info
        if info.server_version < _OLDEST_SERVER:
            raise StoreError("old_postgres", f"{self._url} is before PostgreSQL 15. Upgrade it.")
        if info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise StoreError(
                "not_utf8", f"{self._url} cannot hold all text. Make one with `createdb -E UTF8`."
            )


def literal(text: str) -> str:
    """Return a SQL expression for a text, for use in `script`, which binds no values.

    The text is written as hex digits, so it cannot be read as syntax.
    """
    return f"convert_from(decode('{text.encode().hex()}', 'hex'), 'UTF8')"


def _connect(url: DatabaseUrl) -> psycopg.Connection[Row]:
    try:
        given = conninfo_to_dict(url.whole)
        options: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "utf8"}
        return psycopg.connect(autocommit=True, prepare_threshold=None, **options)
    except (psycopg.Error, UnicodeError) as error:
        refused = refusal(error, url)
    # Raised outside the handler, so that the driver's error is not attached as its context.
    raise refused
