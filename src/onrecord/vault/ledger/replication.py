"""Hands one replica's events to another. Entries may arrive in any order, and more than once.

This checks that entries are whole and that chains do not fork. It does not ask who sent them,
so it is no door: whatever calls it must have authenticated the sender. If the sender's key is
enrolled, what its events count for follows that key's trust (`policy/key_trust.py`).
"""

from collections.abc import Iterable, Iterator

from onrecord.model.errors import InputError
from onrecord.model.events import Action, Event, StoredEvent
from onrecord.model.records import StoredRecord
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.store.interface import Reader, Writer
from onrecord.vault.context import Context
from onrecord.vault.erasure import derived_files, forgetting
from onrecord.vault.ledger.checking import check_content, check_envelope, check_event, decode_event
from onrecord.vault.ledger.rebuilding import list_records
from onrecord.vault.ledger.switching import arrivals
from onrecord.vault.ledger.transaction import Transaction, affected_by


class Entry(Value):
    event: StoredEvent
    record: StoredRecord | None  # with a write; without content once forgotten


def entries(reader: Reader) -> Iterator[Entry]:
    for stored in (stored for head in reader.heads() for stored in reader.chain(head.replica)):
        event = decode_event(stored)
        written = event.change.record if event and event.change.action is Action.WRITE else None
        yield Entry(
            event=stored, record=reader.records([written]).get(written) if written else None
        )


def absorb(context: Context, principal: str, arriving: Iterable[Entry]) -> None:
    """Takes in all of the entries or none."""
    with context.transaction(principal) as transaction:
        touched: set[str] = set()
        for entry in arriving:
            event = _checked(entry, principal)
            if _is_new(transaction.store, event, entry.event):
                touched |= _take(transaction, event, entry)
        _finish_forgetting(context, transaction, touched)
    derived_files.settle(context, principal)


def _checked(entry: Entry, principal: str) -> Event:
    event, record = check_event(entry.event, principal), entry.record
    if event and event.change.action is not Action.WRITE and record is None:
        return event
    envelope = record and check_envelope(record, principal)
    whole = record and envelope and (record.content is None or check_content(record, envelope))
    if event and record and whole and record.id == event.change.record:
        return event
    raise InputError("failed_check", "An entry does not match its hashes. Have it sent again.")


def _is_new(reader: Reader, event: Event, stored: StoredEvent) -> bool:
    before, same, after = (
        reader.event(event.replica, event.position + step) for step in (-1, 0, 1)
    )
    following = after and decode_event(after)
    if (
        (same and same.hash != stored.hash)
        or (before and before.hash != event.previous)
        or (following and following.previous != stored.hash)
    ):
        raise InputError(
            "fork",
            f"Replica {event.replica} has two histories at position {event.position}. "
            "Find out which copy of it was written on.",
        )
    return same is None


def _take(transaction: Transaction, event: Event, entry: Entry) -> set[str]:
    store = transaction.store
    transaction.witness(event)
    store.append(event, entry.event)
    if entry.record:
        store.add_record(entry.record)
        list_records(store, [entry.record.id])
    affected = affected_by(store, event.change)
    if event.change.action is Action.COMMIT:
        affected |= _imported_in(store, event.change.batch)
    transaction.restate(affected)
    return affected | set(event.change.derived_from)


def _imported_in(store: Writer, batch: str) -> set[str]:
    staged = arrivals(store, 0, lambda encoded: batch in encoded)
    return {record_id for _, event in staged for record_id in affected_by(store, event.change)}


def _finish_forgetting(context: Context, transaction: Transaction, touched: set[str]) -> None:
    """One replica may have derived from a record while another was forgetting it."""
    store = transaction.store
    forgotten = [i for i, s in store.standings(touched).items() if s.status is Status.FORGOTTEN]
    derived = store.standings(forgetting.descendants(store, forgotten))
    orphans = [i for i, standing in derived.items() if standing.status is not Status.FORGOTTEN]
    rows = store.records([*forgotten, *orphans])
    contents = {record_id: row.content for record_id, row in rows.items() if row.content}
    if contents:
        forgetting.purge_scratch(context, store.principal, contents.values())
    for record_id in contents.keys() & forgotten:
        store.erase(record_id)
    forgetting.erase(transaction, orphans)
