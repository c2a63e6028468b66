"""Checks the table of trusted keys against what this vault has declared in its ledger."""

from onrecord.ledger.device_key import key_id_of
from onrecord.ledger.verified_records import check_event
from onrecord.model.events import Role
from onrecord.model.keys import Key
from onrecord.model.results import Problem
from onrecord.store.interface import Reader

TOPIC = "keys"


def declared_trust(key: Key) -> str:
    """Return the declaration value for a key's trust: revoked, own_device or trusted."""
    if key.revoked:
        return "revoked"
    return "own_device" if key.own_device else "trusted"


def key_problems(reader: Reader) -> list[Problem]:
    """Return a problem for each key whose row is missing, altered or not as declared.

    Only chains that were sealed here count: each replica decides for itself which keys it trusts.
    """
    stored = reader.events_naming([TOPIC], (Role.TOPIC,))
    events = filter(None, (check_event(row, reader.principal) for row in stored))
    declared = {
        event.change.name: event.change.value
        for event in sorted(events, key=lambda event: event.order)
        if reader.seal(event.replica) is not None
    }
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
