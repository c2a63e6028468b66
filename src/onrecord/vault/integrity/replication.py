"""Copies one replica's events to another. Entries may arrive in any order, and more than once.

This checks that entries match their hashes and that chains do not fork. It does not check who sent
them, so it must not be an entry point: `sync/` authenticates the sender. A replica's events count
according to the trust in its key, or in the device that relayed them (see
`ledger/effective_events.py`).
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from onrecord.ledger import awaited_records
from onrecord.ledger.effective_events import PendingChange
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import (
    check_content,
    check_envelope,
    check_event,
    decode_event,
)
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change, Event, Role, StoredEvent
from onrecord.model.records import Content, Standing, StoredRecord
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.store.interface import Reader
from onrecord.store.spool import Spool
from onrecord.vault.context import Context
from onrecord.vault.erasure import file_cleanup, record_erasure
from onrecord.vault.integrity.bulk_update import BulkUpdate, arrivals, in_batches
from onrecord.vault.integrity.rebuild import list_records
from onrecord.vault.origins.origin_records import is_origin
from onrecord.vault.origins.recorder import forget_origins


class ChainEntry(Value):
    """The unit of replication: a stored event, with the record that it wrote, if any."""

    event: StoredEvent
    record: StoredRecord | None = None  # with a write, unless its sender withholds it
    forgotten: bool = False  # explains missing content, as the forget event may come much later


_Checked = tuple[Event, ChainEntry]


def entries(reader: Reader) -> Iterator[ChainEntry]:
    """Yield an entry for every event of every chain, one replica at a time."""
    for head in reader.heads():
        for stored in in_batches(reader.chain(head.replica)):
            yield from entries_of(reader, stored)


def entries_of(reader: Reader, events: Sequence[StoredEvent]) -> list[ChainEntry]:
    """Return the entries for these events, without the content of forgotten records."""
    written = [written_by(decode_event(stored)) for stored in events]
    rows = reader.records(list(filter(None, written)))
    forgotten = {i for i, s in reader.standings(rows).items() if s.status is Status.FORGOTTEN}
    # Confirm from the events: a wrong index must not make another device erase anything.
    forgotten = _forgotten_among(reader, forgotten)
    rows |= {i: rows[i].replace(content=None, salt=None) for i in forgotten}
    return [
        ChainEntry(event=stored, record=rows.get(record_id), forgotten=record_id in forgotten)
        for stored, record_id in zip(events, written, strict=True)
    ]


def written_by(event: Event | None) -> str:
    """Return the id of the record that a write event stored, or "" for anything else."""
    return event.change.record or "" if event and event.change.action is Action.WRITE else ""


def checked(entry: ChainEntry, principal: str) -> Event | None:
    """Return the entry's event if the entry matches its hashes, or else None."""
    event, record = check_event(entry.event, principal), entry.record
    if event is None or record is None:
        return event
    envelope = record.id == written_by(event) and check_envelope(record, principal)
    if not envelope:
        return None
    if record.content is None:
        # An import that was cut short has had its text cleared away.
        return event if entry.forgotten or event.change.status is Status.STAGED else None
    return event if check_content(record, envelope) and not entry.forgotten else None


def absorb(context: Context, principal: str, arriving: Iterable[ChainEntry]) -> set[str]:
    """Store all of the entries or none, and return the ids of the records that they replace.

    Raises:
        InputError: `failed_check` if an entry does not match its hashes, or `fork` if it conflicts
            with a chain.
    """
    pairs = [(_required(entry, principal), entry) for entry in arriving]
    if len(pairs) == 1 and pairs[0][0].change.action is Action.COMMIT:
        _ReplicatedCommit(pairs[0]).run(context, principal)
        return set()
    with context.transaction(principal) as transaction:
        replaced = take_effect(context, transaction, pairs, _append(transaction, pairs))
    file_cleanup.settle(context, principal)
    return replaced


def take_effect(
    context: Context, transaction: Transaction, pairs: Sequence[_Checked], new: list[Event]
) -> set[str]:
    """Store the entries' records and apply the `new` events, which are in the ledger already.

    Return the ids of the records that they replace.
    """
    store = transaction.store
    added = _add_records(transaction, pairs, new)
    acted_on = {e.change.record for e in new if e.change.record and not written_by(e)}
    acted_on.update(i for event in new for i in _imported_by(store, event.change))
    replaced = _replacement_targets(store, acted_on | added)
    for ids in in_batches(acted_on | replaced):
        transaction.recompute_standings(ids)
    parents = {parent for event, _ in pairs for parent in event.change.derived_from}
    doomed = {e.record.id for _, e in pairs if e.record and e.forgotten}
    _finish_forgetting(context, transaction, acted_on | added | parents, doomed, pairs)
    return replaced


