"""Removes erased rows from PostgreSQL's files.

DELETE leaves a row in its page, and VACUUM only marks its space as free. So the table is rewritten,
with its TOAST table and its indexes, once no transaction can still see the row.
"""

import math
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import closing

from psycopg import sql

from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.database import DUE_ERASURES, PostgresDatabase
from onrecord.store.postgres.scope import Scope

# Sessions end all the time, and one rewrite can serve many of them.
SCRATCH_DELAY_SECONDS = 300

# The age of the oldest snapshot or transaction that may still see deleted rows.
_HORIZON = """SELECT greatest(
    (SELECT max(greatest(age(backend_xmin), age(backend_xid))) FROM pg_stat_activity
        WHERE datid IS NULL OR datname = current_database()),
    (SELECT max(age(xmin)) FROM pg_replication_slots),
    (SELECT max(age(transaction)) FROM pg_prepared_xacts))"""
_DUE = f"""SELECT relation, array_agg(transaction::text),
        min(age(transaction::xid)) > coalesce(({_HORIZON}), -1)
    FROM erasures GROUP BY relation HAVING min(due) <= now()"""
_LOCK = int.from_bytes(b"onrErase")
# While a rewrite waits for its table, everyone else who wants that table waits behind it.
_LOCK_WAIT = "250ms"
# So it skips a table that a long transaction holds. Another role's start is hidden, so counts too.
_HELD_LONG = f"""SELECT FROM pg_locks l LEFT JOIN pg_stat_activity USING (pid)
    WHERE relation = $1::text::regclass AND granted
        AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND (xact_start > now() - interval '{_LOCK_WAIT}') IS NOT TRUE"""
_READERS_END_WITHIN_SECONDS = 0.5
_POLL_SECONDS = 0.02
_PAUSE_SECONDS = 2.0


def note_erasure(scope: Scope, tables: Collection[str], delay: int = 0) -> None:
    """Record that these tables must be rewritten, in `delay` seconds.

    Call it in the erasing transaction itself, so that a crash cannot lose the job.
    """
    if tables:
        scope.connection.rows(
            """INSERT INTO erasures (relation, due)
               SELECT unnest($1::text[]), now() + $2::bigint * interval '1 second'""",
            *(list(map(scope.sharded, tables)), delay),
        )


class _ThreadState(threading.local):
    """The erasures that the current thread is waiting for."""

    expecting = False
    # The transactions that were due when this thread last erased. None stands for all.
    awaited: frozenset[str] | None = None


class Eraser:
    """Rewrites the tables that `note_erasure` has recorded."""

    def __init__(self, database: PostgresDatabase) -> None:
        self._database = database
        self._next_try = 0.0
        self._thread_state = _ThreadState()

    def expect(self) -> None:
        """Note that this thread has just erased something, so that its next `finish` tries hard."""
        self._thread_state.expecting, self._thread_state.awaited = True, None
        self._database.read_afresh()

    def is_finished(self) -> bool:
        """Return whether no rewrite is due, without doing any."""
        return not self._database.value(DUE_ERASURES)

    def finish(self, *, own: bool) -> bool:
        """Try to do the rewrites that are due, and return whether none is left.

        Args:
            own: Count only those that were due when this thread last erased.
        """
        caller = self._thread_state
        expected, caller.expecting = caller.expecting, False
        due = frozenset(self._database.value(DUE_ERASURES) or ())
        if expected:
            caller.awaited = due
        if own and caller.awaited is not None:
            due &= caller.awaited
        finished = not due or (
            self._should_try(expected) and self._rewrite_until_done(due, expected)
        )
        if finished and not own:
            self._next_try = math.inf
        return finished

    def _should_try(self, expected: bool) -> bool:
        """Return whether to try a rewrite now: at once after erasing, or else after a pause."""
        # Whoever erased has a head start, so that another principal's call is not given the work.
        now = time.monotonic()
        is_time = expected or now >= self._next_try
        self._next_try = min(math.inf if is_time else self._next_try, now + _PAUSE_SECONDS)
        return is_time

    def _rewrite_until_done(self, due: frozenset[str], expected: bool) -> bool:
        """Try to complete the erasures of the `due` transactions, and return whether it did.

        Later erasures do not count, since others may go on erasing for ever. It waits for the lock
        and for readers only if `expected`.
        """
        with closing(self._database.unconfined()) as connection:
            connection.script(f"SET lock_timeout = '{_LOCK_WAIT}'; SET statement_timeout = 0")

            def is_done() -> bool:
                return due.isdisjoint(connection.script(DUE_ERASURES) or ())

            # A statement that waited for the lock would hold a snapshot, and so stop its holder.
            for _ in _attempts(self._database.timeout * expected):
                if connection.script(f"SELECT pg_try_advisory_lock({_LOCK})"):
                    break
                if is_done():
                    return True
            else:
                return False
            for _ in _attempts(_READERS_END_WITHIN_SECONDS * expected):
                _rewrite_due(connection)
                if is_done():
                    return True
        return False


def _attempts(seconds: float) -> Iterator[None]:
    """Yield once, and then at each polling interval until `seconds` have passed."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        yield


def _rewrite_due(connection: PostgresConnection) -> None:
    """Rewrite each due table whose deleted rows no transaction can still see."""
    for table, transactions, unseen in connection.rows(_DUE):
        if unseen and _rewrite(connection, table):
            connection.rows(
                "DELETE FROM erasures WHERE relation = $1 AND transaction::text = ANY ($2::text[])",
                *(table, transactions),
            )


def _rewrite(connection: PostgresConnection, table: str) -> bool:
    """Run VACUUM FULL on a table unless it is held, and return whether its file changed.

    For a user who does not own the table, VACUUM does nothing and reports no error.
    """
    name = sql.Identifier("onrecord", table).as_string()
    if connection.rows(_HELD_LONG, name):
        return False
    file = "SELECT pg_relation_filenode($1::text::regclass)"
    before = connection.rows(file, name)
    connection.script(f"VACUUM FULL {name}")
    return connection.rows(file, name) != before
