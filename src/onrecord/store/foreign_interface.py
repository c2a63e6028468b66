"""The store protocols for keys, imports and records' aliases in other formats.

`tests/store/test_foreign_contract.py` tests an implementation against them. None of this data can
be derived from the ledger, so `clear_derived` leaves it.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

from onrecord.model.events import StoredEvent
from onrecord.model.foreign import Alias, Link, Retry
from onrecord.model.keys import Key
from onrecord.model.queries import Selection


class ForeignReader(Protocol):
    """Reads one principal's keys, import state, aliases and completed requests."""

    def keys(self) -> dict[str, Key]:
        """Return the enrolled keys by id, including revoked ones."""

    def arrivals(self, after: int, limit: int) -> list[tuple[int, StoredEvent]]:
        """Return (arrival number, event) pairs after `after`, in order of arrival here."""

    def last_arrival(self) -> int:
        """Return the arrival number of the latest event, or 0 if there is none."""

    def open_import(self) -> str | None:
        """Return the batch id of an import that is neither committed nor cleared, if any."""

    def staged(self, limit: int) -> list[str]:
        """Return the ids of staged records that still have their content."""

    def count_imported(self, selection: Selection) -> tuple[int, int]:
        """Count the selected records from a bundle or share, and how many of those are signed.

        A signature counts unless its key is revoked or its import unfinished.
        """

    def aliases(self, ids: Collection[str]) -> dict[str, Alias]:
        """Return the aliases of these records, by record id."""

    def named(self, name: str) -> str | None:
        """Return the id of the record that has this alias, or None."""

    def alike(self, likeness: str) -> list[str]:
        """Return the ids of the records stored with this likeness key, oldest first."""

    def links_to(self, ids: Collection[str], types: Collection[str]) -> list[Link]:
        """Return the links of these types whose target is one of these records."""

    def links_from(self, ids: Collection[str]) -> list[Link]:
        """Return the links whose source is one of these records."""

    def retry(self, request_id: str) -> Retry | None:
        """Return what was stored when this request was carried out, or None if it was not."""


class ForeignWriter(ForeignReader, Protocol):
    """Changes one principal's keys, import state, aliases and completed requests.

    Erasing a record removes its likeness key and links. It also removes the alias and the retry
    digests of that record, and of every record whose alias was computed from it.
    """

    def put_key(self, key: Key) -> None:
        """Add or update a key. A revoked key can never be changed again."""

    def set_open_import(self, batch: str | None) -> None:
        """Record the batch id of the import in progress, or clear it with None."""

    def set_alias(self, record_id: str, alias: Alias, links: Sequence[Link]) -> None:
        """Store a record's alias, with links to the records that it was computed from.

        Nothing is stored if any of those records has been erased.
        """

    def set_likeness(self, record_id: str, likeness: str) -> None:
        """Store the key by which `alike` finds a record, unless the record is erased."""

    def add_retry(self, request_id: str, retry: Retry) -> None:
        """Record that a request has been carried out, so that a retry does not repeat it."""
