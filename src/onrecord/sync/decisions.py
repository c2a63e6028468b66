"""Decides what to accept, block and relay, and what is a fork, without files or a clock.

Invariants:
- Only files from an enrolled, unrevoked own device are accepted, and only for this principal.
- Another device's chain grows from its end, without gaps, and never changes.
- An enrolled device's events need its own signature, whoever relays them.
- Only a replica's own signatures can show that it forked. A relay's claim cannot stop it.
- A missing, old or expired head is harmless: batches are verified on their own, and only add.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from onrecord.ledger.checkpoints import Checkpoint
from onrecord.model.events import Action, Event
from onrecord.model.keys import KEY_PREFIX, Key, replica_of_key_id
from onrecord.model.value import Value
from onrecord.sync.signed_manifests import Batch, BatchManifest, DeviceHead

HEAD_LASTS = timedelta(days=14)
# Small batches are merged once they add up to one of these, so an event is rewritten three times.
MERGED_AT = (1_000, 100, 10)

Span = tuple[int, int]  # the first position and the last

_ABOUT_A_RECORD = (Action.APPROVE, Action.REJECT, Action.CONFIRM, Action.RETIRE, Action.HOLD)


class DeviceKeyring(Value):
    """This device's key id, and the keys that the principal has enrolled or revoked."""

    principal: str
    own_key: str  # its id
    keys: Mapping[str, Key]

    @property
    def own(self) -> str:
        """This device's replica id."""
        return replica_of_key_id(self.own_key)

    @cached_property
    def _by_replica(self) -> dict[str, Key]:
        return {replica_of_key_id(key.id): key for key in self.keys.values()}

    @property
    def devices(self) -> dict[str, Key]:
        """The keys of the owner's other unrevoked devices, by replica."""
        return {r: key for r, key in self._by_replica.items() if key.own_device and not key.revoked}

    @property
    def revoked(self) -> tuple[str, ...]:
        """The revoked public keys, sorted."""
        return tuple(sorted(key.public_key for key in self.keys.values() if key.revoked))

    def key_of(self, replica: str) -> Key | None:
        """Return the replica's key, or None if it is unknown."""
        return self._by_replica.get(replica)

    def name_of(self, replica: str) -> str:
        """Return the replica's key id, or for an unknown key the prefix that the replica gives."""
        key = self.key_of(replica)
        return self.own_key if replica == self.own else key.id if key else KEY_PREFIX + replica

    def is_revoked(self, replica: str) -> bool:
        """Return whether the replica's key is known and revoked."""
        return (key := self.key_of(replica)) is not None and key.revoked


def refusal(keyring: DeviceKeyring, manifest: BatchManifest) -> str | None:
    """Return the problem code if a manifest's sender or principal is unacceptable, or None."""
    return sender_refusal(keyring, manifest.key_id, manifest.principal)


def sender_refusal(keyring: DeviceKeyring, key_id: str, principal: str) -> str | None:
    """Return the problem code if a file of this key, for this principal, is unacceptable."""
    if key_id != keyring.own_key:
        key = keyring.keys.get(key_id)
        if key and key.revoked:
            return "revoked_sender"
        if not key or not key.own_device:
            return "unknown_sender"
    return None if principal == keyring.principal else "other_principal"


def shows_fork(keyring: DeviceKeyring, signed: Checkpoint, held: str | None) -> bool:
    """Return whether a signed checkpoint proves that its chain has forked.

    A checkpoint beyond the end of this device's own chain counts, since the next write would
    contradict it. `recovery.py` says when the device catches up instead.

    Args:
        held: The ledger's hash at the checkpoint's position, or None if it has no such event.
    """
    if held is None:
        return signed.replica == keyring.own
    return held != signed.hash and not keyring.is_revoked(signed.replica)


def keeps_own_branch(own: str, ours: set[str], theirs: set[str]) -> bool | None:
    """Return whether the ledger's branch of this device's chain stays, or None if neither can.

    No device gives up events that it has taken in, so a branch that another one holds must stay.
    If none is known to hold either, the one that has been published may be on its way to them.

    Args:
        ours: The devices whose files show the ledger's branch.
        theirs: Those whose files show the other.
    """
    if theirs - {own}:
        return None if ours - {own} else False
    return bool(ours)


