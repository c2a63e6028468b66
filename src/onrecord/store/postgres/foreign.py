"""Stores keys, imports and records' aliases in PostgreSQL. Aliases are indexed as keyed codes."""

from collections.abc import Collection, Sequence

from onrecord.model.events import StoredEvent
from onrecord.model.foreign import Alias, Link, Retry
from onrecord.model.keys import Key
from onrecord.model.queries import Selection
from onrecord.store import ledger_rows
from onrecord.store.codes import Codebook
from onrecord.store.postgres.scope import Scope
from onrecord.store.postgres.selections import DATED, WANTED, lookup, selected

# A record and its dependents. The walk stops at one with no alias, so a chain is walked only once.
_AFFECTED = f"""WITH RECURSIVE bound (n) AS (
        SELECT $2::bigint UNION SELECT source FROM bound, {lookup("links", "target = bound.n")} l
        WHERE bound.n = $2
            OR (SELECT hash FROM aliases WHERE principal = $1 AND record = bound.n) IS NOT NULL)
    SELECT n FROM bound"""
_FIELD = """split_part(split_part(e.event, '"{}":"', 2), '"', 1)"""
_IS_SIGNED = f"""EXISTS (
    SELECT FROM {lookup("mentions", "record = r.id AND role = 'subject'")} m,
        {lookup("events", "n = m.event")} e,
        {lookup("mentions", f"record = {_FIELD.format('batch')}")} b
    WHERE {_FIELD.format("admits")} <> '' AND {_FIELD.format("signer")} <> ''
        AND NOT EXISTS (SELECT FROM keys WHERE principal = $1
            AND id = {_FIELD.format("signer")} AND revoked_at IS NOT NULL))"""
_UNERASED = f"""SELECT n FROM {WANTED}, {lookup("contents_#", "record = r.n")} t"""


