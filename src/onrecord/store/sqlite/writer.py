"""Changes to one principal's ledger, inside one transaction."""

import os
from collections.abc import Collection, Sequence
from functools import cached_property

import apsw

from onrecord.model.canonical import canonical
from onrecord.model.derived_files import DerivedFile
from onrecord.model.events import Event, StoredEvent
from onrecord.model.queries import Listing
from onrecord.model.records import Standing, StoredRecord
from onrecord.model.vocabulary import Status
from onrecord.store import ledger_rows
from onrecord.store.codes import Codebook
from onrecord.store.ledger_rows import STANDING
from onrecord.store.sqlite.database import NOTE_ERASURE
from onrecord.store.sqlite.inserts import SqliteInserts
from onrecord.store.sqlite.reader import SqliteReader


class SqliteWriter(SqliteReader):
    """The SQLite implementation of `Writer`, which documents its methods."""

    def __init__(self, connection: apsw.Connection, principal: str, codes: Codebook) -> None:
        super().__init__(connection, principal, codes)
        self._inserts = SqliteInserts(connection)
        self._execute = self._inserts.execute
        self._last_added: tuple[str, int] | None = None

    @property
    def has_added(self) -> bool:
        """Whether this transaction has added a record."""
        return self._last_added is not None

    def finish(self) -> None:
        """Insert the buffered rows. Call it before the commit."""
        self._inserts.flush()

    def append(self, event: Event, stored: StoredEvent) -> None:
        place = (self.principal, stored.replica, stored.position)
        row = self._inserts.add_numbered("events", (*place, stored.hash, stored.encoded))
        for record_id, role in dict.fromkeys(event.change.mentions()):
            self._inserts.add("mentions", (self.principal, record_id, role, row))

    def rewind(self, replica: str, length: int, clock: int) -> None:
        guards = self._execute(
            "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND name IN (?, ?)",
            ("events_no_delete", "keys_stay_revoked"),
        ).fetchall()
        for name, _ in guards:
            self._execute(f"DROP TRIGGER {name}")
        tail, values = "principal = ?1 AND replica = ?2 AND position > ?3", (replica, length)
        self._execute(
            f"""DELETE FROM mentions
                WHERE principal = ?1 AND event IN (SELECT n FROM events WHERE {tail})""",
            (self.principal, *values),
        )
        self._execute(f"DELETE FROM events WHERE {tail}", (self.principal, *values))
        self._execute(
            "UPDATE keys SET revoked_at = NULL WHERE principal = ? AND revoked_at >= ?",
            (self.principal, clock),
        )
        for _, sql in guards:
            self._execute(str(sql))

    def set_seal(self, replica: str, seal: str) -> None:
        self._execute(
            "INSERT OR REPLACE INTO seals VALUES (?, ?, ?)", (self.principal, replica, seal)
        )

    def link(self, event: Event) -> None:
        for record_id, role in event.change.mentions():
            self._execute(
                """INSERT OR IGNORE INTO mentions SELECT principal, ?, ?, n FROM events
                   WHERE principal = ? AND replica = ? AND position = ?""",
                (record_id, role, self.principal, event.replica, event.position),
            )

    def add_record(self, record: StoredRecord) -> None:
        row = self._inserts.add_numbered("records", (self.principal, record.id, record.envelope))
        self._last_added = record.id, row
        if content := record.content:
            columns = ledger_rows.of_content(content)
            self._inserts.add("contents", (row, self.principal, *columns, record.salt))

    def list_record(self, record_id: str, listing: Listing, standing: Standing) -> None:
        row, columns = self._serial_of(record_id), ledger_rows.of_listing(listing, self._codes)
        state, flags = ledger_rows.of_standing(standing), ledger_rows.flags_of(listing)
        self._inserts.add("catalog", (row, self.principal, *state, *columns, self._tick, *flags))
        if listing.terms:
            self._inserts.add("terms", (row, " ".join(self._codes.terms(listing.terms))))

    def set_standing(self, record_id: str, standing: Standing) -> None:
        self._execute(
            f"UPDATE catalog SET ({STANDING}, tick) = (?, ?, ?, ?, ?, ?, ?, ?) WHERE record = ?",
            (*ledger_rows.of_standing(standing), self._tick, self._serial_of(record_id)),
        )

    def set_standing_of_all(self, ids: Collection[str], standing: Standing) -> None:
        self._execute(
            f"""UPDATE catalog SET ({STANDING}, tick) = (?, ?, ?, ?, ?, ?, ?, ?) WHERE record IN (
                    SELECT n FROM json_each(?) wanted CROSS JOIN records r
                    WHERE r.principal = ? AND r.id = wanted.value)""",
            (*ledger_rows.of_standing(standing), self._tick, canonical(list(ids)), self.principal),
        )

    def set_terms(self, record_id: str, terms: Sequence[str]) -> None:
        codes = " ".join(self._codes.terms(terms))
        sql = "UPDATE terms SET codes = ? WHERE rowid = ?"
        self._execute(sql, (codes, self._serial_of(record_id)))

    def add_vectors(self, model: str, rows: Sequence[tuple[int, bytes]]) -> None:
        for others in ("model < ?", "model > ?"):
            sql = f"DELETE FROM vectors WHERE principal = ? AND {others}"
            self._execute(sql, (self.principal, model))
        for serial, vector in rows:
            self._execute(
                """INSERT OR REPLACE INTO vectors SELECT NULL, record, principal, ?, ? FROM contents
                   WHERE record = ? AND principal = ?""",
                (model, vector, serial, self.principal),
            )

    def erase(self, record_id: str) -> None:
        row = (self._serial_of(record_id),)
        self._execute("DELETE FROM terms WHERE rowid = ?", row)
        self._execute("DELETE FROM vectors WHERE record = ?", row)
        self._execute("DELETE FROM contents WHERE record = ?", row)
        self.foreign.erase(*row)
        self._execute(
            """UPDATE catalog SET status = ?, wording = NULL, subject = NULL, thread = NULL,
                   lead = NULL, traits = 0, grounded = 0, about_files = 0, tick = ?
               WHERE record = ?""",
            (Status.FORGOTTEN, self._tick, *row),
        )
        self._execute(
            """UPDATE files SET overdue = true WHERE principal = ?1 AND EXISTS (
                   SELECT 1 FROM file_records WHERE (principal, file, record) = (?1, n, ?2))""",
            (self.principal, record_id),
        )
        self._execute(NOTE_ERASURE)

    def register_file(self, file: DerivedFile, records: Collection[str]) -> None:
        self._drop_file(file.path)
        row = self._execute(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?) RETURNING n",
            (self.principal, os.fsencode(file.path), file.kind, file.overdue),
        ).get
        self._execute(
            "INSERT OR IGNORE INTO file_records SELECT ?, ?, value FROM json_each(?)",
            (self.principal, row, canonical(sorted(records))),
        )

    def unregister_file(self, path: str) -> None:
        self._drop_file(path)
        self._execute(NOTE_ERASURE)  # a path is free text, so it must leave the WAL too

    def _drop_file(self, path: str) -> None:
        entry = (self.principal, os.fsencode(path))
        row = "SELECT n FROM files WHERE principal = ?1 AND path = ?2"
        self._execute(f"DELETE FROM file_records WHERE principal = ?1 AND file = ({row})", entry)
        self._execute("DELETE FROM files WHERE principal = ? AND path = ?", entry)

    def add_tombstone(self, code: str) -> None:
        self._execute("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", (self.principal, code))

    def clear_derived(self) -> None:
        rows = "SELECT n FROM records WHERE principal = ?"
        self._execute(f"DELETE FROM terms WHERE rowid IN ({rows})", (self.principal,))
        self._execute(f"DELETE FROM catalog WHERE record IN ({rows})", (self.principal,))
        self._execute("DELETE FROM vectors WHERE principal = ?", (self.principal,))
        self._execute("DELETE FROM tally WHERE principal = ?", (self.principal,))
        self._execute("DELETE FROM mentions WHERE principal = ?", (self.principal,))

    @cached_property
    def _tick(self) -> int:
        """The tick of this transaction's catalog changes. The first use increments the counter."""
        sql = "INSERT INTO ticks VALUES (?, 1) ON CONFLICT DO UPDATE SET tick = tick + 1"
        self._execute(sql, (self.principal,))
        return self.tick()

    def _serial_of(self, record_id: str) -> int | None:
        if self._last_added and self._last_added[0] == record_id:
            return self._last_added[1]
        sql = "SELECT n FROM records WHERE principal = ? AND id = ?"
        row: int | None = self._execute(sql, (self.principal, record_id)).get
        return row
