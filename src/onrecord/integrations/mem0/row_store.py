"""Mem0's rows, each with its link to a record, whether or not the vector store keeps metadata.

Some stores, such as Weaviate, return only Mem0's own fields. A row without its link would outlive
its record, so a link that does not come back is declared in the ledger instead.
"""

from collections.abc import Mapping
from typing import Any

from onrecord.integrations.mem0.rows import LINK, Row, link_of, principal_of
from onrecord.ledger.declarations import declare, declared
from onrecord.ledger.tombstones import Tombstones
from onrecord.model.digests import digest_of
from onrecord.model.records import Content
from onrecord.vault.handles import context_of
from onrecord.vault.vault import Vault

_NAME = "record"
_NO_RECORD = "0" * 64


class RowStore:
    """A `mem0.Memory` whose rows keep their links. The methods take Mem0's arguments."""

    def __init__(self, memory: Any, vault: Vault) -> None:
        self._memory, self._context = memory, context_of(vault)

    def add(self, messages: object, *, metadata: Mapping[str, Any], **options: Any) -> list[Row]:
        """Add messages under the link in `metadata`, and return Mem0's results."""
        added: list[Row] = self._memory.add(messages, metadata=metadata, **options)["results"]
        for row in added:
            self._keep_link(row["id"], metadata[LINK], options)
        return added

    def update(self, row: Row, text: str | None, metadata: Row | None, **options: Any) -> Row:
        """Update a row, and its link if `metadata` has one. Return Mem0's reply."""
        reply: Row = self._memory.update(row["id"], text, metadata=metadata, **options)
        if metadata and LINK in metadata:
            self._keep_link(row["id"], metadata[LINK], row)
        return reply

    def delete(self, row: Row) -> None:
        """Delete a row."""
        self._memory.delete(row["id"])

    def get(self, row_id: str) -> Row | None:
        """Return a row, or None if there is none."""
        row = self._memory.get(row_id)
        return self._linked(row) if row else None

    def get_all(self, **options: Any) -> list[Row]:
        """Return the rows that match the filters."""
        return list(map(self._linked, self._memory.get_all(**options)["results"]))

    def search(self, query: str, **options: Any) -> list[Row]:
        """Return the rows that are nearest to a query."""
        return list(map(self._linked, self._memory.search(query, **options)["results"]))

    def _keep_link(self, row_id: str, record_id: str, scope: Mapping[str, Any]) -> None:
        """Declare a row's link, unless the store gives it back."""
        if link_of(self._memory.get(row_id) or {}) != record_id:
            with self._context.transaction(principal_of(scope)) as transaction:
                declare(transaction, _topic(row_id), _NAME, record_id)

    def _linked(self, row: Row) -> Row:
        """Return a row with the link that the ledger has for it, if it came without one.

        A row that has none there either, but says what was forgotten, links to no record at all,
        and so is withheld as a forgotten record's row is.
        """
        if link_of(row):
            return row
        principal = principal_of(row)
        tombstones = Tombstones(self._context.key, principal)
        with self._context.store.reading(principal) as reader:
            if event := declared(reader, _topic(row["id"])).get(_NAME):
                link = event.change.value
            elif tombstones.bar(reader, Content.bare(row["memory"])):
                link = _NO_RECORD
            else:
                return row
        return row | {"metadata": {**(row.get("metadata") or {}), LINK: link}}


def _topic(row_id: str) -> str:
    """Return a topic for one row alone, so that its declaration is found by an index."""
    return f"mem0:{digest_of(str(row_id))}"
