"""Queries on one principal's ledger. SQL is assembled from constants; values are always bound."""

import os
from collections.abc import Callable, Collection, Iterator

from onrecord.model.canonical import canonical
from onrecord.model.derived_files import DerivedFile
from onrecord.model.events import Event, Role, StoredEvent
from onrecord.model.queries import Listing, Selection
from onrecord.model.records import Standing, StoredRecord
from onrecord.store import ledger_rows
from onrecord.store.codes import Codebook
from onrecord.store.postgres.foreign import PostgresForeign
from onrecord.store.postgres.scope import Scope
from onrecord.store.postgres.searcher import PostgresSearcher
from onrecord.store.postgres.selections import DATED, WANTED, by_date, lookup, selected
from onrecord.store.prefetching import PrefetchingReader

_EVENT = "e.replica, e.position, e.hash, e.event"
_EVENTS = f"SELECT {_EVENT} FROM events e WHERE principal = $1"
# Not parsed as JSON, so that one damaged event fails its own check and not the whole query.
_LINKED_EVENTS = f"""SELECT {_EVENT}, (
        SELECT split_part(split_part(event, '"previous":"', 2), '"', 1) FROM events
        WHERE principal = $1 AND replica = e.replica AND position = e.position + 1)
    FROM naming, {lookup("events", "n = naming.event")} e"""
_NAMING = f"""SELECT DISTINCT event FROM unnest($2::text[]) wanted,
    {lookup("mentions", "record = wanted AND role = ANY ($3::text[])")} m"""
_LAST = "AND position > 0 ORDER BY replica DESC, position DESC LIMIT 1"
_LISTED = lookup("catalog", "record = r.n")


