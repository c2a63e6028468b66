"""Converts ledger objects to and from rows, whose columns are the same in every SQL store."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from onrecord.model.canonical import MALFORMED, canonical, timestamp
from onrecord.model.events import StoredEvent
from onrecord.model.keys import Key
from onrecord.model.queries import Candidate, Listing
from onrecord.model.records import Content, Standing, StoredRecord
from onrecord.model.vocabulary import Basis, Status, Trust
from onrecord.store.codes import Codebook

STANDING = "status, trust, basis, pinned, forget_requested, replaced_by, replaced_at"
LISTING = "pack, kind, writer, session, at, wording, subject, thread, lead, traits"
# The second migration adds these columns, so they come after `tick`.
LISTING_FLAGS = "grounded, about_files"

_STATUSES = {status.value: status for status in Status}
_TRUSTS = {trust.value: trust for trust in Trust}


def event(*row: Any) -> StoredEvent:
    """Build a stored event from a row. An optional fifth column is the next event's `previous`."""
    replica, position, event_hash, encoded, *following = row
    return StoredEvent(
        replica=replica,
        position=position,
        hash=event_hash,
        encoded=text_of(encoded),
        next_previous=following[0] if following else None,
    )


def record(record_id: str, envelope: str, *row: Any) -> StoredRecord:
    """Build a stored record from a row. An erased record has no content."""
    text, subject, origin, thread, provenance, attachments, salt = row
    content = None
    if text is not None:
        content = Content(
            text=text,
            subject=subject,
            origin=origin,
            thread=thread,
            provenance=_json_object(provenance),
            attachments=_json_object(attachments) if attachments else {},
        )
    return StoredRecord(id=record_id, envelope=envelope, content=content, salt=salt)


def _json_object(encoded: str) -> dict[str, str]:
    try:
        return dict(json.loads(encoded))
    except MALFORMED:
        # Kept as it is, so that the record fails its check.
        return {"unreadable": encoded}


def standing(row: Sequence[Any]) -> Standing | None:
    """Build a standing from the columns of `STANDING`, or return None if they are invalid."""
    status, trust, basis, pinned, forget_requested, replaced_by, replaced_at = row
    try:
        return Standing(
            status=Status(status),
            trust=Trust(trust),
            basis=Basis(basis),
            pinned=bool(pinned),
            forget_requested=bool(forget_requested),
            replaced_by=tuple(replaced_by.split()),
            replaced_at=replaced_at and datetime.fromisoformat(replaced_at),
        )
    except ValueError:
        return None


def text_of(raw: bytes | str | None) -> Any:
    """Decode a column that was read as bytes, replacing invalid UTF-8. Other values pass."""
    return raw.decode(errors="replace") if isinstance(raw, bytes) else raw


def candidate(row: Sequence[Any]) -> Candidate:
    """Build a search candidate from a row."""
    score, record_id, text, subject, pack, at, serial, status, trust = row
    return Candidate(
        id=record_id,
        score=score,
        text=text_of(text) or "",
        subject=text_of(subject),
        pack=pack,
        at=at,
        serial=serial,
        # A row with an unknown status or trust fails verification later.
        status=_STATUSES.get(status, Status.ACTIVE),
        trust=_TRUSTS.get(trust, Trust.RESEARCHED),
    )


def of_standing(standing: Standing) -> tuple[str | bool | None, ...]:
    """Return a standing's values for the columns of `STANDING`."""
    return (
        standing.status,
        standing.trust,
        standing.basis,
        standing.pinned,
        standing.forget_requested,
        " ".join(standing.replaced_by),
        timestamp(standing.replaced_at) if standing.replaced_at else None,
    )


def of_listing(listing: Listing, codes: Codebook) -> tuple[str | int | None, ...]:
    """Return a listing's values for the columns of `LISTING`, with free text as codes."""
    return (
        listing.pack,
        listing.kind,
        listing.writer,
        listing.session,
        timestamp(listing.at),
        *map(codes.phrase, (listing.wording, listing.subject, listing.thread)),
        codes.terms(listing.terms[:1])[0] if listing.terms else None,
        listing.traits,
    )


def flags_of(listing: Listing) -> tuple[bool, bool]:
    """Return a listing's values for the columns of `LISTING_FLAGS`."""
    return listing.grounded, listing.about_files


def of_content(content: Content) -> tuple[str | None, ...]:
    """Return a record's content as column values, with its mappings as JSON."""
    provenance = canonical(content.provenance) if content.provenance else "{}"
    attached = canonical(dict(content.attachments)) if content.attachments else None
    return content.text, content.subject, content.origin, content.thread, provenance, attached


def key(row: Sequence[Any]) -> Key:
    """Build an enrolled key from a row."""
    key_id, public_key, own_device, revoked_at = row
    return Key(id=key_id, public_key=public_key, own_device=bool(own_device), revoked_at=revoked_at)
