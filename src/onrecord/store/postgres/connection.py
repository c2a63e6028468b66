"""One connection, set up so that row security holds for it."""

from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper

from onrecord.model.errors import StoreError
from onrecord.store.postgres.failures import UNAVAILABLE, failure, refusal, unknown_fate
from onrecord.store.urls import DatabaseUrl

Row = tuple[Any, ...]

# Every database has this role, and no row security is ever waived for it.
CONFINED_ROLE = "pg_database_owner"

_OLDEST_SERVER = 15_00_00
# A server that has vanished is given up in seconds. The URL can say otherwise.
_DEFAULTS = {
    "connect_timeout": "5",
    "fallback_application_name": "onrecord",
    "keepalives_idle": "10",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
# Plans are kept, and one that was made for a small table must still do when the table has grown.
# The keepalives free the locks of a client that has vanished.
_SET_UP = """
SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;
SET max_parallel_workers_per_gather = 0; SET row_security = on; SET client_min_messages = error;
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
SET gin_fuzzy_search_limit = 0; SET lock_timeout = {milliseconds};
SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""
_FIND_TABLES = """SELECT set_config('search_path', concat_ws(',', 'onrecord',
    (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')), false)"""
_CONFINE = f"""SELECT set_config('role', '{CONFINED_ROLE}', false) FROM pg_roles
    WHERE rolname = current_user AND (rolsuper OR rolbypassrls)"""


class PostgresConnection:
    def __init__(self, url: DatabaseUrl, timeout: float) -> None:
        self._url = url
        self._driver = _connect(url)
        self._driver.prepared_max = 1_000
        # One statement serves for integers of every size.
        self._driver.adapters.register_dumper(int, Int8BinaryDumper)
        self._cursor = psycopg.RawCursor(self._driver)
        try:
            self._refuse_unfit_server()
            self.script(f"{_SET_UP.format(milliseconds=int(timeout * 1000) or 1)};{_FIND_TABLES}")
        except BaseException:
            self.close()
            raise

    @property
    def is_idle(self) -> bool:
        return self._driver.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE

    def find_tables(self) -> None:
        self.script(_FIND_TABLES)

    def confine(self) -> None:
        """A superuser is exempt from row security, and so works under another role."""
        self.script(_CONFINE)

    def rows(self, sql: str, *values: object) -> list[Row]:
        try:
            cursor = self._cursor.execute(sql, values, binary=True)
            return cursor.fetchall() if cursor.rownumber is not None else []
        except psycopg.Error as error:
            raise failure(error, self._url) from None

    def script(self, sql: str) -> Any:
        """Several statements in one round trip. Gives the first value of the last, if any."""
        try:
            cursor = self._cursor.execute(sql, prepare=False)
            while cursor.nextset():
                pass
            row = cursor.fetchone() if cursor.rownumber is not None else None
        except psycopg.Error as error:
            raise failure(error, self._url) from None
        return row[0] if row else None

    def commit(self) -> None:
        """Returns only on the server's word that the transaction is committed."""
        try:
            self.script("COMMIT")
        except StoreError as error:
            raise (unknown_fate(self._url) if error.code == UNAVAILABLE else error) from None
        # To a transaction in which a statement has failed, the server answers ROLLBACK.
        if self._cursor.statusmessage != "COMMIT":
            raise StoreError("busy", f"{self._url} gave up the transaction. Try again.")

    def abandon(self) -> None:
        with suppress(StoreError):
            self.script("ROLLBACK")

    def close(self) -> None:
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
    """For `script`, which binds no values. As hex digits, no text can be syntax."""
    return f"convert_from(decode('{text.encode().hex()}', 'hex'), 'UTF8')"


def _connect(url: DatabaseUrl) -> psycopg.Connection[Row]:
    try:
        given = conninfo_to_dict(url.whole)
        options: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "utf8"}
        return psycopg.connect(autocommit=True, prepare_threshold=1, **options)
    except (psycopg.Error, UnicodeError) as error:
        refused = refusal(error, url)
    # Raised out here, so that the driver's error is not even its context.
    raise refused