class _ReplicatedCommit(BulkUpdate):
    """A `BulkUpdate` that applies the commit of another replica's import.

    A commit can put a hundred thousand records into use, and must not keep other writes waiting.
    """

    def __init__(self, pair: _Checked) -> None:
        super().__init__(PendingChange(batch=pair[0].change.batch))
        self._pair = pair

    def prepare(self, reader: Reader, standings: Spool[Standing]) -> None:
        for ids in in_batches(_imported_by(reader, self._pair[0].change)):
            self.predict_standings(reader, {*ids, *_replacement_targets(reader, ids)}, standings)

    def apply(self, transaction: Transaction) -> None:
        _append(transaction, [self._pair])


def _required(entry: ChainEntry, principal: str) -> Event:
    """Return the entry's event, or raise `InputError` if it does not match its hashes."""
    if event := checked(entry, principal):
        return event
    raise InputError("failed_check", "An entry does not match its hashes. Have it sent again.")


def _append(transaction: Transaction, pairs: Sequence[_Checked]) -> list[Event]:
    """Append the events that are not stored yet, and return them. Raise on a fork."""
    store = transaction.store
    lengths = {head.replica: head.position for head in store.heads()}
    taken: dict[tuple[str, int], StoredEvent] = {}

    def at(replica: str, position: int) -> StoredEvent | None:
        stored = 0 < position <= lengths.get(replica, 0)
        return taken.get((replica, position)) or (
            store.event(replica, position) if stored else None
        )

    new = []
    for event, entry in pairs:
        before, same, after = (at(event.replica, event.position + step) for step in (-1, 0, 1))
        following = after and decode_event(after)
        if (
            (same and same.hash != entry.event.hash)
            or (before and before.hash != event.previous)
            or (following and following.previous != entry.event.hash)
        ):
            raise _fork(event)
        if same is None:
            transaction.advance_clock(event)
            store.append(event, entry.event)
            taken[event.replica, event.position] = entry.event
            new.append(event)
    return new


def _add_records(transaction: Transaction, pairs: Sequence[_Checked], new: list[Event]) -> set[str]:
    """Store and index the arriving records that are new, and return their ids.

    A record that is already stored is left as it is, so an old copy cannot restore erased content.
    """
    store = transaction.store
    offered = {entry.record.id: entry.record for _, entry in pairs if entry.record}
    added = offered.keys() - store.records(offered).keys()
    forgotten = _forgotten_among(store, added)
    for record_id, record in offered.items():
        if record_id in added:
            erased = record_id in forgotten
            store.add_record(record.replace(content=None, salt=None) if erased else record)
    list_records(store, [record_id for record_id in offered if record_id in added])
    for record_id in filter(None, map(written_by, new)):
        if record_id not in offered:
            awaited_records.note(transaction, record_id)
    return added


def _finish_forgetting(
    context: Context,
    transaction: Transaction,
    touched: set[str],
    doomed: set[str],
    pairs: Sequence[_Checked],
) -> None:
    """Carry out replicated forgets with all the cleanup of a local one.

    This replica may have derived records from a forgotten one meanwhile, and those are erased too.
    """
    store = transaction.store
    forgotten = _forgotten_among(store, touched | doomed)
    if not forgotten and not doomed:
        return
    related = {*doomed, *record_erasure.descendants(store, forgotten | doomed)}
    orphans = sorted(store.standings(related).keys() - _forgotten_among(store, related))
    stored = _contents(store.records([*forgotten, *orphans]).values())
    arrived = _contents(e.record for _, e in pairs if e.record and e.record.id in forgotten)
    if contents := [c for c in (*stored.values(), *arrived.values()) if not is_origin(c)]:
        record_erasure.purge_scratch(context, store.principal, contents)
        Tombstones(context.key, store.principal).leave(store, contents)
        forget_origins(context, transaction, contents)
    record_erasure.retire_outdated(transaction, [i for i in orphans if i in stored])
    for record_id in stored.keys() & forgotten:
        store.erase(record_id)
    record_erasure.erase(transaction, orphans)


def _contents(records: Iterable[StoredRecord]) -> dict[str, Content]:
    return {record.id: record.content for record in records if record.content}


def _forgotten_among(reader: Reader, ids: Collection[str]) -> set[str]:
    """Return those of the ids that have a forget event."""
    changes = _changes_to(reader, ids)
    return {change.record or "" for change in changes if change.action is Action.FORGET}


def _replacement_targets(reader: Reader, ids: Collection[str]) -> set[str]:
    """Return the ids that these records replace, or propose to replace."""
    return {target for change in _changes_to(reader, ids) for target in change.replaces}


def _changes_to(reader: Reader, ids: Collection[str]) -> Iterator[Change]:
    for some in in_batches(ids):
        events = map(decode_event, reader.events_naming(some, (Role.SUBJECT,)))
        yield from (event.change for event in events if event)


def _imported_by(reader: Reader, change: Change) -> Iterator[str]:
    """Yield the ids of the records in a commit's batch. Yield nothing for other changes."""
    if change.action is Action.COMMIT:
        staged = arrivals(reader, 0, lambda encoded: change.batch in encoded)
        yield from (event.change.record for _, event in staged if event.change.record)


def _fork(event: Event) -> InputError:
    return InputError(
        "fork",
        f"Replica {event.replica} has two histories at position {event.position}. "
        "Find out which copy of it was written on.",
    )
