"""Verifies stored rows against the ledger, and turns them into `Record` objects.

No record reaches a caller or a gate except through `load`. A record passes only if its id is the
hash of its envelope, its content has the envelope's digest, and its stored standing is what its
events add up to. Each event is checked against its own hash and the next event's link.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from onrecord.ledger.effective_events import PendingChange, effective_events
from onrecord.model import inputs
from onrecord.model.canonical import MALFORMED, sha256
from onrecord.model.citations import Citation, read_citations
from onrecord.model.display import short
from onrecord.model.errors import InputError, StoreError
from onrecord.model.events import Action, Change, Event, Role, StoredEvent
from onrecord.model.expiry import STILL_HOLDS
from onrecord.model.foreign import FOREIGN_PREFIX
from onrecord.model.grounding import Grounding, not_grounded, read_grounding
from onrecord.model.queries import Selection
from onrecord.model.records import Content, Envelope, Standing, StoredRecord
from onrecord.model.results import Record
from onrecord.model.rights import PackSet
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.fold import fold, without_undone
from onrecord.policy.staleness.record_times import times_of
from onrecord.store.interface import BATCH_RECORDS, Reader
from onrecord.store.prefetching import prefetch

ABSENT = (Status.FORGOTTEN, Status.STAGED)

# Parsing costs more than hashing, so it is cached. Hashes are still checked at every read.
_decoded_event = lru_cache(maxsize=4096)(Event.decode)
_decoded_envelope = lru_cache(maxsize=4096)(Envelope.decode)


def decode_event(stored: StoredEvent) -> Event | None:
    """Return the parsed event without verifying it, or None if it is malformed."""
    try:
        return _decoded_event(stored.encoded)
    except MALFORMED:
        return None


def check_event(stored: StoredEvent, principal: str) -> Event | None:
    """Return the event if its hash, link, principal, replica and position match, else None."""
    if sha256(stored.encoded) != stored.hash or stored.next_previous not in (None, stored.hash):
        return None
    event = decode_event(stored)
    place = (principal, stored.replica, stored.position)
    return event if event and (event.principal, event.replica, event.position) == place else None


def check_envelope(stored: StoredRecord, principal: str) -> Envelope | None:
    """Return the envelope if it hashes to the record's id and is this principal's, else None."""
    try:
        envelope = _decoded_envelope(stored.envelope)
    except MALFORMED:
        return None
    unchanged = sha256(stored.envelope) == stored.id and envelope.principal == principal
    return envelope if unchanged else None


def check_content(stored: StoredRecord, envelope: Envelope) -> Content | None:
    """Return the content if it is present and has the envelope's digest, else None."""
    content = stored.content
    return content if content and content.digest(stored.salt or "") == envelope.digest else None


def history(
    reader: Reader, ids: Collection[str], pending_change: PendingChange | None = None
) -> list[Event]:
    """Return, in order, the verified events on which these records' standings depend.

    The current key trust is applied to them.
    """
    own = _checked_events(reader, reader.events_naming(ids, (Role.SUBJECT, Role.REPLACED)))
    replacers = {event.change.record for event in own if event.change.record} - set(ids)
    theirs = (
        _checked_events(reader, reader.events_naming(replacers, (Role.SUBJECT,)))
        if replacers
        else []
    )
    events = sorted({event.order: event for event in own + theirs}.values(), key=lambda e: e.order)
    return effective_events(reader, events, pending_change)


def events_of(reader: Reader, record_id: str) -> list[Event]:
    """Return one record's own verified events, with the repeats that `history` leaves out.

    Decisions that were undone are not among them.
    """
    events = _checked_events(
        reader, reader.events_naming([record_id], (Role.SUBJECT, Role.REPEATED))
    )
    return without_undone(effective_events(reader, sorted(events, key=lambda e: e.order), None))


def load(
    reader: Reader, ids: Collection[str], pending_change: PendingChange | None = None
) -> dict[str, Record]:
    """Return the records that pass verification, by id and in the order asked for.

    Unknown, damaged, forgotten and staged records are left out.

    Args:
        pending_change: Load the records as they will be after this change. Their stored standings
            are then not compared.
    """
    if not ids:
        return {}
    prefetch(reader, lambda: (history(reader, ids), reader.standings(ids), reader.records(ids)))
    events = without_undone(history(reader, ids, pending_change))
    standings, listed, rows = fold(events), reader.standings(ids), reader.records(ids)
    changes: dict[str | None, list[Change]] = {}
    for event in events:
        changes.setdefault(event.change.record, []).append(event.change)
    records = {}
    for record_id in ids:
        standing, stored = standings.get(record_id), rows.get(record_id)
        if not standing or not stored or (standing != listed.get(record_id) and not pending_change):
            continue
        envelope = check_envelope(stored, reader.principal)
        content = envelope and check_content(stored, envelope)
        if envelope and content and standing.status not in ABSENT:
            records[record_id] = _record(record_id, envelope, content, standing, changes[record_id])
    return records


def load_all(reader: Reader, ids: Sequence[str]) -> Iterator[Record]:
    """Yield what `load` returns, a batch at a time, to bound the memory used."""
    for start in range(0, len(ids), BATCH_RECORDS):
        yield from load(reader, ids[start : start + BATCH_RECORDS]).values()


