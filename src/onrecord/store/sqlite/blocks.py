"""Stores packed blocks of ranking data, so that a new process need not read every row.

A block covers a range of serials. Triggers delete it in the transaction that changes or erases any
record in that range, so a stored block is always current.
"""

from collections.abc import Callable, Iterable, Iterator

import apsw

from onrecord.model.queries import Outline

BLOCK_SERIALS = 2048  # the schema's triggers divide by the same number
OUTLINE = """record, status || ' ' || trust || ' ' || pack, coalesce(unixepoch(at), 0),
    unixepoch(replaced_at), thread, lead, traits"""

_IN_BLOCK = f"record BETWEEN ?2 * {BLOCK_SERIALS} AND (?2 + 1) * {BLOCK_SERIALS} - 1"


class SqliteBlocks:
    """The SQLite implementation of `Blocks`, which documents its methods."""

    def __init__(self, execute: Callable[..., apsw.Cursor], principal: str) -> None:
        self._execute, self._principal = execute, principal

    def full(self) -> int:
        return int(self._execute("SELECT max(n) FROM records").get or 0) // BLOCK_SERIALS

    def numbers(self, kind: str) -> set[int]:
        sql = "SELECT number FROM blocks WHERE principal = ? AND kind = ?"
        return {number for (number,) in self._execute(sql, (self._principal, kind))}

    def get(self, kind: str, number: int) -> bytes | None:
        sql = "SELECT data FROM blocks WHERE principal = ? AND number = ? AND kind = ?"
        data: bytes | None = self._execute(sql, (self._principal, number, kind)).get
        return data

    def put(self, kind: str, number: int, data: bytes) -> None:
        sql = "INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)"
        self._execute(sql, (self._principal, number, kind, data))

    def outlines(self, number: int) -> Iterable[Outline]:
        sql = f"SELECT {OUTLINE} FROM catalog WHERE +principal = ?1 AND {_IN_BLOCK} ORDER BY record"
        return map(Outline._make, self._execute(sql, (self._principal, number)))

    def vectors(self, model: str, number: int) -> Iterator[tuple[int, bytes]]:
        return self._execute(
            f"""SELECT record, vector FROM vectors
                WHERE +principal = ?1 AND +model = ?3 AND {_IN_BLOCK} ORDER BY record""",
            (self._principal, number, model),
        )
