"""Says which records can grow too old to rely on, and from when their age counts."""

from datetime import datetime

from onrecord.ledger.verified_records import events_of
from onrecord.model.events import Action
from onrecord.model.expiry import NEVER, stated_expiry
from onrecord.model.records import OWNER
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind
from onrecord.store.interface import Reader

HISTORY = (Kind.STATE, Kind.EVENT, Kind.EPISODE)
_LASTING = (*HISTORY, Kind.PREFERENCE, Kind.PROCEDURE)


def can_age(record: Record) -> bool:
    """Return whether a record can go stale with age: it is not pinned or of a lasting kind.

    Nor does one age that says how long it holds.
    """
    has_term = record.expires_at or stated_expiry(record._attachments) == NEVER
    return not (record.pinned or has_term) and record.kind not in _LASTING


def affirmed_at(reader: Reader, record: Record) -> datetime:
    """Return when a record was stated, or when the owner last confirmed or repeated it."""
    affirmed = (
        event.at
        for event in events_of(reader, record.id)
        if event.change.actor == OWNER and event.change.action in (Action.CONFIRM, Action.REPEAT)
    )
    return max((record.at, *affirmed))
