"""Stores keys, imports and records' aliases in SQLite. Aliases are indexed as keyed codes."""

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

from onrecord.model.events import StoredEvent
from onrecord.model.foreign import Alias, Link, Retry
from onrecord.model.keys import Key
from onrecord.model.queries import Selection
from onrecord.model.vocabulary import Status
from onrecord.store import ledger_rows
from onrecord.store.codes import Codebook
from onrecord.store.selections import where

_WANTED = (
    """json_each(?2) wanted CROSS JOIN records r ON r.principal = ?1 AND r.id = wanted.value"""
)
# A record and its dependents. The walk stops at one with no alias, so a chain is walked only once.
_AFFECTED = """WITH RECURSIVE bound (record) AS (
    SELECT ?1 UNION SELECT source FROM bound CROSS JOIN links ON target = bound.record
    WHERE bound.record = ?1
        OR (SELECT hash FROM aliases WHERE record = bound.record) IS NOT NULL)"""

_IS_SIGNED = """EXISTS (
    SELECT 1 FROM mentions m CROSS JOIN events e ON e.n = m.event
    WHERE (m.principal, m.record, m.role) = (c.principal, r.id, 'subject')
        AND e.event ->> '$.change.admits' IS NOT NULL
        AND e.event ->> '$.change.signer' IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM keys k WHERE k.principal = c.principal
            AND k.id = e.event ->> '$.change.signer' AND revoked_at IS NOT NULL)
        AND EXISTS (SELECT 1 FROM mentions b
            WHERE (b.principal, b.record) = (c.principal, e.event ->> '$.change.batch')))"""


