"""Keeps the origins of destinations in the ledger, so that they outlive a session and sync.

Each origin is a hidden record whose only text is a code of the destination, keyed with the record's
erasable salt. Its permanent event names the origin and one of 1,024 buckets. An erased mark
therefore still shows that *some* destination in its bucket was marked. That confirms no guess, but
it stops the project's files from making any destination in that bucket known. So losing a mark
never makes its destination known.
"""

import hashlib
import hmac
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum

from onrecord.ledger.effective_events import effective_events
from onrecord.ledger.transaction import Transaction, new_salt
from onrecord.ledger.verified_records import check_content, check_envelope, check_event
from onrecord.model import limits
from onrecord.model.events import Action, Change, Event, Role
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.queries import Selection
from onrecord.model.records import Content, Envelope
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Source, Status, Trust
from onrecord.store.interface import Reader

WRITER = "origins"
MOST_KEPT = 10_000
MOST_AT_ONCE = limits.MARKS_AT_ONCE

_ATTACHMENT = "origin"
_BUCKETS = 1_024
_CODE_DIGITS = 16
# Staged records are hidden from every caller, and a manifest is indexed under no term.
_KEPT = Selection(statuses=(Status.STAGED,), kind=Kind.MANIFEST, writer=WRITER)
_EVER_KEPT = _KEPT.replace(statuses=(Status.STAGED, Status.FORGOTTEN))


class Origin(StrEnum):
    """The ways in which a destination came to be known or marked."""

    MARKED = "marked"  # an agent repeated it after outside content
    STATED = "stated"  # the user gave it
    PROJECT = "project"  # the project's own files or commands had it
    ALLOWED = "allowed"  # the user let a call to it run, in one project
    WITHDRAWN = "withdrawn"  # the user has warned against it since


class Origins(Value):
    """What the ledger holds on one destination, as it counts in one project."""

    known: bool = False
    allowed: bool = False
    marked_in: frozenset[str | None] = frozenset()  # the sessions that marked it
    maybe_marked: bool = False  # its bucket has a lost mark, which may have been its own


class _Entry(Value):
    """An origin's event, with its record's envelope, salt and code unless those are lost."""

    event: Event
    envelope: Envelope | None = None
    salt: str = ""
    code: str | None = None  # None once it is erased

    def is_about(self, key: str) -> bool:
        """Return whether this entry is for the destination with this key."""
        return self.code is not None and self.code == _code(self.salt, key)


def is_origin(content: Content) -> bool:
    """Return whether this is the content of one of these hidden records."""
    return _ATTACHMENT in content.attachments


def has_any(reader: Reader) -> bool:
    """Return whether any origin is kept, or ever was."""
    return bool(reader.find(_EVER_KEPT, 1))


def count_erased(reader: Reader) -> int:
    """Return how many of these hidden records have been erased."""
    return reader.count(_KEPT.replace(statuses=(Status.FORGOTTEN,)))


def look_up(reader: Reader, keys: Collection[str], projects: Collection[str]) -> dict[str, Origins]:
    """Return the origins of each destination, which is given as its key."""
    by_topic: dict[str, list[_Entry]] = {}
    for entry in _entries(reader, keys):
        by_topic.setdefault(entry.event.change.topic, []).append(entry)
    packs = tuple(projects) or (DEFAULT_PACK,)
    return {key: _fold_origins(key, by_topic.get(_topic(key), ()), packs) for key in keys}


def record(transaction: Transaction, author: Author, origin: Origin, keys: Collection[str]) -> None:
    """Add an origin to each of these destinations, unless it would change nothing."""
    held = look_up(transaction.store, keys, author.projects) if keys else {}
    new = [key for key, origins in held.items() if _would_change(origin, origins)]
    for key in new[:MOST_AT_ONCE]:
        _add(transaction, author, origin, key)
    if origin is Origin.MARKED:
        # Marks beyond the limit get no record, and only their bucket is declared marked.
        for topic in {_topic(key) for key in new[MOST_AT_ONCE:] if not held[key].maybe_marked}:
            transaction.append(
                Change(action=Action.DECLARE, actor=WRITER, topic=topic, value=origin)
            )
    if new and transaction.store.count(Selection(statuses=(Status.STAGED,))) > MOST_KEPT:
        _erase(transaction, transaction.store.find(_KEPT, MOST_AT_ONCE, MOST_KEPT))


