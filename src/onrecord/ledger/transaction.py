"""Appends events to this replica's chain, and keeps the data derived from them up to date."""

import os
from collections.abc import Collection
from datetime import datetime

from onrecord.language.words import wording
from onrecord.ledger.verified_records import decode_event, history
from onrecord.model.canonical import sha256
from onrecord.model.citations import ATTACHMENT as CITES
from onrecord.model.events import CHAIN_START, Change, Event, Role, StoredEvent
from onrecord.model.grounding import FAILURE, FILES, GROUNDED
from onrecord.model.queries import Listing
from onrecord.model.records import Content, Envelope, StoredRecord
from onrecord.model.vocabulary import Kind
from onrecord.policy.fold import first_standing, fold
from onrecord.search.file_terms import attached_terms
from onrecord.search.terms import index_terms
from onrecord.search.traits import traits_of
from onrecord.store.interface import Writer


class Transaction:
    """A set of appends to one principal's chain that share one time and commit together.

    Attributes:
        store: The open writer.
        now: The time of every event in the transaction.
        appended: The last event appended, or None if there is none yet.
        found: The length of this replica's chain when the transaction began.
    """

    def __init__(self, store: Writer, replica: str, now: datetime) -> None:
        self.store = store
        self.now = now
        self.appended: StoredEvent | None = None
        self._replica = replica
        heads = store.heads()
        self._head = next((head for head in heads if head.replica == replica), None)
        self.found = self._head.position if self._head else 0
        self._clock = max(map(_clock_of, heads), default=0)

    def append(self, change: Change) -> None:
        """Append an event, and update the standings of the records that it affects."""
        self._append(change)
        self.recompute_standings(affected_by(self.store, change))

    def add_record(self, envelope: Envelope, content: Content, salt: str, change: Change) -> str:
        """Append a record's write event, store and index the record, and return its id."""
        encoded = envelope.encode()
        record_id = sha256(encoded)
        event = self._append(change.replace(record=record_id))
        stored = StoredRecord(id=record_id, envelope=encoded, content=content, salt=salt)
        self.store.add_record(stored)
        self.store.list_record(record_id, listing(envelope, content), first_standing(event))
        if change.replaces:
            self.recompute_standings(change.replaces)
        return record_id

    def advance_clock(self, event: Event) -> None:
        """Advance the Lamport clock, so that later appends sort after another replica's event."""
        self._clock = max(self._clock, event.clock)

    def recompute_standings(self, ids: Collection[str]) -> None:
        """Recompute these records' standings from their events, and store them."""
        standings = fold(history(self.store, ids)) if ids else {}
        for record_id in standings.keys() & ids:
            self.store.set_standing(record_id, standings[record_id])

    def _append(self, change: Change) -> Event:
        self._clock += 1
        event = Event(
            principal=self.store.principal,
            replica=self._replica,
            position=self._head.position + 1 if self._head else 1,
            previous=self._head.hash if self._head else CHAIN_START,
            clock=self._clock,
            at=self.now,
            change=change,
        )
        encoded = event.encode()
        self._head = self.appended = StoredEvent(
            replica=self._replica, position=event.position, hash=sha256(encoded), encoded=encoded
        )
        self.store.append(event, self._head)
        return event


def affected_by(store: Writer, change: Change) -> set[str]:
    """Return the ids of the record that `change` is about and of all it ever aimed to replace."""
    ids = {record_id for record_id, role in change.mentions() if role is Role.SUBJECT}
    events = map(decode_event, store.events_naming(ids, (Role.SUBJECT,)) if ids else ())
    return ids.union(*(event.change.replaces for event in events if event))


def listing(envelope: Envelope, content: Content | None) -> Listing:
    """Return a record's index entry. `content` is None if the record is forgotten."""
    subject = content and content.subject
    attached = content.attachments if content else {}
    # A manifest only routes tasks to its pack, so it gets no search terms.
    sought = None if envelope.kind is Kind.MANIFEST else content
    terms = index_terms(f"{sought.text}\n{subject or ''}") if sought else ()
    return Listing(
        pack=envelope.pack,
        kind=envelope.kind,
        writer=envelope.writer,
        session=envelope.session,
        at=min(envelope.at, envelope.recorded_at),
        wording=wording(content.text) if content else None,
        subject=wording(subject) if subject else None,
        # Two projects may both call a thread "1".
        thread=f"{envelope.pack}/{content.thread}" if content and content.thread else None,
        terms=(*terms, *attached_terms(attached)) if sought else (),
        traits=traits_of(sought.text, terms) if sought else 0,
        grounded=GROUNDED in attached,
        about_files=not attached.keys().isdisjoint((FILES, CITES, FAILURE)),
    )


def new_salt() -> str:
    """Return 16 random bytes in hex."""
    return os.urandom(16).hex()


def _clock_of(head: StoredEvent) -> int:
    """Return an event's Lamport time, or its position if it cannot be decoded."""
    event = decode_event(head)
    return event.clock if event else head.position
