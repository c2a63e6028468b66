"""Stores session scratch and the audit log of reads, in a database of their own."""

from collections.abc import Callable
from datetime import datetime

import apsw

from onrecord.model.canonical import timestamp
from onrecord.model.records import OWNER
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import Prompt, SeenContent, SessionState
from onrecord.store import activity_rows
from onrecord.store.activity_rows import IS_READ, LATEST, READ, SCRATCH
from onrecord.store.flags import Exposure
from onrecord.store.sqlite.database import NOTE_ERASURE, SqliteDatabase

# Reads are indexed in batches of this size, so that nearly every recall only appends a row.
INDEXED_TOGETHER = 64

_UNINDEXED = "n > coalesce((SELECT rowid FROM read_ids ORDER BY rowid DESC LIMIT 1), 0)"
# It indexes more rows than arrive between runs, so that it catches up on a moved vault's log.
_INDEX = f"""INSERT INTO read_ids (rowid, ids)
    SELECT n, concat_ws(' ', receipt, records, withheld) FROM reads
    WHERE {_UNINDEXED} ORDER BY n LIMIT {4 * INDEXED_TOGETHER}"""
_EXPIRED = "SELECT n FROM reads WHERE expires IN (true, :expires) AND at < :before"
_EXPIRED_TOGETHER = 2_000
# The index keeps no content, so it must be told the very words that it is to drop.
_EXPIRE = f"""INSERT INTO expiring {_EXPIRED} LIMIT {_EXPIRED_TOGETHER};
    INSERT INTO read_ids (read_ids, rowid, ids)
        SELECT 'delete', n, concat_ws(' ', receipt, records, withheld) FROM reads
        WHERE n IN expiring AND NOT {_UNINDEXED};
    DELETE FROM reads WHERE n IN expiring;
    DELETE FROM expiring"""
_MAY_NAME = f"""n IN (SELECT rowid FROM read_ids WHERE read_ids MATCH :word
    UNION ALL SELECT n FROM reads WHERE {_UNINDEXED})"""