def head_objection(head: DeviceHead, remembered_version: int, now: datetime) -> str | None:
    """Return the problem code for a head that is rolled back or expired, or None.

    The version is checked first, so that a rollback is still seen once both heads have expired.
    """
    if head.version < remembered_version:
        return "older_head"
    return "expired_head" if has_expired(head.issued_at, now) else None


def has_expired(issued_at: datetime, now: datetime) -> bool:
    """Return whether a head issued at that time is older than `HEAD_LASTS`."""
    return now - issued_at > HEAD_LASTS


def obstacle(keyring: DeviceKeyring, batch: Batch, length: int, *, proven: bool) -> str | None:
    """Return why a batch cannot yet be added to a chain of this length, or None if it can.

    Args:
        proven: Whether a signature by the chain's own replica covers the batch.
    """
    key = keyring.key_of(batch.replica)
    # A sender that has revoked the key too holds only what it had accepted by then.
    if key and key.revoked and key.public_key not in batch.revoked:
        return "revoked_dependency"
    if batch.first > length + 1:
        return "missing_dependency"
    return "unproven" if key and not key.revoked and not proven else None


def outstanding(batch: Batch, lengths: Mapping[str, int]) -> list[str]:
    """Return the other chains of which the sender had more. The batch may depend on them."""
    others = (replica for replica in batch.lengths if replica != batch.replica)
    return [replica for replica in others if batch.lengths[replica] > lengths.get(replica, 0)]


def needed_by(event: Event) -> tuple[str, ...]:
    """Return the ids of the records that an event depends on. A forget depends on none."""
    change = event.change
    if change.action is Action.WRITE:
        return (*change.derived_from, *change.replaces)
    about = change.record if change.action in _ABOUT_A_RECORD else None
    return (about, *change.replaces) if about else ()


def ready_count(events: Sequence[Event], is_known: Callable[[str], bool]) -> int:
    """Count the leading events that depend only on known records or on earlier events."""
    written: set[str | None] = set()
    for count, event in enumerate(events):
        if not all(needed in written or is_known(needed) for needed in needed_by(event)):
            return count
        written.add(event.change.record)
    return len(events)


def first_wanted(
    keyring: DeviceKeyring, replica: str, length: int, heads: Mapping[str, DeviceHead]
) -> int:
    """Return the first position of a chain that this device should publish.

    That is 1 for its own chain and for one that its author has lost, and past the end for a chain
    that no device needs relayed.
    """
    if replica == keyring.own or (replica in heads and replica in heads[replica].lacks):
        return 1
    starts = [
        heads[device].lengths.get(replica, 0) + 1 if device in heads else 1
        for device in keyring.devices.keys() - {replica}
        if not _is_served(keyring, device, replica, length, heads)
    ]
    return min(starts, default=length + 1)


def _is_served(
    keyring: DeviceKeyring, device: str, replica: str, length: int, heads: Mapping[str, DeviceHead]
) -> bool:
    """Return whether `device` gets `length` events of the chain directly from its author."""
    source, reader = heads.get(replica), heads.get(device)
    if source is None or replica not in keyring.devices or source.lengths.get(replica, 0) < length:
        return False
    listens = reader is None or (replica in reader.readers and replica not in reader.lacks)
    return device in source.readers and listens


def gaps(wanted: Span, covered: Iterable[Span]) -> Iterator[Span]:
    """Yield the parts of `wanted` that no span in `covered` includes."""
    start, end = wanted
    for first, last in sorted(covered):
        if start < first and start <= end:
            yield start, min(first - 1, end)
        start = max(start, last + 1)
    if start <= end:
        yield start, end


def merged(span: Span, mergeable: Iterable[Span]) -> Span:
    """Widen the span over the small batches just before it, if they reach a `MERGED_AT` size."""
    starts = {last + 1: first for first, last in mergeable}
    for size in MERGED_AT:
        first, last = span
        while first in starts and first - starts[first] < size:
            first = starts[first]
        if last - first + 1 >= size:
            return first, last
    return span


def lacking(
    keyring: DeviceKeyring, lengths: Mapping[str, int], heads: Collection[DeviceHead]
) -> tuple[str, ...]:
    """Return the other replicas whose chains are longer in some head than they are here."""
    ahead = {r for head in heads for r, n in head.lengths.items() if n > lengths.get(r, 0)}
    return tuple(sorted(ahead - {keyring.own}))
