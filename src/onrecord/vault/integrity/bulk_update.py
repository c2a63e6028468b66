"""Changes the standing of any number of records in one short transaction.

A commit of an import or a revocation can touch a hundred thousand records. Their new standings
are folded beforehand, from a snapshot and without the write lock, so that under the lock they
need only be copied in.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from onrecord.ledger.effective_events import PendingChange
from onrecord.ledger.transaction import Transaction, affected_by
from onrecord.ledger.verified_records import decode_event, history
from onrecord.model.errors import StoreError
from onrecord.model.events import Action, Event
from onrecord.model.records import Standing
from onrecord.policy.fold import fold
from onrecord.store.interface import BATCH_RECORDS, Reader
from onrecord.store.spool import Spool
from onrecord.vault.context import Context

Item = TypeVar("Item")

_Updates = dict[Standing, list[str]]

_ATTEMPTS = 5


class BulkUpdate(ABC):
    """A change that affects many records' standings, prepared outside the write lock.

    A subclass says which records are affected in `prepare`, and makes the change in `apply`.
    """

    def __init__(self, pending_change: PendingChange) -> None:
        self.pending_change = pending_change

    @abstractmethod
    def prepare(self, reader: Reader, standings: Spool[Standing]) -> None:
        """Fill `standings` through `predict_standings`, for each record that may change."""

    @abstractmethod
    def apply(self, transaction: Transaction) -> None:
        """Make the change itself, in the transaction that stores the new standings."""

    def is_invalidated_by(self, event: Event, standings: Spool[Standing]) -> bool:
        """Return whether an event that arrived after the snapshot forces a fresh attempt."""
        return event.change.action is Action.COMMIT

    def predict_standings(
        self, reader: Reader, ids: Collection[str], standings: Spool[Standing]
    ) -> None:
        """Put into `standings` what these records' standings will be after the change."""
        folded = fold(history(reader, ids, self.pending_change))
        for record_id in ids:
            if record_id in folded:
                standings[record_id] = folded[record_id]

    def run(self, context: Context, principal: str) -> None:
        """Prepare and commit the change, retrying if a concurrent write invalidates it.

        Raises:
            StoreError: `busy`, if every attempt was invalidated.
        """
        if not any(self._attempt(context, principal) for _ in range(_ATTEMPTS)):
            raise StoreError("busy", "The vault kept changing, so nothing was done. Try again.")

    def _attempt(self, context: Context, principal: str) -> bool:
        """Try the change once, and return False if the snapshot went out of date."""
        with Spool[Standing]() as standings, Spool[_Updates]() as plan:
            with context.store.reading(principal) as reader:
                seen, keys = reader.foreign.last_arrival(), reader.foreign.keys()
                self.prepare(reader, standings)
                for number, page in enumerate(standings.pages()):
                    plan[str(number)] = _updates(reader, page)
            with context.transaction(principal) as transaction:
                store = transaction.store
                late = [e for _, e in arrivals(store, seen) if not _is_staged(e)]
                spoiled = any(self.is_invalidated_by(event, standings) for event in late)
                if spoiled or keys != store.foreign.keys():
                    return False
                for number in range(len(plan)):
                    for standing, ids in plan[str(number)].items():
                        store.set_standing_of_all(ids, standing)
                self.apply(transaction)
                transaction.recompute_standings(
                    {i for e in late for i in affected_by(store, e.change)}
                )
        return True


def arrivals(
    reader: Reader, after: int, wanted: Callable[[str], bool] = bool
) -> Iterator[tuple[int, Event]]:
    """Yield the events that arrived after number `after`, each with its arrival number.

    Args:
        wanted: A filter on the encoded event, which saves the cost of decoding the others.
    """
    while rows := reader.foreign.arrivals(after, BATCH_RECORDS):
        after = rows[-1][0]
        for number, stored in rows:
            if wanted(stored.encoded) and (event := decode_event(stored)):
                yield number, event


def in_batches(items: Iterable[Item], size: int = BATCH_RECORDS) -> Iterator[list[Item]]:
    """Yield the items in lists of at most `size`."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _updates(reader: Reader, standings: dict[str, Standing]) -> _Updates:
    """Return the ids whose standing differs from the stored one, grouped by new standing."""
    listed, updates = reader.standings(standings), _Updates()
    for record_id, standing in standings.items():
        if standing != listed.get(record_id):
            updates.setdefault(standing, []).append(record_id)
    return updates


def _is_staged(event: Event) -> bool:
    return bool(event.change.batch) and event.change.action is not Action.COMMIT
