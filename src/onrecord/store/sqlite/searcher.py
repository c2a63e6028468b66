"""The SQLite queries that find search candidates and the data to rank them by."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import apsw

from onrecord.model.queries import Candidate, Outline, Selection
from onrecord.store import ledger_rows
from onrecord.store.codes import Codebook
from onrecord.store.ledger_rows import text_of
from onrecord.store.selections import is_tallied, where
from onrecord.store.sqlite.blocks import OUTLINE, SqliteBlocks
from onrecord.store.sqlite.file_lookup import about_files
from onrecord.store.sqlite.index_choice import index_for

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

_FEW_TO_SORT = 10_000
_MATCHES = "terms CROSS JOIN catalog c ON c.record = terms.rowid WHERE terms MATCH ? AND"
_CANDIDATE = (
    "r.id, CAST(t.text AS BLOB), CAST(t.subject AS BLOB), pack, at, c.record, status, trust"
)
_WITH_TEXT = "CROSS JOIN records r ON r.n = c.record LEFT JOIN contents t ON t.record = c.record"


class SqliteSearcher:
    """The search methods of `SqliteReader`. `Reader` documents them."""

    def __init__(self, connection: apsw.Connection, principal: str, codes: Codebook) -> None:
        self._execute: Callable[..., apsw.Cursor] = connection.execute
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
        return [ledger_rows.candidate(row) for row in rows]

    def about_files(
        self, terms: Sequence[str], attached: Sequence[str], selection: Selection, limit: int
    ) -> list[str]:
        selected = where(selection, self.principal, self._codes)
        return about_files(self._execute, self.codes(terms), attached, selected, limit)

    def frequencies(self, terms: Sequence[str], cap: int) -> dict[str, int]:
        sql = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)"
        codes = zip(terms, self._codes.terms(terms), strict=True)
        return {term: self._execute(sql, (code, cap)).get for term, code in codes}

    def count(self, selection: Selection) -> int:
        conditions, values = where(selection, self.principal, self._codes)
        if is_tallied(selection):
            sql = f"SELECT coalesce(sum(records), 0) FROM tally c WHERE {conditions}"
        else:
            sql = f"SELECT count(*) FROM catalog c {index_for(selection)} WHERE {conditions}"
        return int(self._execute(sql, values).get)

    def candidates(self, serials: Collection[int], selection: Selection) -> list[Candidate]:
        conditions, values = where(selection, self.principal, self._codes)
        rows = self._execute(
            f"""SELECT 0, {_CANDIDATE} FROM json_each(?) wanted
                CROSS JOIN catalog c ON c.record = wanted.value {_WITH_TEXT} WHERE {conditions}""",
            (json.dumps(list(serials)), *values),
        )
        return [ledger_rows.candidate(row) for row in rows]

    def tick(self) -> int:
        sql = "SELECT tick FROM ticks WHERE principal = ?"
        return int(self._execute(sql, (self.principal,)).get or 0)

    def last_change(self) -> tuple[int, str, int] | None:
        change: tuple[int, str, int] | None = self._execute(
            """SELECT record, id, tick FROM catalog c INDEXED BY catalog_by_tick
                CROSS JOIN records r ON r.n = record WHERE c.principal = ?
                ORDER BY tick DESC LIMIT 1""",
            (self.principal,),
        ).get
        return change

    def has_change(self, serial: int, record_id: str, tick: int) -> bool:
        sql = """SELECT 1 FROM catalog c CROSS JOIN records r ON r.n = record
            WHERE record = ? AND id = ? AND tick >= ? AND +c.principal = ?"""
        return bool(self._execute(sql, (serial, record_id, tick, self.principal)).get)

    def outlines(self, after: int) -> Iterable[Outline]:
        rows = self._execute(
            f"""SELECT {OUTLINE}
                FROM catalog c INDEXED BY catalog_by_tick WHERE principal = ? AND tick > ?""",
            (self.principal, after),
        )
        return map(Outline._make, rows)

    def codes(self, terms: Sequence[str]) -> list[str]:
        return self._codes.terms(terms)

    def postings(self, *terms: str) -> "NDArray[int64]":
        # Hooks never ask for postings, and have no time to import numpy.
        import numpy as np

        # Fetching the serials as one string takes a third of the time of fetching rows.
        sql = "SELECT coalesce(group_concat(rowid), '') FROM terms WHERE terms MATCH ?"
        return np.fromstring(self._execute(sql, (self._any_of(terms),)).get, np.int64, sep=",")

    def serials(self, first: int, limit: int) -> list[int]:
        # Walking the table would read every other principal's rows to find these few.
        is_small = self.count(Selection()) <= _FEW_TO_SORT
        sql = f"""SELECT record FROM catalog {"INDEXED BY catalog_by_tick" * is_small}
            WHERE record >= ? AND {"" if is_small else "+"}principal = ? ORDER BY 1 LIMIT ?"""
        return [serial for (serial,) in self._execute(sql, (first, self.principal, limit))]

    @property
    def blocks(self) -> SqliteBlocks:
        return SqliteBlocks(self._execute, self.principal)

    def texts(self, serials: Collection[int]) -> list[tuple[int, str]]:
        rows = self._execute(
            """SELECT record, CAST(concat_ws(': ', subject, text) AS BLOB) FROM json_each(?) wanted
               CROSS JOIN contents ON record = wanted.value WHERE principal = ?""",
            (json.dumps(list(serials)), self.principal),
        )
        return [(serial, text_of(text)) for serial, text in rows]

    def vectors(self, model: str, after: int, limit: int) -> list[tuple[int, int, bytes]]:
        sql = """SELECT n, record, vector FROM vectors WHERE principal = ? AND model = ? AND n > ?
                 ORDER BY n LIMIT ?"""
        return list(self._execute(sql, (self.principal, model, after, limit)))

    def vectors_of(self, model: str, serials: Collection[int]) -> list[tuple[int, bytes]]:
        sql = """SELECT record, vector FROM json_each(?) wanted CROSS JOIN vectors
                 ON record = wanted.value WHERE +principal = ? AND +model = ?"""
        return list(self._execute(sql, (json.dumps(list(serials)), self.principal, model)))

    def single_vectors(self, model: str, dimensions: int) -> list[int]:
        sql = "SELECT record FROM vectors WHERE principal = ? AND model = ? AND length(vector) = ?"
        return [serial for (serial,) in self._execute(sql, (self.principal, model, dimensions))]

    def vector_count(self, model: str) -> int:
        sql = "SELECT count(*) FROM vectors WHERE principal = ? AND model = ?"
        return int(self._execute(sql, (self.principal, model)).get)

    def _any_of(self, terms: Sequence[str]) -> str:
        """Return an FTS5 query for any of the terms. Codes are hex, so none can be syntax."""
        return " OR ".join(self._codes.terms(terms))
