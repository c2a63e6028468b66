"""The interface to the other processes that may hold a principal's search index."""

from typing import Protocol

from onrecord.search.requests import Finds, Search
from onrecord.store.interface import Reader


class SharedIndex(Protocol):
    """Finds the one process whose index all use."""

    def other_host(self, principal: str) -> str | None:
        """Return that process's address, or None if it is this one."""

    def finder(self, reader: Reader, search: Search) -> Finds:
        """Return a finder that asks that process, or raise `SearchUnavailableError`."""
