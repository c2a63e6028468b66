"""Session scratch and the read audit, in a database of their own."""

from collections.abc import Callable
from datetime import datetime

from onrecord.model.canonical import timestamp
from onrecord.model.records import OWNER
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import Prompt, SessionState, Sighting
from onrecord.store import activity_rows
from onrecord.store.activity_rows import LATEST, READ, SCRATCH
from onrecord.store.marks import Exposure
from onrecord.store.sqlite.database import NOTE_ERASURE, Database


class SqliteActivity:
    def __init__(self, database: Database, exposure: Exposure) -> None:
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
                        ORDER BY at DESC, n DESC LIMIT ?""",
                    (principal, session, timestamp(since), LATEST),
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

    def add_sighting(self, principal: str, session: str, sighting: Sighting, now: datetime) -> None:
        seen = (sighting.source, sighting.origin, sighting.fingerprints)
        with self._database.writing(durable=False) as connection:
            connection.execute(
                "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (principal, session, timestamp(now), *seen),
            )

    def purge(self, principal: str, doomed: Callable[[Prompt | Sighting], bool]) -> int:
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

    def log_read(self, principal: str, entry: AuditEntry) -> None:
        with self._database.writing(durable=False) as connection:
            connection.execute(
                "INSERT INTO reads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (principal, *activity_rows.of_read(entry)),
            )

    def read(self, principal: str, receipt_id: str) -> AuditEntry | None:
        # No index: every recall would pay for it, and the reads asked for are mostly recent.
        sql = (
            f"SELECT {READ} FROM reads WHERE principal = ? AND receipt = ? ORDER BY n DESC LIMIT 1"
        )
        with self._database.reading() as connection:
            rows = connection.execute(sql, (principal, receipt_id)).fetchall()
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
        with self._database.reading() as connection:
            rows = connection.execute(
                f"""SELECT {READ} FROM reads
                   WHERE principal = ?1 AND (?2 IS NULL OR actor = ?2) AND actor IS NOT ?6
                       AND (?3 IS NULL OR instr(records, ?3) OR instr(withheld, ?3))
                   ORDER BY n DESC LIMIT ?4 OFFSET ?5""",
                (principal, actor, record_id, limit, offset, OWNER if agents_only else None),
            )
            return [activity_rows.read(row) for row in rows]

    def _erase(self, table: str, condition: str, *values: str) -> int:
        """Looks first, since there is usually nothing to do and a read takes no lock."""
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
