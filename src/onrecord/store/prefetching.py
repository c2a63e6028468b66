"""An optional extension of `Reader`, for databases that are a round trip away."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from onrecord.store.interface import Reader


class PrefetchingReader(ABC):
    """A reader that can send several queries at once."""

    @abstractmethod
    def prefetch(self, queries: Callable[[], object]) -> None:
        """Do as the function `prefetch` says."""


def prefetch(reader: Reader, queries: Callable[[], object]) -> None:
    """Fetch in one round trip what the reader is about to be asked. No answer changes by it.

    Args:
        queries: Makes those calls, none of which may write. They find nothing this time, so they
            must not depend on each other. It is not called if the database is in this process.
    """
    if isinstance(reader, PrefetchingReader):
        reader.prefetch(queries)
