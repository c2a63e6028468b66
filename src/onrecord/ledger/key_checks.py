"""Checks the table of trusted keys against what this vault has declared in its ledger."""

from onrecord.ledger.device_key import key_id_of
from onrecord.ledger.verified_records import check_event
from onrecord.model.events import Event, Role
from onrecord.model.keys import Key
from onrecord.model.results import Problem
from onrecord.store.interface import Reader

TOPIC = "keys"


def declared_trust(key: Key) -> str:
    """Return the declaration value for a key's trust: revoked, own_device or trusted."""
    if key.revoked:
        return "revoked"
    return "own_device" if key.own_device else "trusted"


def own_declarations(reader: Reader, replica: str | None = None) -> list[Event]:
    """Return in order the declarations on keys in chains that were sealed here, or `replica`'s.

    No others count: each replica decides for itself which keys it trusts.
    """
    stored = reader.events_naming([TOPIC], (Role.TOPIC,))
    events = filter(None, (check_event(row, reader.principal) for row in stored))
    own = (e for e in events if e.replica == replica or reader.seal(e.replica) is not None)
    return sorted(own, key=lambda event: event.order)


def key_problems(reader: Reader) -> list[Problem]:
    """Return a problem for each key whose row is missing, altered or not as declared."""
    latest = {event.change.name: event.change.value for event in own_declarations(reader)}
    declared = {key_id: value for key_id, value in latest.items() if value}
    listed = {
        key.id: declared_trust(key)
        for key in reader.foreign.keys().values()
        if _id_matches_key(key)
    }
    return [
        Problem(
            code="key_changed",
            message=f"The trust in key {key_id[:24]} has been edited. Restore from a backup.",
            principal=reader.principal,
        )
        for key_id in sorted({*declared, *reader.foreign.keys()})
        if key_id not in listed or listed[key_id] != declared.get(key_id)
    ]


def _id_matches_key(key: Key) -> bool:
    """Return whether a key's id is the hash of its public key."""
    try:
        return key_id_of(bytes.fromhex(key.public_key)) == key.id
    except ValueError:
        return False