class PostgresForeign:
    """The PostgreSQL implementation of `ForeignWriter`, which documents its methods."""

    def __init__(self, scope: Scope, codes: Codebook) -> None:
        self._scope = scope
        self._codes = codes
        self._code = codes.phrase

    def keys(self) -> dict[str, Key]:
        sql = "SELECT id, public_key, own_device, revoked_at FROM keys WHERE principal = $1"
        return {row[0]: ledger_rows.key(row) for row in self._scope.rows(f"{sql} ORDER BY id")}

    def arrivals(self, after: int, limit: int) -> list[tuple[int, StoredEvent]]:
        found = self._scope.rows(
            """SELECT n, replica, position, hash, event FROM events
               WHERE principal = $1 AND n > $2 ORDER BY n LIMIT $3""",
            *(after, limit),
        )
        return [(n, ledger_rows.event(*row)) for n, *row in found]

    def last_arrival(self) -> int:
        sql = "SELECT n FROM events WHERE principal = $1 AND n > 0 ORDER BY n DESC LIMIT 1"
        return self._scope.value(sql) or 0

    def open_import(self) -> str | None:
        batch: str | None = self._scope.value("SELECT batch FROM imports WHERE principal = $1")
        return batch

    def staged(self, limit: int) -> list[str]:
        return self._scope.column(
            f"""SELECT id FROM catalog c, {lookup("contents_#", "record = c.record")} t,
                    {lookup("records", "n = c.record")} r
                WHERE c.principal = $1 AND status = 'staged' AND {DATED} LIMIT $2""",
            limit,
        )

    def count_imported(self, selection: Selection) -> tuple[int, int]:
        conditions, values = selected(selection, self._codes)
        [(imported, signed)] = self._scope.rows(
            f"""SELECT count(*), count(*) FILTER (WHERE {_IS_SIGNED})
                FROM aliases a, {lookup("catalog", "record = a.record")} c,
                    {lookup("records", "n = a.record")} r
                WHERE a.principal = $1 AND likeness IS NOT NULL AND session IS NULL
                    AND {conditions}""",
            *values,
        )
        return imported, signed

    def aliases(self, ids: Collection[str]) -> dict[str, Alias]:
        named = lookup("aliases", "record = r.n AND hash IS NOT NULL")
        sql = f"SELECT r.id, name, hash, proof FROM {WANTED}, {named} a"
        found = self._scope.rows(sql, list(ids))
        return {i: Alias(name=name, hash=digest, proof=proof) for i, name, digest, proof in found}

    def named(self, name: str) -> str | None:
        return next(iter(self._ids_by_code("code", name)), None)

    def alike(self, likeness: str) -> list[str]:
        return self._ids_by_code("likeness", likeness)

    def links_to(self, ids: Collection[str], types: Collection[str]) -> list[Link]:
        return self._links(
            f"""SELECT s.id, type, r.id FROM {WANTED},
                    {lookup("links", "target = r.n AND type = ANY ($3::text[])")} l,
                    {lookup("records", "n = l.source")} s""",
            *(list(ids), list(types)),
        )

    def links_from(self, ids: Collection[str]) -> list[Link]:
        return self._links(
            f"""SELECT r.id, type, t.id FROM {WANTED}, {lookup("links", "source = r.n")} l,
                    {lookup("records", "n = l.target")} t""",
            list(ids),
        )

    def retry(self, request_id: str) -> Retry | None:
        found = self._scope.rows(
            f"""SELECT id, digest, state FROM retries t, {lookup("records", "n = t.record")} r
                WHERE t.principal = $1 AND code = $2""",
            self._code(request_id),
        )
        return next((Retry(record=i, digest=digest, state=s) for i, digest, s in found), None)

    def put_key(self, key: Key) -> None:
        self._scope.rows(
            """INSERT INTO keys VALUES ($1, $2, $3, $4, $5) ON CONFLICT (principal, id)
               DO UPDATE SET own_device = $4, revoked_at = $5""",
            *(key.id, key.public_key, key.own_device, key.revoked_at),
        )

    def set_open_import(self, batch: str | None) -> None:
        self._scope.rows("DELETE FROM imports WHERE principal = $1")
        if batch:
            self._scope.rows("INSERT INTO imports VALUES ($1, $2)", batch)

    def set_alias(self, record_id: str, alias: Alias, links: Sequence[Link]) -> None:
        n, *targets = map(self._unerased_serial, [record_id, *(link.target for link in links)])
        if n is None or None in targets:
            return
        self._scope.rows(
            """INSERT INTO aliases (principal, record, code, name, hash, proof)
               VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (record, principal)
               DO UPDATE SET (code, name, hash, proof) = ($3, $4, $5, $6)""",
            *(n, self._code(alias.name), alias.name, alias.hash, alias.proof),
        )
        for link, target in zip(links, targets, strict=True):
            sql = "INSERT INTO links VALUES ($2, $3, $4, $1) ON CONFLICT DO NOTHING"
            self._scope.rows(sql, target, link.type, n)

    def set_likeness(self, record_id: str, likeness: str) -> None:
        self._scope.rows(
            f"""INSERT INTO aliases (record, principal, likeness) SELECT n, $1, $3
                FROM ({_UNERASED}) kept
                ON CONFLICT (record, principal) DO UPDATE SET likeness = $3""",
            *([record_id], self._code(likeness)),
        )

    def add_retry(self, request_id: str, retry: Retry) -> None:
        self._scope.rows(
            "INSERT INTO retries VALUES ($1, $2, $3, $4, $5)",
            *(
                self._code(request_id),
                self._unerased_serial(retry.record),
                retry.digest,
                retry.state,
            ),
        )

    def erase(self, n: int) -> list[str]:
        """Erase the alias and links of the record with serial `n`, and hashes derived from it.

        Returns:
            The tables from which a hash was removed.
        """
        bound = "principal = $1 AND record = ANY ($2::bigint[])"
        records = self._scope.column(_AFFECTED, n)
        changed = {
            "retries": f"UPDATE retries SET digest = NULL WHERE {bound}",
            "aliases": f"""UPDATE aliases SET (code, name, hash, proof) = (NULL, NULL, NULL, NULL)
                WHERE {bound}""",
        }
        tables = [
            t for t, sql in changed.items() if self._scope.rows(f"{sql} RETURNING 1", records)
        ]
        self._scope.rows(
            """WITH own AS (DELETE FROM aliases WHERE principal = $1 AND record = $2)
               DELETE FROM links WHERE principal = $1 AND (target = $2 OR source = $2)""",
            n,
        )
        return tables

    def _ids_by_code(self, column: str, value: str) -> list[str]:
        return self._scope.column(
            f"""SELECT id FROM {lookup("aliases", f"{column} = $2")} a,
                    {lookup("records", "n = a.record")} r ORDER BY a.record""",
            self._code(value),
        )

    def _links(self, sql: str, *values: object) -> list[Link]:
        found = self._scope.rows(sql, *values)
        return [Link(source=source, type=kind, target=target) for source, kind, target in found]

    def _unerased_serial(self, record_id: str) -> int | None:
        """Return a record's serial, or None if it is unknown or erased."""
        n: int | None = self._scope.value(_UNERASED, [record_id])
        return n
