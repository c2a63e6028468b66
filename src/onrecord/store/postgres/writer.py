"""Changes to one principal's ledger, inside one transaction."""

import os
from collections.abc import Collection, Sequence
from functools import cached_property

from onrecord.model.derived_files import DerivedFile
from onrecord.model.events import Event, StoredEvent
from onrecord.model.queries import Listing
from onrecord.model.records import Standing, StoredRecord
from onrecord.store import ledger_rows
from onrecord.store.codes import Codebook
from onrecord.store.postgres.eraser import note_erasure
from onrecord.store.postgres.inserts import PostgresInserts
from onrecord.store.postgres.pipeline import Row
from onrecord.store.postgres.reader import PostgresReader
from onrecord.store.postgres.scope import Scope
from onrecord.store.postgres.searcher import halfvec, number_array
from onrecord.store.postgres.selections import WANTED, lookup

_STATE = """SELECT coalesce((SELECT tick FROM ticks WHERE principal = $1), 0),
    (SELECT coalesce(json_object_agg(replica, seal), '{}') FROM seals WHERE principal = $1)"""


class PostgresWriter(PostgresReader):
    """The PostgreSQL implementation of `Writer`, which documents its methods."""

    def __init__(self, scope: Scope, codes: Codebook, host: str) -> None:
        self._inserts = PostgresInserts(scope.connection, scope.principal)
        super().__init__(self._inserts, codes, host)
        self._last_added: tuple[str, int] | None = None
        self.erased_from: set[str] = set()
        # Only the holder of the lock changes these, so they can come with the first round trip.
        self._found: list[Row] = []
        self._scope.defer(_STATE, then=self._found.extend)

    def finish(self) -> None:
        """Insert the buffered rows and note any erasures. Call it before the commit."""
        self._inserts.flush()
        note_erasure(self._scope, self.erased_from)

    def append(self, event: Event, stored: StoredEvent) -> None:
        n = self._inserts.number()
        self._inserts.add("events", n, stored.replica, stored.position, stored.hash, stored.encoded)
        for record_id, role in dict.fromkeys(event.change.mentions()):
            self._inserts.add("mentions", record_id, role, n)

    def rewind(self, replica: str, length: int, clock: int) -> None:
        self._switch_guards("DISABLE")
        self._scope.rows(
            """WITH gone AS (DELETE FROM events
                   WHERE principal = $1 AND replica = $2 AND position > $3 RETURNING n)
               DELETE FROM mentions WHERE principal = $1 AND event IN (SELECT n FROM gone)""",
            *(replica, length),
        )
        sql = "UPDATE keys SET revoked_at = NULL WHERE principal = $1 AND revoked_at >= $2"
        self._scope.rows(sql, clock)
        self._switch_guards("ENABLE")

    def seal(self, replica: str) -> str | None:
        return self._state[1].get(replica)

    def set_seal(self, replica: str, seal: str) -> None:
        self._state[1][replica] = seal
        self._scope.defer(
            """INSERT INTO seals VALUES ($1, $2, $3)
               ON CONFLICT (principal, replica) DO UPDATE SET seal = excluded.seal""",
            *(replica, seal),
        )

    def link(self, event: Event) -> None:
        for record_id, role in event.change.mentions():
            self._scope.rows(
                """INSERT INTO mentions SELECT principal, $2, $3, n FROM events
                   WHERE principal = $1 AND replica = $4 AND position = $5
                   ON CONFLICT DO NOTHING""",
                *(record_id, role, event.replica, event.position),
            )

    def add_record(self, record: StoredRecord) -> None:
        n = self._inserts.number()
        self._inserts.add("records", n, record.id, record.envelope)
        self._last_added = record.id, n
        if record.content:
            self._inserts.add("contents_#", n, *ledger_rows.of_content(record.content), record.salt)

    def list_record(self, record_id: str, listing: Listing, standing: Standing) -> None:
        n, listed = self._serial_of(record_id), ledger_rows.of_listing(listing, self._codes)
        state, flags = ledger_rows.of_standing(standing), ledger_rows.flags_of(listing)
        self._inserts.add("catalog", n, *state, *listed, self._tick, *flags)
        if listing.terms:
            self._inserts.add("terms_#", n, " ".join(self._codes.terms(listing.terms)))

    def set_standing(self, record_id: str, standing: Standing) -> None:
        self.set_standing_of_all([record_id], standing)

    def set_standing_of_all(self, ids: Collection[str], standing: Standing) -> None:
        self._scope.rows(
            f"""UPDATE catalog SET ({ledger_rows.STANDING}, tick)
                    = ($3, $4, $5, $6, $7, $8, $9, $10)
                WHERE principal = $1 AND record = ANY (ARRAY(SELECT n FROM {WANTED}))""",
            *(list(ids), *ledger_rows.of_standing(standing), self._tick),
        )

    def set_terms(self, record_id: str, terms: Sequence[str]) -> None:
        n = self._serial_of(record_id)
        self._scope.seek()
        if self._scope.rows(
            "DELETE FROM terms_# WHERE principal = $1 AND record = $2 RETURNING 1", n
        ):
            self._inserts.add("terms_#", n, " ".join(self._codes.terms(terms)))

    def add_vectors(self, model: str, rows: Sequence[tuple[int, bytes]]) -> None:
        serials = number_array(serial for serial, _ in rows)
        self._scope.rows(
            """DELETE FROM vectors_# WHERE principal = $1
                   AND (model < $2 OR model > $2 OR record = ANY ($3::bigint[]))""",
            *(model, serials),
        )
        self._scope.rows(
            f"""INSERT INTO vectors_# (record, principal, model, vector)
                SELECT record, principal, $2, vector::halfvec
                FROM unnest($3::bigint[], $4::text[]) new (serial, vector),
                    {lookup("contents_#", "record = serial")} t""",
            *(model, serials, [halfvec(vector) for _, vector in rows]),
        )

    def erase(self, record_id: str) -> None:
        if (n := self._serial_of(record_id)) is None:
            return
        self._scope.seek()
        self._scope.rows(
            """WITH terms AS (DELETE FROM terms_# WHERE principal = $1 AND record = $2),
                   vectors AS (DELETE FROM vectors_# WHERE principal = $1 AND record = $2),
                   contents AS (DELETE FROM contents_# WHERE principal = $1 AND record = $2),
                   overdue AS (UPDATE files SET overdue = true WHERE principal = $1 AND EXISTS (
                       SELECT FROM file_records
                       WHERE principal = $1 AND file = n AND record = $3 OFFSET 0))
               UPDATE catalog SET status = 'forgotten', wording = NULL, subject = NULL,
                   thread = NULL, lead = NULL, traits = 0, grounded = false, about_files = false,
                   tick = $4
               WHERE principal = $1 AND record = $2""",
            *(n, record_id, self._tick),
        )
        self.erased_from |= {"contents_#", "terms_#", "vectors_#", *self.foreign.erase(n)}

    def register_file(self, file: DerivedFile, records: Collection[str]) -> None:
        self._drop_file(file.path)
        self._scope.rows(
            """WITH file AS (INSERT INTO files VALUES (DEFAULT, $1, $2, $3, $4, $5) RETURNING n)
               INSERT INTO file_records SELECT $1, n, unnest($6::text[]) FROM file""",
            *(os.fsencode(file.path), file.kind, file.overdue, self._host, list(set(records))),
        )

    def unregister_file(self, path: str) -> None:
        self._drop_file(path)
        self.erased_from.add("files")  # a path is free text, so the table must be rewritten

    def add_tombstone(self, code: str) -> None:
        self._scope.rows("INSERT INTO tombstones VALUES ($1, $2) ON CONFLICT DO NOTHING", code)

    def clear_derived(self) -> None:
        self._scope.seek()
        for table in ("terms_#", "catalog", "vectors_#", "tally", "mentions"):
            self._scope.rows(f"DELETE FROM {table} WHERE principal = $1")

    def _switch_guards(self, how: str) -> None:
        """Enable or disable two triggers, as the URL's own user, who owns the tables."""
        connection = self._scope.connection
        role = connection.script("SELECT current_setting('role')")
        connection.script(
            f"""SET LOCAL ROLE NONE; ALTER TABLE events {how} TRIGGER guard;
                ALTER TABLE keys {how} TRIGGER stay_revoked"""
        )
        connection.rows("SELECT set_config('role', $1, true)", role)

    def _drop_file(self, path: str) -> None:
        self._scope.rows(
            """WITH gone AS (
                   DELETE FROM files WHERE principal = $1 AND host = $2 AND path = $3 RETURNING n)
               DELETE FROM file_records
               WHERE principal = $1 AND file = ANY (ARRAY(SELECT n FROM gone))""",
            *(self._host, os.fsencode(path)),
        )

    @cached_property
    def _tick(self) -> int:
        """The tick of this transaction's catalog changes. The first use increments the counter."""
        # It reads no other table, so the buffered rows need not be flushed.
        self._scope.connection.defer(
            """INSERT INTO ticks VALUES ($1, 1)
               ON CONFLICT (principal) DO UPDATE SET tick = ticks.tick + 1""",
            self.principal,
        )
        return self._state[0] + 1

    @cached_property
    def _state(self) -> tuple[int, dict[str, str]]:
        """The tick before this transaction, and the seals by replica."""
        if not self._found:
            self._scope.connection.flush()
        [(tick, seals)] = self._found
        return tick, seals

    def _serial_of(self, record_id: str) -> int | None:
        if self._last_added and self._last_added[0] == record_id:
            return self._last_added[1]
        sql = "SELECT n FROM records WHERE principal = $1 AND id = $2"
        n: int | None = self._scope.value(sql, record_id)
        return n
