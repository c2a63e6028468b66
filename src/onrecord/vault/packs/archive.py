"""Tracks the records that consolidation archived. They stay in use: only `load` skips them."""

from collections.abc import Collection

from onrecord.ledger.declarations import declare, declared
from onrecord.ledger.transaction import Transaction
from onrecord.store.interface import Reader


def archived(reader: Reader, pack: str) -> set[str]:
    """Return the ids of a pack's archived records."""
    runs = declared(reader, _topic(pack)).values()
    return {record_id for event in runs for record_id in event.change.concerns}


def archive_records(transaction: Transaction, pack: str, run: str, ids: Collection[str]) -> None:
    """Archive these records of a pack, as part of a consolidation run."""
    declare(transaction, _topic(pack), run, "archived", ids)


def unarchive_records(transaction: Transaction, pack: str, run: str) -> tuple[str, ...]:
    """Unarchive what a run archived in a pack, and return the ids."""
    event = declared(transaction.store, _topic(pack)).get(run)
    if event is None:
        return ()
    declare(transaction, _topic(pack), run, "", event.change.concerns)
    return event.change.concerns


def _topic(pack: str) -> str:
    return f"archive of {pack}"
