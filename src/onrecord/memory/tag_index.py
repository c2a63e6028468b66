"""Keeps the tags of recently filtered accounts in memory, in step with the store."""

import threading
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from onrecord.ledger.bookmarks import Bookmark
from onrecord.memory.accounts import Account
from onrecord.memory.filters import Filter
from onrecord.memory.tags import Tags
from onrecord.model.queries import Selection
from onrecord.model.records import SCOPE
from onrecord.model.vocabulary import Status
from onrecord.store.interface import BATCH_RECORDS, Reader, Store
from onrecord.vault.index.model_choice import WITH_TEXT

_MOST_ACCOUNTS = 1_024
_MOST_BYTES = 32 << 20  # of tags as they are stored, with an allowance for each row
_ROW_BYTES = 200


class TaggedRecord(NamedTuple):
    """What a filter needs of a record. It is unverified, and so only a suggestion."""

    at: str
    serial: int
    id: str
    tags: Tags
    size: int


class _Table(NamedTuple):
    """The active records of one account, by serial, as they were at a tick."""

    rows: dict[int, TaggedRecord]
    tick: int = 0
    bookmark: Bookmark | None = None
    size: int = 0


class TagIndex:
    """A thread-safe cache of accounts' tags, which evicts the least recently used."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[str, _Table] = {}
        self._lock = threading.Lock()

    def matching(self, account: Account, wanted: Filter, *, expired: bool) -> list[TaggedRecord]:
        """Return an account's active records that match a filter."""
        with self._lock:
            table = self._kept.get(account.principal)
        with self._store.reading(account.principal) as reader:
            table = _refreshed(reader, table)
        with self._lock:
            self._kept.pop(account.principal, None)
            while len(self._kept) >= _MOST_ACCOUNTS or (
                sum(kept.size for kept in self._kept.values()) > _MOST_BYTES
            ):
                del self._kept[next(iter(self._kept))]
            self._kept[account.principal] = table
        return [
            row
            for row in table.rows.values()
            if (expired or not row.tags.has_expired)
            and wanted.matches(row.tags.searchable(account.user_id, row.at))
        ]

    def drop(self, account: Account) -> None:
        """Drop an account's tags from memory."""
        with self._lock:
            self._kept.pop(account.principal, None)


def tagged(reader: Reader, serials: list[int], among: Selection = WITH_TEXT) -> list[TaggedRecord]:
    """Return the selected records among these serials, with their tags."""
    candidates = reader.candidates(serials, among)
    stored = reader.records([candidate.id for candidate in candidates])
    written = [
        (c, content.attachments.get(SCOPE, "{}"))
        for c in candidates
        if (content := stored[c.id].content)
    ]
    # The messages of one call, or of one run, have the same tags.
    tags = {text: Tags.of({SCOPE: text}) for text in {text for _, text in written}}
    return [
        TaggedRecord(c.at, c.serial, c.id, tags[text], _ROW_BYTES + len(text))
        for c, text in written
    ]


def changed_serials(reader: Reader, after: int) -> Iterator[list[int]]:
    """Yield, in batches, the serials of the records that were listed or changed after a tick."""
    serials = iter([outline.serial for outline in reader.outlines(after)])
    while batch := list(islice(serials, BATCH_RECORDS)):
        yield batch


def _refreshed(reader: Reader, table: _Table | None) -> _Table:
    """Return a table that agrees with the reader. Other threads may be using the given one."""
    if table is None or (table.bookmark and not table.bookmark.is_in(reader)):
        table = _Table({})
    if (tick := reader.tick()) == table.tick:
        return table
    rows = dict(table.rows)
    for batch in changed_serials(reader, table.tick):
        for serial in batch:
            rows.pop(serial, None)
        active = tagged(reader, batch, Selection(statuses=(Status.ACTIVE,)))
        rows |= {row.serial: row for row in active}
    return _Table(rows, tick, Bookmark.of(reader), sum(row.size for row in rows.values()))