class SqliteActivity:
    """The SQLite implementation of `Activity`, which documents its methods."""

    def __init__(self, database: SqliteDatabase, exposure: Exposure) -> None:
        self._database = database
        self._exposure = exposure

    def open_session(
        self, principal: str, session: str, state: SessionState, now: datetime
    ) -> None:
        with self._database.writing(durable=False) as connection:
            connection.execute(
                "UPDATE sessions SET opened_at = ? WHERE principal = ? AND session = ?",
                (timestamp(now), principal, session),
            )
            if not connection.changes():
                row = (principal, session, state.watched, timestamp(now))
                connection.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", row)
                (self._exposure.expose if state.exposed else self._exposure.begin)(
                    principal, session
                )

    def session(self, principal: str, session: str, since: datetime) -> SessionState | None:
        with self._database.reading() as connection:
            watched = connection.execute(
                "SELECT watched FROM sessions WHERE principal = ? AND session = ?",
                (principal, session),
            ).get
            if watched is None:
                return None
            scratch = {}
            for table, (columns, read) in SCRATCH.items():
                latest = connection.execute(
                    f"""SELECT {columns} FROM {table} WHERE principal = ? AND session = ? AND at > ?
                        ORDER BY n DESC LIMIT {LATEST}""",
                    (principal, session, timestamp(since)),
                ).fetchall()
                scratch[table] = tuple(map(read, reversed(latest)))
        exposed = self._exposure.is_exposed(principal, session)
        return SessionState(watched=bool(watched), exposed=exposed, **scratch)

    def unwatch(self, principal: str, session: str) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE sessions SET watched = 0 WHERE principal = ? AND session = ? AND watched",
                (principal, session),
            )

    def expose(self, principal: str, session: str) -> None:
        self._exposure.expose(principal, session)

    def add_prompt(self, principal: str, session: str, prompt: Prompt, now: datetime) -> None:
        with self._database.writing(durable=False) as connection:
            connection.execute(
                "INSERT INTO prompts VALUES (NULL, ?, ?, ?, ?, ?)",
                (principal, session, timestamp(now), prompt.long, prompt.text),
            )

    def add_sighting(
        self, principal: str, session: str, sighting: SeenContent, now: datetime
    ) -> None:
        seen = (sighting.source, sighting.origin, sighting.fingerprints)
        with self._database.writing(durable=False) as connection:
            connection.execute(
                "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (principal, session, timestamp(now), *seen),
            )
            _log(connection, principal, activity_rows.trace_of(sighting, session, now))

    def purge(self, principal: str, doomed: Callable[[Prompt | SeenContent], bool]) -> int:
        erased = 0
        for table, (columns, read) in SCRATCH.items():
            with self._database.reading() as connection:
                sql = f"SELECT n, {columns} FROM {table} WHERE principal = ?"
                rows = [r[0] for r in connection.execute(sql, (principal,)) if doomed(read(r[1:]))]
            if rows:
                erased += self._erase(table, "n IN (SELECT value FROM json_each(?))", str(rows))
        return erased

    def end_session(self, principal: str, session: str) -> None:
        for table in SCRATCH:
            self._erase(table, "principal = ? AND session = ?", principal, session)

    def expire(self, scratch_before: datetime, sessions_before: datetime) -> None:
        for table in SCRATCH:
            self._erase(table, "at <= ?", timestamp(scratch_before))
        idle = ("opened_at <= ?", timestamp(sessions_before))
        with self._database.reading() as connection:
            sql = f"SELECT principal, session FROM sessions WHERE {idle[0]}"
            for principal, session in connection.execute(sql, idle[1:]):
                self.expose(principal, session)
        self._erase("sessions", *idle)

    def expire_reads(self, before: datetime, *, inherited: bool) -> bool:
        values = {"before": timestamp(before), "expires": not inherited}
        with self._database.reading() as connection:
            if connection.execute(f"{_EXPIRED} LIMIT 1", values).get is None:
                return False
        with self._database.writing(durable=False) as connection:
            connection.execute(_EXPIRE, values)
        return True

    def log_read(self, principal: str, entry: AuditEntry) -> None:
        with self._database.writing(durable=False) as connection:
            _log(connection, principal, entry)

    def recent_sessions(self, principal: str, limit: int) -> list[str]:
        sql = "SELECT session FROM sessions WHERE principal = ? ORDER BY opened_at DESC LIMIT ?"
        with self._database.reading() as connection:
            return [session for (session,) in connection.execute(sql, (principal, limit))]

    def usage(self, principal: str, since: datetime) -> tuple[set[str], int]:
        sql, values = activity_rows.USAGE.format("?", "?"), (principal, timestamp(since))
        with self._database.reading() as connection:
            return activity_rows.usage(connection.execute(sql, values).fetchall())

    def session_log(self, principal: str, session: str, limit: int) -> list[AuditEntry]:
        sql = (
            f"SELECT {READ} FROM reads WHERE principal = ? AND session = ? ORDER BY n DESC LIMIT ?"
        )
        with self._database.reading() as connection:
            rows = connection.execute(sql, (principal, session, limit))
            return [activity_rows.read(row) for row in rows]

    def read(self, principal: str, receipt_id: str) -> AuditEntry | None:
        sql = f"""SELECT {READ} FROM reads WHERE principal = :principal AND receipt = :id
            AND {_MAY_NAME} ORDER BY n DESC LIMIT 1"""
        values = {"principal": principal, "id": receipt_id, "word": _indexed_word(receipt_id)}
        with self._database.reading() as connection:
            rows = connection.execute(sql, values).fetchall()
        return activity_rows.read(rows[0]) if rows else None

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
        naming = f"{_MAY_NAME} AND (instr(records, :id) OR instr(withheld, :id))"
        sql = f"""SELECT {READ} FROM reads
            WHERE principal = :principal AND actor = coalesce(:actor, actor) AND actor IS NOT :but
                AND {naming if record_id else IS_READ}
            ORDER BY n DESC LIMIT :limit OFFSET :offset"""
        values = {
            "principal": principal,
            "actor": actor,
            "but": OWNER if agents_only else None,
            "id": record_id,
            "word": _indexed_word(record_id or ""),
            "limit": limit,
            "offset": offset,
        }
        with self._database.reading() as connection:
            return [activity_rows.read(row) for row in connection.execute(sql, values)]

    def _erase(self, table: str, condition: str, *values: str) -> int:
        """Delete the matching rows, note the erasure, and return their count.

        It checks with a read first, since there is usually nothing to do and a read takes no lock.
        """
        with self._database.reading() as connection:
            if not connection.execute(
                f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1", values
            ).get:
                return 0
        with self._database.writing() as connection:
            connection.execute(f"DELETE FROM {table} WHERE {condition}", values)
            erased = connection.changes()
            connection.execute(NOTE_ERASURE)
        return erased


def _log(connection: apsw.Connection, principal: str, entry: AuditEntry) -> None:
    connection.execute(
        "INSERT INTO reads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (principal, *activity_rows.of_read(entry)),
    )
    if connection.last_insert_rowid() % INDEXED_TOGETHER == 0:
        connection.execute(_INDEX)


def _indexed_word(id: str) -> str:
    """Return the FTS5 query for a record or receipt id: the part after any prefix, quoted.

    Anything that is not an id matches nothing.
    """
    word = id.rpartition("-")[2]
    return f'"{word}"' if word.isascii() and word.isalnum() else '""'
