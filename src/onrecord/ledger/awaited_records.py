"""Tracks records whose write event has synced from a device that withholds their text.

Each is noted in a declaration, so that `verify` can tell it from a record that was removed.
"""

from onrecord.ledger.declarations import declare
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import check_event
from onrecord.model.events import Role
from onrecord.store.interface import Reader

_TOPIC = "awaited"


def note(transaction: Transaction, record_id: str) -> None:
    """Declare that another device withholds this record's text."""
    declare(transaction, _TOPIC, record_id, "withheld")


def records(reader: Reader) -> set[str]:
    """Return the ids of the awaited records that are still missing.

    Only declarations in chains that were sealed here count, not those of other replicas.
    """
    stored = reader.events_naming([_TOPIC], (Role.TOPIC,))
    events = filter(None, (check_event(row, reader.principal) for row in stored))
    noted = {event.change.name for event in events if reader.seal(event.replica) is not None}
    return noted - reader.records(noted).keys() if noted else noted