class SqliteForeign:
    """The SQLite implementation of `ForeignWriter`, which documents its methods."""

    def __init__(self, execute: Callable[..., Any], principal: str, codes: Codebook) -> None:
        self._execute = execute
        self._principal = principal
        self._codes = codes
        self._code = codes.phrase

    def keys(self) -> dict[str, Key]:
        sql = "SELECT id, public_key, own_device, revoked_at FROM keys WHERE principal = ?"
        return {row[0]: ledger_rows.key(row) for row in self._execute(sql, (self._principal,))}

    def arrivals(self, after: int, limit: int) -> list[tuple[int, StoredEvent]]:
        rows = self._execute(
            """SELECT n, replica, position, hash, CAST(event AS BLOB) FROM events
               WHERE +principal = ? AND n > ? ORDER BY n LIMIT ?""",
            (self._principal, after, limit),
        )
        return [
            (n, StoredEvent(replica=r, position=p, hash=h, encoded=data.decode(errors="replace")))
            for n, r, p, h, data in rows
        ]

    def last_arrival(self) -> int:
        sql = "SELECT n FROM events WHERE +principal = ? ORDER BY n DESC LIMIT 1"
        return self._execute(sql, (self._principal,)).get or 0

    def open_import(self) -> str | None:
        sql = "SELECT batch FROM imports WHERE principal = ?"
        batch: str | None = self._execute(sql, (self._principal,)).get
        return batch

    def staged(self, limit: int) -> list[str]:
        return self._ids(
            """SELECT id FROM catalog c CROSS JOIN contents t ON t.record = c.record
               CROSS JOIN records r ON r.n = c.record
               WHERE c.principal = ? AND status = ? LIMIT ?""",
            Status.STAGED,
            limit,
        )

    def count_imported(self, selection: Selection) -> tuple[int, int]:
        conditions, values = where(selection, self._principal, self._codes)
        imported, signed = self._execute(
            f"""SELECT count(*), count(*) FILTER (WHERE {_IS_SIGNED})
                FROM aliases a CROSS JOIN catalog c ON c.record = a.record
                CROSS JOIN records r ON r.n = a.record
                WHERE likeness IS NOT NULL AND session IS NULL AND {conditions}""",
            values,
        ).get
        return imported, signed

    def aliases(self, ids: Collection[str]) -> dict[str, Alias]:
        rows = self._execute(
            f"""SELECT r.id, name, hash, proof FROM {_WANTED}
                CROSS JOIN aliases a ON a.record = r.n WHERE hash IS NOT NULL""",
            (self._principal, json.dumps(list(ids))),
        )
        return {i: Alias(name=name, hash=digest, proof=proof) for i, name, digest, proof in rows}

    def named(self, name: str) -> str | None:
        return next(iter(self._ids_by_code("code", name)), None)

    def alike(self, likeness: str) -> list[str]:
        return self._ids_by_code("likeness", likeness)

    def links_to(self, ids: Collection[str], types: Collection[str]) -> list[Link]:
        rows = self._execute(
            f"""SELECT s.id, l.type, r.id FROM {_WANTED} CROSS JOIN links l ON l.target = r.n
                CROSS JOIN records s ON s.n = l.source
                WHERE l.type IN (SELECT value FROM json_each(?3))""",
            (self._principal, json.dumps(list(ids)), json.dumps(list(types))),
        )
        return [Link(source=source, type=kind, target=target) for source, kind, target in rows]

    def links_from(self, ids: Collection[str]) -> list[Link]:
        rows = self._execute(
            f"""SELECT r.id, l.type, t.id FROM {_WANTED} CROSS JOIN links l ON l.source = r.n
                CROSS JOIN records t ON t.n = l.target""",
            (self._principal, json.dumps(list(ids))),
        )
        return [Link(source=source, type=kind, target=target) for source, kind, target in rows]

    def retry(self, request_id: str) -> Retry | None:
        row = self._execute(
            """SELECT id, digest, state FROM retries t CROSS JOIN records r ON r.n = t.record
               WHERE t.principal = ? AND code = ?""",
            (self._principal, self._code(request_id)),
        ).get
        return Retry(record=row[0], digest=row[1], state=row[2]) if row else None

    def put_key(self, key: Key) -> None:
        self._execute(
            """INSERT INTO keys VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET own_device = ?4, revoked_at = ?5""",
            (self._principal, key.id, key.public_key, key.own_device, key.revoked_at),
        )

    def set_open_import(self, batch: str | None) -> None:
        self._execute("DELETE FROM imports WHERE principal = ?", (self._principal,))
        if batch:
            self._execute("INSERT INTO imports VALUES (?, ?)", (self._principal, batch))

    def set_alias(self, record_id: str, alias: Alias, links: Sequence[Link]) -> None:
        row, *targets = map(self._unerased_serial, [record_id, *(link.target for link in links)])
        if row is None or None in targets:
            return
        self._execute(
            """INSERT INTO aliases (record, principal, code, name, hash, proof)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6)
               ON CONFLICT DO UPDATE SET (code, name, hash, proof) = (?3, ?4, ?5, ?6)""",
            (row, self._principal, self._code(alias.name), alias.name, alias.hash, alias.proof),
        )
        for link, target in zip(links, targets, strict=True):
            sql = "INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)"
            self._execute(sql, (target, link.type, row, self._principal))

    def set_likeness(self, record_id: str, likeness: str) -> None:
        if (row := self._unerased_serial(record_id)) is not None:
            self._execute(
                """INSERT INTO aliases (record, principal, likeness) VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET likeness = ?3""",
                (row, self._principal, self._code(likeness)),
            )

    def add_retry(self, request_id: str, retry: Retry) -> None:
        code, row = self._code(request_id), self._unerased_serial(retry.record)
        sql = "INSERT INTO retries VALUES (?, ?, ?, ?, ?)"
        self._execute(sql, (self._principal, code, row, retry.digest, retry.state))

    def erase(self, row: int | None) -> None:
        """Erase the alias and links of the record with this serial, and hashes derived from it."""
        self._execute(f"{_AFFECTED} UPDATE retries SET digest = NULL WHERE record IN bound", (row,))
        self._execute(
            f"""{_AFFECTED} UPDATE aliases SET (code, name, hash, proof) = (NULL, NULL, NULL, NULL)
                WHERE record IN bound""",
            (row,),
        )
        self._execute("DELETE FROM aliases WHERE record = ?", (row,))
        self._execute("DELETE FROM links WHERE target = ?1 OR source = ?1", (row,))

    def _ids_by_code(self, column: str, value: str) -> list[str]:
        return self._ids(
            f"""SELECT id FROM aliases a CROSS JOIN records r ON r.n = a.record
                WHERE +a.principal = ? AND {column} = ? ORDER BY a.record""",
            self._code(value),
        )

    def _ids(self, sql: str, *values: object) -> list[str]:
        return [record_id for (record_id,) in self._execute(sql, (self._principal, *values))]

    def _unerased_serial(self, record_id: str) -> int | None:
        """Return a record's serial, or None if it is unknown or erased."""
        row: int | None = self._execute(
            """SELECT n FROM records r CROSS JOIN contents t ON t.record = r.n
               WHERE r.principal = ? AND id = ?""",
            (self._principal, record_id),
        ).get
        return row
