"""Queries on one principal's ledger. SQL is assembled from constants; values are always bound."""

import json
import os
from collections.abc import Collection, Iterator

from onrecord.model.derived_files import DerivedFile
from onrecord.model.events import Event, Role, StoredEvent
from onrecord.model.queries import Listing, Selection
from onrecord.model.records import Standing, StoredRecord
from onrecord.model.vocabulary import Status
from onrecord.store import ledger_rows
from onrecord.store.ledger_rows import text_of
from onrecord.store.selections import where
from onrecord.store.sqlite.foreign import SqliteForeign
from onrecord.store.sqlite.index_choice import index_for
from onrecord.store.sqlite.searcher import SqliteSearcher

# Text is read as bytes, so that one damaged row fails its own check and not the whole query.
_EVENT = "e.replica, e.position, e.hash, CAST(e.event AS BLOB)"
_CONTENT = """CAST(t.text AS BLOB), CAST(t.subject AS BLOB), CAST(t.origin AS BLOB),
    CAST(t.thread AS BLOB), CAST(t.provenance AS BLOB), CAST(t.attachments AS BLOB),
    CAST(t.salt AS BLOB)"""
_LINKED_EVENTS = f"""SELECT {_EVENT},
        CASE WHEN json_valid(next.event) THEN next.event ->> 'previous' END
    FROM events e LEFT JOIN events next ON next.principal = e.principal
        AND next.replica = e.replica AND next.position = e.position + 1"""
_NAMING = """+e.principal = ?1 AND e.n IN (
    SELECT event FROM json_each(?2) wanted CROSS JOIN json_each(?3) played CROSS JOIN mentions
    WHERE principal = ?1 AND record = wanted.value AND role = played.value)"""
_MENTIONS = """FROM mentions
    WHERE principal = ?1 AND record = ?2 AND role IN (SELECT value FROM json_each(?3))"""


