"""The queries that find candidates, by their words, place, date or vector."""

import json
from collections.abc import Collection, Sequence
from typing import Any

import apsw

from onrecord.model.queries import Candidate, Selection
from onrecord.store.sqlite.codes import Codebook
from onrecord.store.sqlite.selections import index_for, is_tallied, where

_MATCHES = "terms CROSS JOIN catalog c ON c.record = terms.rowid WHERE terms MATCH ? AND"
_CANDIDATE = "r.id, CAST(t.text AS BLOB), CAST(t.subject AS BLOB), pack, at, c.record, c.thread"
_WITH_TEXT = "CROSS JOIN records r ON r.n = c.record LEFT JOIN contents t ON t.record = c.record"
_STEP = """(SELECT record FROM catalog INDEXED BY catalog_by_thread
    WHERE thread = c.thread AND record {} c.record ORDER BY record {} LIMIT 1 OFFSET {})"""
_STEPS = {
    -2: _STEP.format("<", "DESC", 1),
    -1: _STEP.format("<", "DESC", 0),
    1: _STEP.format(">", "ASC", 0),
    2: _STEP.format(">", "ASC", 1),
}


class SqliteSearcher:
    def __init__(self, connection: apsw.Connection, principal: str, codes: Codebook) -> None:
        self._execute = connection.execute
        self._codes = codes
        self.principal = principal

    def search(self, terms: Sequence[str], selection: Selection, limit: int) -> list[Candidate]:
        if not terms:
            return []
        conditions, values = where(selection, self.principal, self._codes)
        rows = self._execute(
            f"""SELECT -cost, {_CANDIDATE}
                FROM (SELECT c.record, bm25(terms) AS cost FROM {_MATCHES} {conditions}
                      ORDER BY cost, c.record DESC LIMIT ?) best
                CROSS JOIN catalog c ON c.record = best.record {_WITH_TEXT}
                ORDER BY cost, best.record DESC""",
            (self._any_of(terms), *values, limit),
        )
        return [_candidate(row) for row in rows]

    def frequencies(self, terms: Sequence[str], cap: int) -> dict[str, int]:
        sql = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)"
        codes = zip(terms, self._codes.terms(terms), strict=True)
        return {term: self._execute(sql, (code, cap)).get for term, code in codes}

    def count(self, selection: Selection, terms: Sequence[str] | None = None) -> int:
        conditions, values = where(selection, self.principal, self._codes)
        if terms is not None:
            sql = f"SELECT count(*) FROM {_MATCHES} {conditions}"
            return int(self._execute(sql, (self._any_of(terms), *values)).get) if terms else 0
        if is_tallied(selection):
            sql = f"SELECT coalesce(sum(records), 0) FROM tally c WHERE {conditions}"
        else:
            sql = f"SELECT count(*) FROM catalog c {index_for(selection)} WHERE {conditions}"
        return int(self._execute(sql, values).get)

    def candidates(
        self, serials: Collection[int] | None, selection: Selection, limit: int
    ) -> list[Candidate]:
        conditions, values = where(selection, self.principal, self._codes)
        source = "catalog c"
        if serials is not None:
            source = "json_each(?) wanted CROSS JOIN catalog c ON c.record = wanted.value"
            values.insert(0, json.dumps(list(serials)))
        rows = self._execute(
            f"""SELECT 0, {_CANDIDATE} FROM {source} {_WITH_TEXT} WHERE {conditions}
                ORDER BY at DESC LIMIT ?""",
            (*values, limit),
        )
        return [_candidate(row) for row in rows]

    def neighbours(self, serials: Collection[int]) -> list[tuple[int, int, int]]:
        rows = self._execute(
            f"""SELECT c.record, {", ".join(_STEPS.values())}
                FROM json_each(?) wanted CROSS JOIN catalog c ON c.record = wanted.value
                WHERE c.principal = ?""",
            (json.dumps(list(serials)), self.principal),
        )
        return [
            (serial, other, distance)
            for serial, *others in rows
            for distance, other in zip(_STEPS, others, strict=True)
            if other is not None
        ]

    def unembedded(self, model: str, limit: int) -> list[tuple[int, str]]:
        rows = self._execute(
            """SELECT record, CAST(concat_ws(': ', subject, text) AS BLOB) FROM contents
               WHERE principal = ?1 AND record > coalesce(
                   (SELECT max(record) FROM vectors WHERE principal = ?1 AND model = ?2), 0)
               ORDER BY record LIMIT ?3""",
            (self.principal, model, limit),
        )
        return [(serial, text_of(text)) for serial, text in rows]

    def vectors(self, model: str, after: int, limit: int) -> list[tuple[int, bytes]]:
        sql = """SELECT record, vector FROM vectors WHERE principal = ? AND model = ? AND record > ?
                 ORDER BY record LIMIT ?"""
        return list(self._execute(sql, (self.principal, model, after, limit)))

    def _any_of(self, terms: Sequence[str]) -> str:
        """Codes are hex digits, so nothing in a query can be FTS5 syntax."""
        return " OR ".join(self._codes.terms(terms))


def text_of(raw: bytes | None) -> Any:
    return None if raw is None else raw.decode(errors="replace")


def _candidate(row: Sequence[Any]) -> Candidate:
    score, record_id, text, subject, pack, at, serial, thread = row
    return Candidate(
        id=record_id,
        score=score,
        text=text_of(text) or "",
        subject=text_of(subject),
        pack=pack,
        at=at,
        serial=serial,
        thread=thread,
    )