def erase(transaction: Transaction, keys: Collection[str]) -> None:
    """Erase all that is kept on these destinations."""
    entries = [e for e in _entries(transaction.store, keys) if any(map(e.is_about, keys))]
    _erase(transaction, [str(entry.event.change.record) for entry in entries])


def _would_change(origin: Origin, held: Origins) -> bool:
    """Return whether adding `origin` would change what is held on a destination."""
    if origin is Origin.MARKED:
        return not held.known and not held.marked_in
    if origin is Origin.ALLOWED:
        return not held.allowed
    return held.known if origin is Origin.WITHDRAWN else not held.known


def _fold_origins(key: str, entries: Iterable[_Entry], packs: Collection[str]) -> Origins:
    """Fold a bucket's entries into one destination's origins, as they count in these packs."""
    origins = Origins()
    for entry in entries:
        change, envelope = entry.event.change, entry.envelope
        if change.value == Origin.MARKED and entry.code is None:
            origins = origins.replace(maybe_marked=True)
        elif not envelope or not entry.is_about(key):
            continue
        elif change.value in (Origin.MARKED, Origin.WITHDRAWN):
            origins = origins.replace(marked_in=origins.marked_in | {envelope.session})
            if change.value == Origin.WITHDRAWN:
                origins = origins.replace(known=False, allowed=False)
        elif not change.doubted and (change.value == Origin.STATED or envelope.pack in packs):
            allowed = origins.allowed or change.value == Origin.ALLOWED
            origins = origins.replace(known=True, allowed=allowed)
    return origins


def _entries(reader: Reader, keys: Collection[str]) -> Iterator[_Entry]:
    """Yield all that is kept in the buckets of these keys, oldest first and checked."""
    stored = reader.events_naming(set(map(_topic, keys)), (Role.TOPIC,)) if keys else []
    sound = [event for row in stored if (event := check_event(row, reader.principal))]
    events = (
        effective_events(reader, sorted(sound, key=lambda event: event.order), None)
        if sound
        else []
    )
    # A declaration has no record, and so is not among the events that count for records.
    events = [e for e in events if e.change.record] + [e for e in sound if not e.change.record]
    rows = reader.records([e.change.record for e in events if e.change.record]) if events else {}
    for event in events:
        row = rows.get(event.change.record or "")
        envelope = row and check_envelope(row, reader.principal)
        if row and envelope and (content := check_content(row, envelope)):
            yield _Entry(event=event, envelope=envelope, salt=row.salt or "", code=content.text)
        else:
            yield _Entry(event=event)


def _add(transaction: Transaction, author: Author, origin: Origin, key: str) -> None:
    """Store the hidden record for one origin of one destination."""
    salt, now = new_salt(), transaction.now
    content = Content.bare(_code(salt, key))
    content = content.replace(attachments={_ATTACHMENT: "{}"})
    envelope = Envelope(
        principal=author.principal,
        writer=WRITER,
        session=author.session,
        source=Source.AGENT,
        trust=Trust.REPORTED,
        kind=Kind.MANIFEST,
        pack=next(iter(author.projects), DEFAULT_PACK),
        at=now,
        recorded_at=now,
        derived_from=(),
        replaces=(),
        digest=content.digest(salt),
    )
    change = Change(
        action=Action.WRITE,
        actor=WRITER,
        status=Status.STAGED,
        trust=Trust.REPORTED,
        basis=Basis.EXPOSED,
        since=now,
        topic=_topic(key),
        value=origin,
    )
    transaction.add_record(envelope, content, salt, change)


def _erase(transaction: Transaction, ids: Iterable[str]) -> None:
    for record_id in ids:
        transaction.append(Change(action=Action.FORGET, actor=WRITER, record=record_id))
        transaction.store.erase(record_id)


def _topic(key: str) -> str:
    """Return the event topic that names a destination's bucket."""
    digest = hashlib.sha256(key.encode(errors="replace")).digest()
    return f"origins/{int.from_bytes(digest[:2]) % _BUCKETS}"


def _code(salt: str, key: str) -> str:
    """Return the salted code of a destination's key.

    It has only letters, since a long run of digits would be taken for an account number.
    """
    code = hmac.digest(salt.encode(), key.encode(errors="replace"), "sha256").hex()[:_CODE_DIGITS]
    return code.translate(str.maketrans("0123456789", "ghijklmnop"))
