"""Reads one memory out of a store and into another, through the store's interface alone.

The same checks run in both directions, so a backup that was taken can be restored.
"""

from collections.abc import Collection, Iterable, Iterator

from onrecord.backup.line_format import Item, OutsideName, Tombstone
from onrecord.ledger import awaited_records
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import (
    ABSENT,
    check_content,
    check_envelope,
    check_event,
    decode_event,
    history,
    load,
)
from onrecord.model.display import short
from onrecord.model.events import CHAIN_START, Event, StoredEvent
from onrecord.model.foreign import Link
from onrecord.model.records import StoredRecord
from onrecord.model.vocabulary import Status
from onrecord.policy.fold import fold
from onrecord.store.interface import BATCH_RECORDS, Reader, Writer
from onrecord.uamp import portable_forms
from onrecord.vault.integrity.bulk_update import in_batches
from onrecord.vault.integrity.rebuild import list_records
from onrecord.vault.integrity.replication import ChainEntry, written_by
from onrecord.vault.origins.origin_records import is_origin


class UnsoundError(Exception):
    """A failed integrity check. The caller adds the remedy, which differs for vault and backup."""


class Chains:
    """Follows each replica's chain from its start, and notes the records on the way."""

    def __init__(self, principal: str) -> None:
        self.principal = principal
        self.heads: dict[str, StoredEvent] = {}
        self.written: list[str] = []
        self.with_text: set[str] = set()
        self.attached: set[str] = set()
        self.withheld: list[str] = []

    def follow(self, entry: ChainEntry) -> Event:
        """Verify that the entry continues its chain and that its record is intact.

        Return the decoded event, or raise `UnsoundError`.
        """
        stored, head = entry.event, self.heads.get(entry.event.replica)
        expected = (head.position + 1, head.hash) if head else (1, CHAIN_START)
        event = check_event(stored, self.principal)
        if event is None or (event.position, event.previous) != expected:
            raise UnsoundError(f"chain {short(stored.replica)} breaks at position {expected[0]}")
        self.heads[stored.replica] = stored
        if entry.record:
            self._note(event, entry.record)
        elif record_id := written_by(event):
            self.withheld.append(record_id)
        return event

    def _note(self, event: Event, record: StoredRecord) -> None:
        envelope = check_envelope(record, self.principal)
        whole = envelope and (not record.content or check_content(record, envelope))
        if not whole or record.id != written_by(event):
            raise _changed(event.change.record or "")
        self.written.append(record.id)
        if record.content:
            self.with_text.add(record.id)
        if record.content and record.content.attachments:
            self.attached.add(record.id)


def read_items(reader: Reader, chains: Chains) -> Iterator[Item]:
    """Yield a memory's verified events and records, then its aliases, then its tombstones.

    Events come in arrival order, which breaks ties in a recall and is the same at the next backup.
    """
    withheld = awaited_records.records(reader)
    for events in in_batches(_in_order(reader)):
        for entry in _entries(reader, events, withheld):
            chains.follow(entry)
            yield entry
    for ids in in_batches(chains.written):
        yield from _outside_names(reader, ids)
    yield from (Tombstone(code=code) for code in reader.tombstones())


def write_items(transaction: Transaction, items: Iterable[Item], chains: Chains) -> None:
    """Verify the items and write them to the store. Call `index_restored_records` afterwards."""
    store = transaction.store
    for item in items:
        if isinstance(item, Tombstone):
            store.add_tombstone(item.code)
        elif isinstance(item, OutsideName):
            store.foreign.set_alias(item.record, item.alias, item.links)
        else:
            transaction.advance_clock(event := chains.follow(item))
            store.append(event, item.event)
            if item.record:
                store.add_record(item.record)
    for record_id in chains.withheld:
        awaited_records.note(transaction, record_id)


def index_restored_records(store: Writer, chains: Chains) -> None:
    """Compute the standings and index entries of the records that `write_items` wrote.

    Standings depend on the trusted keys, so those must be in the store already.
    """
    for ids in in_batches(chains.written):
        list_records(store, ids)
        _require_absent(store, set(ids) - chains.with_text)
        _set_likenesses(store, [i for i in ids if i in chains.attached])


def _in_order(reader: Reader) -> Iterator[StoredEvent]:
    """Yield events in arrival order, except that each follows its chain's earlier events."""
    after, given = 0, dict[str, int]()
    while rows := reader.foreign.arrivals(after, BATCH_RECORDS):
        after = rows[-1][0]
        for _, stored in rows:
            while (due := given.get(stored.replica, 0) + 1) <= stored.position:
                given[stored.replica] = due
                earlier = reader.event(stored.replica, due) if due < stored.position else None
                yield earlier or stored


def _entries(reader: Reader, events: list[StoredEvent], withheld: set[str]) -> Iterator[ChainEntry]:
    """Pair events with their records, leaving out forgotten text and uncommitted imports."""
    ids = [written_by(decode_event(stored)) for stored in events]
    wanted = list(filter(None, ids))
    rows, absent = reader.records(wanted), _absent(reader, wanted)
    if lost := set(wanted) - rows.keys() - withheld:
        raise _changed(min(lost))
    _require_absent(reader, [i for i, row in rows.items() if not row.content])
    for stored, record_id in zip(events, ids, strict=True):
        record = rows.get(record_id)
        if record and absent.get(record_id) is Status.FORGOTTEN:
            record = record.replace(content=None, salt=None)
        elif record and record.content and record_id in absent and not is_origin(record.content):
            # Its import is under way. If sync ever brings the commit, it brings the record too.
            record = None
        yield ChainEntry(event=stored, record=record)


def _outside_names(reader: Reader, ids: list[str]) -> Iterator[OutsideName]:
    aliases, links = reader.foreign.aliases(ids), dict[str, list[Link]]()
    absent = _absent(reader, aliases)
    for link in sorted(reader.foreign.links_from(aliases), key=lambda e: (e.type, e.target)):
        links.setdefault(link.source, []).append(link)
    for i in ids:
        if i in aliases and i not in absent:
            yield OutsideName(record=i, alias=aliases[i], links=tuple(links.get(i, ())))


def _set_likenesses(store: Writer, ids: list[str]) -> None:
    """Recompute the duplicate-detection keys, which a store holds only as its own keyed codes."""
    for record_id, record in load(store, ids).items():
        if portable := portable_forms.stored_form(record):
            store.foreign.set_likeness(record_id, portable_forms.likeness(portable))


def _require_absent(reader: Reader, textless: Collection[str]) -> None:
    """Raise `UnsoundError` if a record lacks its text and its events do not explain why."""
    if lost := set(textless) - _absent(reader, textless).keys():
        raise _changed(min(lost))


def _absent(reader: Reader, ids: Collection[str]) -> dict[str, Status]:
    """Return the status of those records whose events give them an `ABSENT` status.

    The index only suggests candidates, so that a wrong index cannot drop a text from the backup.
    """
    listed = [i for i, standing in reader.standings(ids).items() if standing.status in ABSENT]
    standings = fold(history(reader, listed)) if listed else {}
    return {i: s.status for i in listed if (s := standings.get(i)) and s.status in ABSENT}


def _changed(record_id: str) -> UnsoundError:
    return UnsoundError(f"record {short(record_id)} has been edited or removed")
