"""Stores session scratch and the audit log of reads, without taking a principal's lock."""

from collections.abc import Callable
from datetime import datetime

from onrecord.model.canonical import timestamp
from onrecord.model.records import OWNER
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import Prompt, SeenContent, SessionState
from onrecord.store import activity_rows
from onrecord.store.activity_rows import IS_READ, LATEST, READ, SCRATCH
from onrecord.store.flags import Exposure
from onrecord.store.postgres.database import CHANGE, PostgresDatabase
from onrecord.store.postgres.eraser import SCRATCH_DELAY_SECONDS, Eraser, note_erasure
from onrecord.store.postgres.scope import Scope
from onrecord.store.postgres.selections import lookup

_SESSION = "principal = $1 AND session = $2"
_READS = f"SELECT {READ} FROM reads WHERE principal = $1"
_MAY_NAME = f"""SELECT {READ} FROM (
        SELECT read AS n FROM read_ids WHERE principal = $1 ORDER BY read DESC OFFSET 0) named
    JOIN {lookup("reads", "n = named.n")} r USING (n) WHERE true"""
_INDEXED_CHARACTERS = 12
_EXPIRED = "SELECT principal, n FROM reads WHERE expires IN (true, $2) AND at < $1"
# Many at a time, since each batch scans `read_ids`. Servers pass over each other's batches.
_EXPIRE = f"""WITH gone AS (
        DELETE FROM reads WHERE (principal, n) IN ({_EXPIRED} LIMIT 10000 FOR UPDATE SKIP LOCKED)
        RETURNING n)
    DELETE FROM read_ids WHERE read IN (TABLE gone)"""


