"""Builds a batch's body from a span of one chain, applying the outbound check to each record."""

from collections.abc import Iterator

from onrecord.ledger import awaited_records
from onrecord.ledger.checkpoints import Checkpoint
from onrecord.ledger.verified_records import check_event, decode_event
from onrecord.model.errors import StoreError
from onrecord.model.events import Event
from onrecord.model.records import StoredRecord
from onrecord.model.value import Value
from onrecord.policy.outbound_check import objection
from onrecord.store.interface import Reader
from onrecord.sync import wire_format
from onrecord.sync.decisions import Span
from onrecord.vault.integrity.bulk_update import in_batches
from onrecord.vault.integrity.replication import ChainEntry, checked, entries_of, written_by

BATCH_EVENTS = 1_000
BATCH_BYTES = 2 << 20

_READ_AT_ONCE = 100


class Packed(Value):
    """An encoded batch body, with the hashes and record ids needed to publish it."""

    body: bytes
    full: bool
    previous: str
    end: Checkpoint
    texts: list[str]  # the records whose text is in the body
    withheld: dict[str, str]  # the others, each with the reason


def pack(reader: Reader, replica: str, span: Span, *, encrypted: bool) -> Packed:
    """Encode as much of the span as fits in one batch.

    A withheld record's event is included without the record.
    """
    first, last = span
    entries, body, withheld = [], bytearray(), {}
    for entry in _entries(reader, replica, first, min(last, first + BATCH_EVENTS - 1)):
        if reason := _reason_to_withhold(reader, entry, encrypted=encrypted):
            withheld[written_by(decode_event(entry.event))] = reason
        entries.append(ChainEntry(event=entry.event) if reason else entry)
        body += wire_format.encode(entries[-1])
        if len(body) >= BATCH_BYTES:
            break
    end = entries[-1].event
    return Packed(
        body=bytes(body),
        full=len(entries) == BATCH_EVENTS or len(body) >= BATCH_BYTES,
        previous=Event.decode(entries[0].event.encoded).previous,
        end=Checkpoint(
            principal=reader.principal, replica=replica, position=end.position, hash=end.hash
        ),
        texts=[entry.record.id for entry in entries if entry.record and entry.record.content],
        withheld=withheld,
    )


def objection_to(record: StoredRecord | None, *, encrypted: bool) -> str | None:
    """Return why the record's text may not leave this device, or None if it may."""
    return objection(record.content, encrypted=encrypted) if record and record.content else None


def ledger_mismatch_error() -> StoreError:
    """Return the error for a ledger that differs from what this device signed."""
    return StoreError(
        "failed_check",
        "The vault's history is not as this device signed it. Run `onrecord verify`.",
    )


def _reason_to_withhold(reader: Reader, entry: ChainEntry, *, encrypted: bool) -> str | None:
    """Return the problem code for an entry whose record cannot be sent, or None."""
    event = checked(entry, reader.principal)
    if event is None:
        return "failed_check"
    if entry.record is None and written_by(event):
        # This device's own record is awaited if a rollback took it before it had ever left.
        foreign = reader.seal(event.replica) is None
        awaited = foreign or written_by(event) in awaited_records.records(reader)
        return "awaited" if awaited else "failed_check"
    return objection_to(entry.record, encrypted=encrypted)


def _entries(reader: Reader, replica: str, first: int, last: int) -> Iterator[ChainEntry]:
    """Yield the chain's entries from `first` to `last`, raising if one is missing or altered."""
    for positions in in_batches(range(first, last + 1), _READ_AT_ONCE):
        found = (reader.event(replica, position) for position in positions)
        events = [event for event in found if event and check_event(event, reader.principal)]
        if len(events) < len(positions):
            raise ledger_mismatch_error()
        yield from entries_of(reader, events)
