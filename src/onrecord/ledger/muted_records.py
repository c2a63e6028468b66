"""Keeps the records that the owner found not useful from being shown unasked.

They stay in use, and a recall finds them. Each record has a topic of its own, so that a hook looks
up only the few that it is about to show.
"""

from collections.abc import Collection

from onrecord.ledger.declarations import declarations, declare
from onrecord.ledger.transaction import Transaction
from onrecord.store.interface import Reader

_NAME = "not useful"


def muted_among(reader: Reader, ids: Collection[str]) -> set[str]:
    """Return those of these records that are not to be shown unasked."""
    topics = {_topic(record_id): record_id for record_id in ids}
    events = declarations(reader, topics) if topics else ()
    latest = {event.change.topic: event.change.value for event in events}
    return {topics[topic] for topic, value in latest.items() if value}


def set_muted(transaction: Transaction, record_id: str, *, muted: bool) -> None:
    """Declare that a record is not useful, or withdraw that."""
    if muted != bool(muted_among(transaction.store, [record_id])):
        declare(transaction, _topic(record_id), _NAME, "muted" * muted, [record_id])


def _topic(record_id: str) -> str:
    return f"delivery/{record_id[:16]}"
