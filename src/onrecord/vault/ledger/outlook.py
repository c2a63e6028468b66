"""Reads what `policy/key_trust.py` needs. A vault without keys or imports pays one empty lookup."""

from collections.abc import Collection

from onrecord.model.canonical import MALFORMED, sha256
from onrecord.model.events import Action, Event, Role
from onrecord.model.keys import Key
from onrecord.model.value import Value
from onrecord.store.interface import Reader


class Supposing(Value):
    """A change that is being prepared, and that nobody else may see yet."""

    key: Key | None = None
    batch: str | None = None


def counted(reader: Reader, events: list[Event], supposing: Supposing | None) -> list[Event]:
    """The events as they count now, or as they will once the change is made."""
    keys = reader.foreign.keys()
    batches = {event.change.batch for event in events if event.change.batch}
    if not (keys or batches or supposing):
        return events
    from onrecord.policy.key_trust import Outlook, effective

    committed = commits_among(reader, batches)
    if supposing and supposing.batch:
        committed.add(supposing.batch)
    if supposing and supposing.key:
        keys[supposing.key.id] = supposing.key
    return effective(events, Outlook(keys=keys, committed=frozenset(committed)))


def commits_among(reader: Reader, batches: Collection[str]) -> set[str]:
    found = set()
    for stored in reader.events_naming(batches, (Role.BATCH,)) if batches else ():
        try:
            change = Event.decode(stored.encoded).change
        except MALFORMED:
            continue
        sound = sha256(stored.encoded) == stored.hash
        if sound and change.action is Action.COMMIT:
            found.add(change.batch)
    return found