class PostgresActivity:
    """The PostgreSQL implementation of `Activity`, which documents its methods.

    Exposure is a column, which every server sees. But local hooks must be able to expose a session
    while the database is unreachable. So a session that they opened (`hooked`) is unexposed only
    while its flag file is on their host as well.
    """

    def __init__(
        self, database: PostgresDatabase, eraser: Eraser, marks: Exposure, hooked: bool
    ) -> None:
        self._database = database
        self._eraser = eraser
        self._exposure_flags = marks
        self._hooked = hooked

    def open_session(
        self, principal: str, session: str, state: SessionState, now: datetime
    ) -> None:
        with self._database.changing(principal, durable=self._hooked) as scope:
            is_new = scope.value(
                """INSERT INTO sessions VALUES ($1, $2, $3, $4, $5, $6)
                   ON CONFLICT (principal, session)
                   DO UPDATE SET opened_at = $4, marked = sessions.marked OR $6
                   RETURNING xmax = 0""",
                *(session, state.watched, timestamp(now), state.exposed, self._hooked),
            )
            if is_new and self._hooked:
                (self._exposure_flags.expose if state.exposed else self._exposure_flags.begin)(
                    principal, session
                )

    def session(self, principal: str, session: str, since: datetime) -> SessionState | None:
        with self._database.reading(principal) as scope:
            sql = f"SELECT watched, exposed, marked FROM sessions WHERE {_SESSION}"
            if not (found := scope.rows(sql, session)):
                return None
            scratch = {}
            for table, (columns, read) in SCRATCH.items():
                latest = scope.rows(
                    f"""SELECT {columns} FROM {table} WHERE {_SESSION} AND at > $3
                        ORDER BY n DESC LIMIT {LATEST}""",
                    *(session, timestamp(since)),
                )
                scratch[table] = tuple(map(read, reversed(latest)))
        [(watched, exposed, marked)] = found
        exposed = exposed or (marked and self._exposure_flags.is_exposed(principal, session))
        return SessionState(watched=watched, exposed=exposed, **scratch)

    def unwatch(self, principal: str, session: str) -> None:
        with self._database.changing(principal) as scope:
            scope.rows(f"UPDATE sessions SET watched = false WHERE {_SESSION} AND watched", session)

    def expose(self, principal: str, session: str) -> None:
        self._exposure_flags.expose(principal, session)
        with self._database.changing(principal) as scope:
            sql = f"UPDATE sessions SET exposed = true WHERE {_SESSION} AND NOT exposed"
            scope.rows(sql, session)

    def add_prompt(self, principal: str, session: str, prompt: Prompt, now: datetime) -> None:
        self._add(principal, "prompts", session, timestamp(now), prompt.long, prompt.text)

    def add_sighting(
        self, principal: str, session: str, sighting: SeenContent, now: datetime
    ) -> None:
        seen = (sighting.source, sighting.origin, sighting.fingerprints)
        trace = activity_rows.trace_of(sighting, session, now)
        with self._database.changing(principal, durable=False) as scope:
            _insert(scope, "sightings", session, timestamp(now), *seen)
            _insert(scope, "reads", *activity_rows.of_read(trace))

    def purge(self, principal: str, doomed: Callable[[Prompt | SeenContent], bool]) -> int:
        erased = 0
        with self._database.changing(principal) as scope:
            for table, (columns, read) in SCRATCH.items():
                kept = scope.rows(f"SELECT n, {columns} FROM {table} WHERE principal = $1")
                if chosen := [row[0] for row in kept if doomed(read(row[1:]))]:
                    erased += _erase(scope, table, "n = ANY ($2::bigint[])", chosen)
            # Recently deleted scratch may hold the same text, so its rewrite is due now too.
            waiting = scope.connection.rows("SELECT relation FROM erasures WHERE due > now()")
            note_erasure(scope, {table for (table,) in waiting})
        self._eraser.expect()
        return erased

    def end_session(self, principal: str, session: str) -> None:
        with self._database.changing(principal) as scope:
            for table in SCRATCH:
                _erase(scope, table, "session = $2", session)

    def expire(self, scratch_before: datetime, sessions_before: datetime) -> None:
        with self._database.housekeeping(CHANGE) as connection:
            idle = connection.rows(
                """WITH heard AS (DELETE FROM prompts WHERE at <= $1 RETURNING 'prompts'),
                       seen AS (DELETE FROM sightings WHERE at <= $1 RETURNING 'sightings'),
                       noted AS (INSERT INTO erasures (relation, due)
                           SELECT *, now() + $3::bigint * interval '1 second'
                           FROM (TABLE heard UNION TABLE seen) changed)
                   DELETE FROM sessions WHERE opened_at <= $2 RETURNING principal, session""",
                *(timestamp(scratch_before), timestamp(sessions_before), SCRATCH_DELAY_SECONDS),
            )
            for principal, session in idle:
                self._exposure_flags.expose(principal, session)

    def expire_reads(self, before: datetime, *, inherited: bool) -> bool:
        values = (timestamp(before), not inherited)
        with self._database.housekeeping(CHANGE) as connection:
            if not connection.rows(f"{_EXPIRED} ORDER BY expires, at LIMIT 1", *values):
                return False
            connection.script("SET LOCAL onrecord.expiring = 'on'")
            connection.rows(_EXPIRE, *values)
        return True

    def log_read(self, principal: str, entry: AuditEntry) -> None:
        self._add(principal, "reads", *activity_rows.of_read(entry))

    def recent_sessions(self, principal: str, limit: int) -> list[str]:
        sql = "SELECT session FROM sessions WHERE principal = $1 ORDER BY opened_at DESC LIMIT $2"
        with self._database.reading(principal) as scope:
            return [session for (session,) in scope.rows(sql, limit)]

    def usage(self, principal: str, since: datetime) -> tuple[set[str], int]:
        with self._database.reading(principal) as scope:
            found = scope.rows(activity_rows.USAGE.format("$1", "$2"), timestamp(since))
        return activity_rows.usage(found)

    def session_log(self, principal: str, session: str, limit: int) -> list[AuditEntry]:
        with self._database.reading(principal) as scope:
            found = scope.rows(
                f"{_READS} AND session = $2 ORDER BY n DESC LIMIT $3", session, limit
            )
        return list(map(activity_rows.read, found))

    def read(self, principal: str, receipt_id: str) -> AuditEntry | None:
        with self._database.reading(principal) as scope:
            sql = f"{_reads_query(scope, receipt_id)} AND receipt = $2 ORDER BY n DESC LIMIT 1"
            found = scope.rows(sql, receipt_id)
        return activity_rows.read(found[0]) if found else None

    def reads(
        self,
        principal: str,
        limit: int,
        actor: str | None,
        record_id: str | None,
        *,
        offset: int = 0,
        agents_only: bool = False,
    ) -> list[AuditEntry]:
        with self._database.reading(principal) as scope:
            found = scope.rows(
                f"""{_reads_query(scope, record_id)}
                        AND actor = coalesce($2, actor) AND actor IS DISTINCT FROM $3
                        AND strpos(records || ' ' || withheld, $4) > 0 AND {IS_READ}
                    ORDER BY n DESC LIMIT $5 OFFSET $6""",
                *(actor, OWNER if agents_only else None, record_id or "", limit, offset),
            )
        return list(map(activity_rows.read, found))

    def _add(self, principal: str, table: str, *values: object) -> None:
        with self._database.changing(principal, durable=False) as scope:
            _insert(scope, table, *values)


def _insert(scope: Scope, table: str, *values: object) -> None:
    places = ", ".join(f"${number}" for number in range(1, len(values) + 2))
    scope.rows(f"INSERT INTO {table} VALUES (DEFAULT, {places})", *values)


def _reads_query(scope: Scope, id: str | None) -> str:
    """Return a query for the reads that may name this record or receipt, or for all reads.

    With an id, it also narrows the scope's `read_ids` to it.
    """
    if not id:
        return _READS
    scope.seek([id[-_INDEXED_CHARACTERS:]])
    return _MAY_NAME


def _erase(scope: Scope, table: str, condition: str, value: object) -> int:
    """Delete the matching scratch, schedule the table's rewrite, and return the count."""
    gone = scope.rows(
        f"DELETE FROM {table} WHERE principal = $1 AND {condition} RETURNING 1", value
    )
    note_erasure(scope, [table] if gone else [], SCRATCH_DELAY_SECONDS)
    return len(gone)
