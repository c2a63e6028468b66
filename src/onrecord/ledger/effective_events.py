"""Applies key trust and import commits to events, by the rules in `policy/key_trust.py`.

A vault without keys or imports pays for one empty lookup.
"""

from collections.abc import Collection, Iterator

from onrecord.model.canonical import MALFORMED, sha256
from onrecord.model.events import Action, Event, Role
from onrecord.model.keys import KEY_PREFIX, Key, replica_of_key_id
from onrecord.model.value import Value
from onrecord.store.interface import Reader

# Each declaration is named for a replica and for the key of the device that relayed its chain.
RELAYS = "relays"


class PendingChange(Value):
    """A change of key trust, or an import's commit, that nobody else may see yet."""

    key: Key | None = None
    batch: str | None = None


def effective_events(
    reader: Reader, events: list[Event], pending_change: PendingChange | None
) -> list[Event]:
    """Return the events as they count now, or as they will after `pending_change`."""
    keys = reader.foreign.keys()
    batches = {event.change.batch for event in events if event.change.batch}
    if not (keys or batches or pending_change):
        return events
    from onrecord.policy.key_trust import KeyTrustState, effective

    committed = commits_among(reader, batches)
    if pending_change and pending_change.batch:
        committed.add(pending_change.batch)
    if pending_change and pending_change.key:
        keys[pending_change.key.id] = pending_change.key
    return effective(
        events, KeyTrustState(keys=with_relayed(reader, keys), committed=frozenset(committed))
    )


def with_relayed(reader: Reader, keys: dict[str, Key]) -> dict[str, Key]:
    """Return the keys plus a revoked stand-in for each replica relayed by a revoked device.

    Whoever stole that device could have made the replica up. A replica whose own key is enrolled
    gets no stand-in.
    """
    if not any(key.revoked for key in keys.values()):
        return keys
    enrolled = set(map(replica_of_key_id, keys))
    doubted = {
        KEY_PREFIX + replica: keys[sender].replace(id=KEY_PREFIX + replica)
        for replica, sender in relays(reader)
        if replica not in enrolled and sender in keys and keys[sender].revoked
    }
    return keys | doubted


def relays(reader: Reader) -> set[tuple[str, str]]:
    """Return (replica, sender's key id) for each replica that was accepted without its key."""
    events = _intact_events(reader, [RELAYS], Role.TOPIC)
    own = (event.change for event in events if reader.seal(event.replica) is not None)
    return {(change.name.partition(" ")[0], change.value) for change in own}


def commits_among(reader: Reader, batches: Collection[str]) -> set[str]:
    """Return the ids of those import batches that have been committed."""
    changes = (event.change for event in _intact_events(reader, batches, Role.BATCH))
    return {change.batch for change in changes if change.action is Action.COMMIT}


def _intact_events(reader: Reader, names: Collection[str], role: Role) -> Iterator[Event]:
    """Yield the events that name one of `names` in this role and match their own hash."""
    for stored in reader.events_naming(names, (role,)) if names else ():
        try:
            event = Event.decode(stored.encoded)
        except MALFORMED:
            continue
        if sha256(stored.encoded) == stored.hash:
            yield event