def load_selected(
    reader: Reader, selection: Selection, limit: int | None = None
) -> tuple[Record, ...]:
    """Return the verified records that match a selection, newest first."""
    return tuple(load_all(reader, reader.find(selection, limit)))


def resolve(
    reader: Reader, given: object, *, forgotten: bool = False, within: PackSet | None = None
) -> str | None:
    """Return the full id for an id, an id prefix or a foreign alias, or None if none matches.

    Only the reader's principal is searched.

    Args:
        forgotten: Match forgotten records too.
        within: Match only records in these packs.

    Raises:
        InputError: `given` is not text, or several records match.
    """
    if isinstance(given, str) and given.startswith(FOREIGN_PREFIX) and given.isascii():
        given = reader.foreign.named(given) or ""
    prefix = inputs.id_prefix(given)
    most = 2 if within is None else BATCH_RECORDS
    found = reader.ids_starting(prefix, most, forgotten=forgotten) if prefix else []
    matches = ids_in_packs(reader, found, within)
    if len(matches) > 1:
        raise InputError("ambiguous_id", "Several records start with that id. Give more of it.")
    return matches[0] if matches else None


def ids_in_packs(reader: Reader, ids: Sequence[str], packs: PackSet | None) -> Sequence[str]:
    """Return the ids whose verified envelope names one of the packs. None means any pack."""
    if packs is None or not ids:
        return ids
    envelopes = {i: check_envelope(row, reader.principal) for i, row in reader.records(ids).items()}
    return [i for i in ids if (envelope := envelopes.get(i)) and envelope.pack in packs]


def require_id(reader: Reader, given: object, *, forgotten: bool = False) -> str:
    """Return the full id as `resolve` does, but raise `InputError` if there is none."""
    if record_id := resolve(reader, given, forgotten=forgotten):
        return record_id
    raise not_found()


def require(reader: Reader, given: object, within: PackSet | None = None) -> Record:
    """Return the verified record with this id or id prefix.

    Raises:
        InputError: No record matches in the packs `within`, or several do.
        StoreError: The record fails verification.
    """
    if not (record_id := resolve(reader, given, within=within)):
        raise not_found()
    if record := load(reader, [record_id]).get(record_id):
        return record
    raise StoreError(
        "failed_check",
        f"Record {short(record_id)} was changed outside onrecord. Run `onrecord verify`.",
    )


def content_of(record: Record) -> Content:
    """Return a record's whole content, including the attachments that no reader is shown."""
    labels = {name: getattr(record, name) for name in Content._fields if name != "attachments"}
    return Content(**labels, attachments=record._attachments)


def not_found() -> InputError:
    """Return the error for an unknown id."""
    return InputError(
        "not_found",
        "No record has that id. It may be mistyped or forgotten. Search with `recall`.",
    )


def _checked_events(reader: Reader, stored: Iterable[StoredEvent]) -> list[Event]:
    """Return the events that pass `check_event`."""
    return [event for row in stored if (event := check_event(row, reader.principal))]


def _cites(content: Content, changes: list[Change]) -> tuple[Citation, ...]:
    """Return a record's citations, with the passages of the owner's last confirmation."""
    confirmed = [c.cited for c in changes if c.action is Action.CONFIRM and c.cited]
    return read_citations(content.attachments, confirmed[-1] if confirmed else ())


def grounding_of(content: Content, trust: Trust, write: Change) -> Grounding | None:
    """Return a record's grounding as it counts now, or None if the record is vouched.

    A stored verdict counts only if the write gate on one of the owner's devices gave it.
    """
    if trust.vouched:
        return None
    if write.doubted or write.batch:
        return not_grounded("it came in a bundle, or from a device that is not the owner's")
    verdict = read_grounding(content.attachments) if content.attachments else None
    if trust is Trust.RESEARCHED and (verdict is None or verdict.sentences):
        return not_grounded("it comes from outside content")
    return verdict or not_grounded("no hook witnessed where its words came from")


def _record(
    record_id: str, envelope: Envelope, content: Content, standing: Standing, changes: list[Change]
) -> Record:
    write = next(change for change in changes if change.action is Action.WRITE)
    approved = [c.replaces for c in changes if c.action is Action.APPROVE]
    times = times_of(content, envelope.kind, min(envelope.at, envelope.recorded_at))
    if any(c.action is Action.CONFIRM and c.value == STILL_HOLDS for c in changes):
        times.pop("expires_at", None)
    return Record(
        **times,
        id=record_id,
        text=content.text,
        subject=content.subject,
        origin=content.origin,
        thread=content.thread,
        provenance=content.provenance,
        cites=_cites(content, changes) if content.attachments else (),
        grounding=grounding_of(content, standing.trust, write),
        _attachments=content.attachments,
        status=standing.status,
        trust=standing.trust,
        basis=standing.basis,
        reasons=tuple(reason for change in changes for reason in change.reasons),
        source=envelope.source,
        writer=envelope.writer,
        session=envelope.session,
        kind=envelope.kind,
        pack=envelope.pack,
        at=envelope.at,
        recorded_at=envelope.recorded_at,
        pinned=standing.pinned,
        forget_requested=standing.forget_requested,
        derived_from=envelope.derived_from,
        replaces=approved[0] if approved and write.status is not Status.ACTIVE else write.replaces,
        replaced_by=standing.replaced_by,
        clashes=write.clashes,
    )
