"""The part of `store/interface.py` for keys, imports and records' names in other formats.

`tests/store/test_foreign_contract.py` holds an implementation to it. None of this can be derived
from the ledger, so `clear_derived` leaves it.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

from onrecord.model.events import StoredEvent
from onrecord.model.foreign import Alias, Link, Retry
from onrecord.model.keys import Key
from onrecord.model.queries import Selection


class ForeignReader(Protocol):
    def keys(self) -> dict[str, Key]:
        """By id, revoked ones too."""

    def arrivals(self, after: int, limit: int) -> list[tuple[int, StoredEvent]]:
        """Events in the order in which this store received them, each with its rising number."""

    def last_arrival(self) -> int: ...

    def open_import(self) -> str | None:
        """The import that has begun, and has been neither committed nor cleared away."""

    def staged(self, limit: int) -> list[str]:
        """The ids of staged records that still have their content."""

    def count_imported(self, selection: Selection) -> tuple[int, int]:
        """How many of these records came in a bundle or share, and how many of those are signed.

        A signature counts unless its key is revoked or its import unfinished.
        """

    def aliases(self, ids: Collection[str]) -> dict[str, Alias]: ...

    def named(self, name: str) -> str | None:
        """The id of the record that has this alias."""

    def alike(self, likeness: str) -> list[str]:
        """The ids of the records with this likeness, oldest first."""

    def links_to(self, ids: Collection[str], types: Collection[str]) -> list[Link]: ...

    def links_from(self, ids: Collection[str]) -> list[Link]: ...

    def retry(self, request_id: str) -> Retry | None: ...


class ForeignWriter(ForeignReader, Protocol):
    """Erasing a record removes its likeness and links. It also removes the alias, and the digests
    of the retries, of that record and of every record whose alias was computed from it.
    """

    def put_key(self, key: Key) -> None:
        """A revoked key can never be changed again."""

    def set_open_import(self, batch: str | None) -> None: ...

    def set_alias(self, record_id: str, alias: Alias, links: Sequence[Link]) -> None:
        """`links` name the records that it was computed from. If any is erased, it is not set."""

    def set_likeness(self, record_id: str, likeness: str) -> None: ...

    def add_retry(self, request_id: str, retry: Retry) -> None: ...
