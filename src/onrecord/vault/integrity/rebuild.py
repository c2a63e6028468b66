"""Derives links, listings and standings afresh from the events and records."""

from collections.abc import Collection

from onrecord.ledger.transaction import listing
from onrecord.ledger.verified_records import check_envelope, check_event, history
from onrecord.model.events import Action
from onrecord.model.vocabulary import Status
from onrecord.policy.fold import fold
from onrecord.store.interface import BATCH_RECORDS, Writer
from onrecord.vault.context import Context


def rebuild(context: Context, principal: str) -> None:
    """Rebuild a principal's links, listings and standings from the ledger.

    It uses one transaction, so that no reader sees a half-built index.
    """
    with context.transaction(principal) as transaction:
        store = transaction.store
        store.clear_derived()
        written = []
        for stored in (stored for head in store.heads() for stored in store.chain(head.replica)):
            if event := check_event(stored, principal):
                store.link(event)
                if event.change.action is Action.WRITE and event.change.record:
                    written.append(event.change.record)
        for start in range(0, len(written), BATCH_RECORDS):
            list_records(store, written[start : start + BATCH_RECORDS])


def list_records(store: Writer, ids: Collection[str]) -> None:
    """Index records that are stored but not yet listed, and erase any that are forgotten."""
    standings = fold(history(store, ids))
    for record_id, stored in store.records(ids).items():
        envelope, standing = check_envelope(stored, store.principal), standings.get(record_id)
        if envelope and standing:
            store.list_record(record_id, listing(envelope, stored.content), standing)
            if standing.status is Status.FORGOTTEN and stored.content:
                store.erase(record_id)
