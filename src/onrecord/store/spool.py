"""Temporary on-disk storage for jobs that are too large for memory."""

import pickle
from collections.abc import Iterator
from typing import Any, Generic, Self, TypeVar

import apsw

from onrecord.model.errors import StoreError

Item = TypeVar("Item")

_PAGE = 500


class Spool(Generic[Item]):
    """An insertion-ordered mapping in a temporary SQLite database.

    The file is private and has no name, so it cannot be left behind. Use it for ids and hashes,
    never for text.
    """

    def __init__(self) -> None:
        self._connection = apsw.Connection("")
        self._run("PRAGMA journal_mode = OFF")
        self._run("CREATE TABLE items (n INTEGER PRIMARY KEY, key TEXT UNIQUE, item BLOB); BEGIN")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def __len__(self) -> int:
        return int(self._run("SELECT count(*) FROM items")[0][0])

    def __contains__(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM items WHERE key = ?", key))

    def __setitem__(self, key: str, item: Item) -> None:
        sql = "INSERT INTO items (key, item) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET item = ?2"
        self._run(sql, key, pickle.dumps(item))

    def __getitem__(self, key: str) -> Item:
        for (data,) in self._run("SELECT item FROM items WHERE key = ?", key):
            item: Item = pickle.loads(data)
            return item
        raise KeyError(key)

    def get(self, key: str) -> Item | None:
        """Return the item for a key, or None."""
        rows = self._run("SELECT item FROM items WHERE key = ?", key)
        return pickle.loads(rows[0][0]) if rows else None

    def pages(self) -> Iterator[dict[str, Item]]:
        """Yield the items a page at a time, including those added during the iteration."""
        last = 0
        sql = "SELECT n, key, item FROM items WHERE n > ? ORDER BY n LIMIT ?"
        while rows := self._run(sql, last, _PAGE):
            last = rows[-1][0]
            yield {key: pickle.loads(data) for _, key, data in rows}

    def items(self) -> Iterator[tuple[str, Item]]:
        """Yield each key and item, in order of insertion."""
        for page in self.pages():
            yield from page.items()

    def _run(self, sql: str, *values: Any) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except (apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
            raise StoreError(
                "disk_full", "The folder for temporary files cannot be written. Free some space."
            ) from error