class SqliteReader(SqliteSearcher):
    """The SQLite implementation of `Reader`, which documents its methods."""

    @property
    def foreign(self) -> SqliteForeign:
        return SqliteForeign(self._execute, self.principal, self._codes)

    def heads(self) -> list[StoredEvent]:
        # Steps from one replica to the next, where GROUP BY would read every event.
        heads: list[StoredEvent] = []
        while row := self._execute(
            f"""SELECT {_EVENT} FROM events e WHERE principal = ? AND replica < ?
                ORDER BY replica DESC, position DESC LIMIT 1""",
            (self.principal, heads[-1].replica if heads else "~"),
        ).get:
            heads.append(ledger_rows.event(*row))
        return heads

    def seal(self, replica: str) -> str | None:
        sql = "SELECT CAST(seal AS BLOB) FROM seals WHERE principal = ? AND replica = ?"
        seal: str | None = text_of(self._execute(sql, (self.principal, replica)).get)
        return seal

    def event(self, replica: str, position: int) -> StoredEvent | None:
        row = self._execute(
            f"SELECT {_EVENT} FROM events e WHERE principal = ? AND replica = ? AND position = ?",
            (self.principal, replica, position),
        ).get
        return ledger_rows.event(*row) if row else None

    def chain(self, replica: str) -> Iterator[StoredEvent]:
        position = 0
        while rows := self._execute(
            f"""SELECT {_EVENT} FROM events e WHERE principal = ? AND replica = ? AND position > ?
                ORDER BY position LIMIT 1000""",
            (self.principal, replica, position),
        ).fetchall():
            events = [ledger_rows.event(*row) for row in rows]
            yield from events
            position = events[-1].position

    def events_naming(self, ids: Collection[str], roles: Collection[Role]) -> list[StoredEvent]:
        rows = self._execute(
            f"{_LINKED_EVENTS} WHERE {_NAMING}", (self.principal, _array(ids), _array(roles))
        )
        return [ledger_rows.event(*row) for row in rows]

    def records_naming(self, ids: Collection[str], roles: Collection[Role]) -> list[str]:
        rows = self._execute(
            f"""SELECT CAST(event ->> '$.change.record' AS BLOB) FROM events e
                WHERE {_NAMING} AND json_valid(event) ORDER BY n""",
            (self.principal, _array(ids), _array(roles)),
        )
        return list(dict.fromkeys(text_of(record_id) for (record_id,) in rows if record_id))

    def latest_naming(
        self, record_id: str, roles: Collection[Role], limit: int, offset: int = 0
    ) -> list[StoredEvent]:
        rows = self._execute(
            f"""{_LINKED_EVENTS} WHERE +e.principal = ?1 AND e.n IN (
                    SELECT DISTINCT event {_MENTIONS} ORDER BY event DESC LIMIT ?4 OFFSET ?5)
                ORDER BY e.n DESC""",
            (self.principal, record_id, _array(roles), limit, offset),
        )
        return [ledger_rows.event(*row) for row in rows]

    def count_naming(self, record_id: str, roles: Collection[Role]) -> int:
        sql = f"SELECT count(DISTINCT event) {_MENTIONS}"
        return int(self._execute(sql, (self.principal, record_id, _array(roles))).get)

    def latest_events(self, limit: int, actor: str | None) -> list[StoredEvent]:
        # Starting at the principal's last event spares reading all that others wrote since.
        sql = "SELECT n FROM events WHERE principal = ? AND replica = ? AND position = ?"
        ends = [
            self._execute(sql, (self.principal, h.replica, h.position)).get for h in self.heads()
        ]
        rows = self._execute(
            f"""SELECT {_EVENT} FROM events e WHERE +principal = ?1 AND n <= ?4 AND (?2 IS NULL
                    OR CASE WHEN json_valid(event) THEN event ->> '$.change.actor' END = ?2)
                ORDER BY n DESC LIMIT ?3""",
            (self.principal, actor, limit, max(ends, default=0)),
        )
        return [ledger_rows.event(*row) for row in rows]

    def is_linked(self, event: Event) -> bool:
        return all(
            self._execute(
                """SELECT 1 FROM events e CROSS JOIN mentions m ON m.event = e.n
                   WHERE e.principal = ?1 AND replica = ?2 AND position = ?3
                       AND m.principal = ?1 AND record = ?4 AND role = ?5""",
                (self.principal, event.replica, event.position, record_id, role),
            ).get
            for record_id, role in event.change.mentions()
        )

    def ids_starting(self, prefix: str, limit: int, *, forgotten: bool) -> list[str]:
        rows = self._execute(
            """SELECT id FROM records r LEFT JOIN catalog c ON c.record = r.n
               WHERE r.principal = ? AND id >= ? AND id < ? AND (? OR status IS NOT ?)
                   AND status IS NOT ? LIMIT ?""",
            (
                self.principal,
                prefix,
                prefix + "g",
                forgotten,
                Status.FORGOTTEN,
                Status.STAGED,
                limit,
            ),
        )
        return [record_id for (record_id,) in rows]

    def records(self, ids: Collection[str]) -> dict[str, StoredRecord]:
        rows = self._execute(
            f"""SELECT r.id, CAST(envelope AS BLOB), {_CONTENT}
                FROM json_each(?) wanted CROSS JOIN records r LEFT JOIN contents t ON t.record = r.n
                WHERE r.principal = ? AND r.id = wanted.value""",
            (_array(ids), self.principal),
        )
        return {row[0]: ledger_rows.record(row[0], *map(text_of, row[1:])) for row in rows}

    def record_count(self) -> int:
        sql = "SELECT count(*) FROM records WHERE principal = ?"
        return int(self._execute(sql, (self.principal,)).get)

    def standings(self, ids: Collection[str]) -> dict[str, Standing]:
        rows = self._execute(
            """SELECT r.id, status, trust, basis, pinned, forget_requested, replaced_by, replaced_at
               FROM json_each(?) wanted CROSS JOIN records r CROSS JOIN catalog c ON c.record = r.n
               WHERE r.principal = ? AND r.id = wanted.value""",
            (_array(ids), self.principal),
        )
        return {row[0]: standing for row in rows if (standing := ledger_rows.standing(row[1:]))}

    def is_listed(self, record_id: str, listing: Listing) -> bool:
        row = self._execute(
            """SELECT c.principal, pack, kind, writer, session, at, wording, subject, thread,
                   lead, traits, grounded, about_files, coalesce(codes, '')
               FROM records r JOIN catalog c ON c.record = r.n LEFT JOIN terms ON terms.rowid = r.n
               WHERE r.principal = ? AND id = ?""",
            (self.principal, record_id),
        ).get
        codes = " ".join(self._codes.terms(listing.terms))
        listed = (*ledger_rows.of_listing(listing, self._codes), *ledger_rows.flags_of(listing))
        return bool(row == (self.principal, *listed, codes))

    def find(self, selection: Selection, limit: int | None = None, offset: int = 0) -> list[str]:
        conditions, values = where(selection, self.principal, self._codes)
        # With a bare parameter as its limit, SQLite would compile the statement anew on each call.
        rows = self._execute(
            f"""SELECT id FROM (
                    SELECT record, at FROM catalog c {index_for(selection)} WHERE {conditions}
                    ORDER BY at DESC, record DESC LIMIT +? OFFSET ?) page
                CROSS JOIN records r ON r.n = page.record ORDER BY at DESC, record DESC""",
            (*values, -1 if limit is None else limit, offset),
        )
        return [record_id for (record_id,) in rows]

    def unlisted(self, phrases: Collection[str]) -> set[str]:
        by_code = {self._codes.phrase(phrase): phrase for phrase in phrases}
        codes = self._execute(
            """SELECT value FROM json_each(?)
               WHERE NOT EXISTS (SELECT 1 FROM catalog WHERE wording = value)
                   AND NOT EXISTS (SELECT 1 FROM catalog WHERE subject = value)""",
            (json.dumps(list(by_code)),),
        )
        return {by_code[code] for (code,) in codes}

    def tally(self) -> list[tuple[str, str, str, int]]:
        sql = "SELECT status, trust, pack, records FROM tally WHERE principal = ? AND records > 0"
        return list(self._execute(sql, (self.principal,)))

    def writers(self) -> list[str]:
        rows = self._execute(
            """SELECT DISTINCT writer FROM catalog INDEXED BY catalog_by_date
               WHERE principal = ? AND status NOT IN (?, ?)""",
            (self.principal, Status.FORGOTTEN, Status.STAGED),
        )
        return sorted(writer for (writer,) in rows)

    def origins(self, containing: str) -> dict[str, str]:
        rows = self._execute(
            """SELECT id, CAST(origin AS BLOB) FROM contents t
                   CROSS JOIN records r ON r.n = t.record CROSS JOIN catalog c ON c.record = r.n
               WHERE t.principal = ? AND origin IS NOT NULL AND instr(lower(origin), lower(?))
                   AND status != ? ORDER BY t.record DESC""",
            (self.principal, containing, Status.STAGED),
        )
        return {record_id: text_of(origin) for record_id, origin in rows}

    def has_tombstone(self, code: str) -> bool:
        sql = "SELECT 1 FROM tombstones WHERE principal = ? AND code = ?"
        return bool(self._execute(sql, (self.principal, code)).get)

    def tombstones(self) -> list[str]:
        sql = "SELECT code FROM tombstones WHERE principal = ? ORDER BY code"
        return [code for (code,) in self._execute(sql, (self.principal,))]

    def registered_files(self) -> list[DerivedFile]:
        return self._files("true")

    def files_holding(self, ids: Collection[str]) -> list[DerivedFile]:
        holds = """EXISTS (SELECT 1 FROM json_each(?2) wanted CROSS JOIN file_records
            WHERE principal = ?1 AND file = files.n AND record = wanted.value)"""
        return self._files(holds, _array(ids))

    def overdue_files(self) -> list[DerivedFile]:
        return self._files("overdue")

    def records_in_file(self, path: str) -> list[str]:
        rows = self._execute(
            """SELECT record FROM files CROSS JOIN file_records USING (principal)
               WHERE principal = ? AND path = ? AND file = n""",
            (self.principal, os.fsencode(path)),
        )
        return [record_id for (record_id,) in rows]

    def _files(self, condition: str, *values: str) -> list[DerivedFile]:
        rows = self._execute(
            f"""SELECT kind, path, overdue FROM files WHERE principal = ?1 AND {condition}
                ORDER BY path""",
            (self.principal, *values),
        )
        return [
            DerivedFile(kind=kind, path=os.fsdecode(path), overdue=bool(overdue))
            for kind, path, overdue in rows
        ]


def _array(values: Collection[str]) -> str:
    return json.dumps(list(values))