class PostgresReader(PostgresSearcher, PrefetchingReader):
    """The PostgreSQL implementation of `Reader`, which documents its methods."""

    def __init__(self, scope: Scope, codes: Codebook, host: str) -> None:
        super().__init__(scope, codes)
        self._host = host

    @property
    def foreign(self) -> PostgresForeign:
        return PostgresForeign(self._scope, self._codes)

    def prefetch(self, queries: Callable[[], object]) -> None:
        self._scope.prefetch(queries)

    def heads(self) -> list[StoredEvent]:
        # Steps from one replica to the next, where GROUP BY would read every event.
        return self._events(
            f"""WITH RECURSIVE heads AS (({_EVENTS} {_LAST}) UNION ALL SELECT next.*
                    FROM heads, LATERAL ({_EVENTS} AND replica < heads.replica {_LAST}) next)
                SELECT * FROM heads"""
        )

    def seal(self, replica: str) -> str | None:
        sql = "SELECT seal FROM seals WHERE principal = $1 AND replica = $2"
        seal: str | None = self._scope.value(sql, replica)
        return seal

    def event(self, replica: str, position: int) -> StoredEvent | None:
        found = self._events(f"{_EVENTS} AND replica = $2 AND position = $3", replica, position)
        return found[0] if found else None

    def chain(self, replica: str) -> Iterator[StoredEvent]:
        sql = f"{_EVENTS} AND replica = $2 AND position > $3 ORDER BY position LIMIT 1000"
        position = 0
        while events := self._events(sql, replica, position):
            yield from events
            position = events[-1].position

    def events_naming(self, ids: Collection[str], roles: Collection[Role]) -> list[StoredEvent]:
        sql = f"WITH naming AS ({_NAMING}) {_LINKED_EVENTS} ORDER BY e.n"
        return self._events(sql, list(ids), list(roles)) if ids else []

    def records_naming(self, ids: Collection[str], roles: Collection[Role]) -> list[str]:
        sql = f"""SELECT split_part(split_part(e.event, '"record":"', 2), '"', 1)
            FROM ({_NAMING}) naming, {lookup("events", "n = naming.event")} e ORDER BY e.n"""
        found = self._scope.column(sql, list(ids), list(roles)) if ids else ()
        return list(dict.fromkeys(filter(None, found)))

    def latest_naming(
        self, record_id: str, roles: Collection[Role], limit: int, offset: int = 0
    ) -> list[StoredEvent]:
        return self._events(
            f"""WITH naming AS ({_NAMING} ORDER BY event DESC LIMIT $4 OFFSET $5)
                {_LINKED_EVENTS} ORDER BY e.n DESC""",
            *([record_id], list(roles), limit, offset),
        )

    def count_naming(self, record_id: str, roles: Collection[Role]) -> int:
        sql = f"SELECT count(*) FROM ({_NAMING}) naming"
        return int(self._scope.value(sql, [record_id], list(roles)))

    def latest_events(self, limit: int, actor: str | None) -> list[StoredEvent]:
        field = "" if actor is None else f'"actor":{canonical(actor)}'
        sql = f"{_EVENTS} AND n > 0 AND strpos(event, $2) > 0 ORDER BY n DESC LIMIT $3"
        return self._events(sql, field, limit)

    def is_linked(self, event: Event) -> bool:
        mentions = list(event.change.mentions())
        return not mentions or not self._scope.rows(
            """SELECT FROM unnest($4::text[], $5::text[]) wanted (record, role) WHERE NOT EXISTS (
                   SELECT FROM mentions m WHERE principal = $1 AND m.record = wanted.record
                       AND m.role = wanted.role AND event = (SELECT n FROM events
                           WHERE principal = $1 AND replica = $2 AND position = $3) OFFSET 0)""",
            *(event.replica, event.position, *map(list, zip(*mentions, strict=True))),
        )

    def ids_starting(self, prefix: str, limit: int, *, forgotten: bool) -> list[str]:
        return self._scope.column(
            f"""SELECT id FROM records r LEFT JOIN {_LISTED} c ON true
                WHERE r.principal = $1 AND id >= $2 AND id < $3 AND status IS DISTINCT FROM 'staged'
                    AND ($4 OR status IS DISTINCT FROM 'forgotten') LIMIT $5""",
            *(prefix, prefix + "g", forgotten, limit),
        )

    def records(self, ids: Collection[str]) -> dict[str, StoredRecord]:
        sql = f"""SELECT r.id, envelope,
                text, subject, origin, thread, provenance, attachments, salt
            FROM {WANTED} LEFT JOIN {lookup("contents_#", "record = r.n")} t ON true"""
        return (
            {row[0]: ledger_rows.record(*row) for row in self._scope.rows(sql, list(ids))}
            if ids
            else {}
        )

    def record_count(self) -> int:
        return int(self._scope.value("SELECT count(*) FROM records WHERE principal = $1 AND n > 0"))

    def standings(self, ids: Collection[str]) -> dict[str, Standing]:
        sql = f"SELECT r.id, {ledger_rows.STANDING} FROM {WANTED}, {_LISTED} c"
        found = self._scope.rows(sql, list(ids)) if ids else ()
        return {row[0]: standing for row in found if (standing := ledger_rows.standing(row[1:]))}

    def is_listed(self, record_id: str, listing: Listing) -> bool:
        self._scope.seek()
        found = self._scope.rows(
            f"""SELECT {ledger_rows.LISTING}, {ledger_rows.LISTING_FLAGS}, coalesce(codes, '')
                FROM {WANTED} CROSS JOIN {_LISTED} c
                LEFT JOIN {lookup("terms_#", "record = r.n")} t ON true""",
            [record_id],
        )
        codes = " ".join(self._codes.terms(listing.terms))
        listed = (*ledger_rows.of_listing(listing, self._codes), *ledger_rows.flags_of(listing))
        return found == [(*listed, codes)]

    def find(self, selection: Selection, limit: int | None = None, offset: int = 0) -> list[str]:
        conditions, values = selected(selection, self._codes, first=4)
        return self._scope.column(
            f"""SELECT id FROM (
                    SELECT record, at FROM catalog c WHERE {conditions} AND {by_date(selection)}
                    ORDER BY at DESC, record DESC LIMIT $2::bigint OFFSET $3) page,
                {lookup("records", "n = page.record")} r ORDER BY at DESC, record DESC""",
            *(limit, offset, *values),
        )

    def unlisted(self, phrases: Collection[str]) -> set[str]:
        by_code = {self._codes.phrase(phrase): phrase for phrase in phrases}
        listed = "EXISTS (SELECT FROM catalog WHERE principal = $1 AND {} = code OFFSET 0)"
        codes = self._scope.column(
            f"""SELECT code FROM unnest($2::text[]) code
                WHERE NOT {listed.format("wording")} AND NOT {listed.format("subject")}""",
            list(by_code),
        )
        return {by_code[code] for code in codes}

    def tally(self) -> list[tuple[str, str, str, int]]:
        return self._scope.rows(
            """SELECT status, trust, pack, records FROM tally WHERE principal = $1 AND records > 0
               ORDER BY status, trust, pack"""
        )

    def writers(self) -> list[str]:
        return self._scope.column(
            f"""SELECT DISTINCT writer FROM catalog WHERE principal = $1 AND {DATED}
                AND status NOT IN ('forgotten', 'staged') ORDER BY writer"""
        )

    def origins(self, containing: str) -> dict[str, str]:
        found = self._scope.rows(
            f"""SELECT id, origin FROM contents_# t, {lookup("records", "n = t.record")} r,
                    {_LISTED} c
                WHERE t.principal = $1 AND status <> 'staged'
                    AND strpos(lower(origin COLLATE "C"), lower($2 COLLATE "C")) > 0
                ORDER BY t.record DESC""",
            containing,
        )
        return dict(found)

    def has_tombstone(self, code: str) -> bool:
        sql = "SELECT FROM tombstones WHERE principal = $1 AND code = $2"
        return bool(self._scope.rows(sql, code))

    def tombstones(self) -> list[str]:
        return self._scope.column("SELECT code FROM tombstones WHERE principal = $1 ORDER BY code")

    def registered_files(self) -> list[DerivedFile]:
        return self._files("true")

    def files_holding(self, ids: Collection[str]) -> list[DerivedFile]:
        holds = """EXISTS (SELECT FROM file_records
            WHERE principal = $1 AND file = files.n AND record = ANY ($2::text[]) OFFSET 0)"""
        return self._files(holds, list(ids))

    def overdue_files(self) -> list[DerivedFile]:
        return self._files("overdue")

    def records_in_file(self, path: str) -> list[str]:
        return self._scope.column(
            f"""SELECT record FROM files f, {lookup("file_records", "file = f.n")} held
                WHERE f.principal = $1 AND host = $2 AND path = $3 ORDER BY record""",
            *(self._host, os.fsencode(path)),
        )

    def _files(self, condition: str, *values: object) -> list[DerivedFile]:
        found = self._scope.rows(
            f"""SELECT kind, path, overdue, host FROM files WHERE principal = $1 AND {condition}
                ORDER BY path, host""",
            *values,
        )
        return [
            DerivedFile(
                kind=kind,
                path=os.fsdecode(path),
                overdue=overdue,
                elsewhere=None if host == self._host else host,
            )
            for kind, path, overdue, host in found
        ]

    def _events(self, sql: str, *values: object) -> list[StoredEvent]:
        return [ledger_rows.event(*row) for row in self._scope.rows(sql, *values)]
