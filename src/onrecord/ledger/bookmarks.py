"""Tells a ledger that has grown from one that was replaced or rolled back.

A process that keeps a copy of the catalog reads only the changes since its last tick. Ticks and
serials mean something else after a rollback, even once they have grown past the old ones again.
"""

from typing import Self

from onrecord.model.events import StoredEvent
from onrecord.model.value import Value
from onrecord.store.interface import Reader
from onrecord.store.prefetching import prefetch


class Bookmark(Value):
    """A moment in one principal's history in one store."""

    code: str  # depends on the store's index key, which every vault makes for itself
    change: tuple[int, str, int] | None  # as `Reader.last_change` returns it
    event: StoredEvent | None  # the last to have arrived

    @classmethod
    def of(cls, reader: Reader) -> Self:
        """Return the bookmark of a snapshot."""
        prefetch(reader, lambda: (reader.latest_events(1, None), reader.last_change()))
        event = next(iter(reader.latest_events(1, None)), None)
        return cls(code=_code(reader), change=reader.last_change(), event=event)

    def is_in(self, reader: Reader) -> bool:
        """Return whether a snapshot's history leads through this moment."""
        # Whoever asks this goes on to ask for the tick.
        prefetch(reader, lambda: (self._has_change(reader), self._has_event(reader), reader.tick()))
        return _code(reader) == self.code and self._has_change(reader) and self._has_event(reader)

    def _has_change(self, reader: Reader) -> bool:
        return not self.change or reader.has_change(*self.change)

    def _has_event(self, reader: Reader) -> bool:
        if not (event := self.event):
            return True
        held = reader.event(event.replica, event.position)
        return held is not None and held.hash == event.hash


def _code(reader: Reader) -> str:
    return reader.codes(["bookmark"])[0]
