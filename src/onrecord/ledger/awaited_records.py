"""Records whose write has arrived from another device, and whose text that device withholds.

The note is a declaration, so that `verify` can tell such a record from one that was removed.
"""

from onrecord.ledger.declarations import declare
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import check_event
from onrecord.model.events import Role
from onrecord.store.interface import Reader

_TOPIC = "awaited"


def note(transaction: Transaction, record_id: str) -> None:
    declare(transaction, _TOPIC, record_id, "withheld")


def records(reader: Reader) -> set[str]:
    """Those that are missing still. Another replica's notes are its own affair."""
    stored = reader.events_naming([_TOPIC], (Role.TOPIC,))
    events = filter(None, (check_event(row, reader.principal) for row in stored))
    noted = {event.change.name for event in events if reader.seal(event.replica) is not None}
    return noted - reader.records(noted).keys() if noted else noted
