"""The changes to this replica's own chain that only recovery from a rollback may make."""

from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import decode_event
from onrecord.model.events import CHAIN_START, Event, StoredEvent


class ChainRepair(Transaction):
    """A `Transaction` that can also take back lost events, and renumber later ones.

    None of these methods updates a standing.
    """

    def adopt(self, event: Event, stored: StoredEvent) -> None:
        """Append an event that this replica signed before it lost it."""
        last = (self._head.position, self._head.hash) if self._head else (0, CHAIN_START)
        assert (event.replica, event.position - 1, event.previous) == (self._replica, *last)
        self.advance_clock(event)
        self._head = self.appended = stored
        self.store.append(event, stored)

    def repeat(self, event: Event) -> None:
        """Append an event's change again, with its original time."""
        now, self.now = self.now, event.at
        self._append(event.change)
        self.now = now

    def rewind(self, length: int) -> None:
        """Cut the chain back to this length. The caller must `repeat` what that removes."""
        stored = self.store.event(self._replica, length + 1)
        if first := stored and decode_event(stored):
            self.store.rewind(self._replica, length, first.clock)
            self._head = self.store.event(self._replica, length)
