"""Gives a vault back the events that its own key signed, and that a rollback took away.

It all happens in one transaction, because any write in the middle would start another history.
Like `replication.py`, this checks hashes and not senders, so it must not be an entry point.

If the vault was written on after the rollback, there are two branches. One stays as it is, and the
other's changes are appended to it with their own times. A record's id does not depend on its event,
so every record stays what it was.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from onrecord.ledger import key_checks
from onrecord.ledger.chain_repair import ChainRepair
from onrecord.ledger.declarations import declare, declared
from onrecord.ledger.transaction import Transaction, affected_by
from onrecord.ledger.verified_records import check_event, decode_event
from onrecord.model.errors import StoreError
from onrecord.model.events import CHAIN_START, Action, Event, StoredEvent
from onrecord.model.keys import Key
from onrecord.model.value import Value
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.erasure import backup_register, file_cleanup, record_erasure
from onrecord.vault.integrity import replication, trusted_keys
from onrecord.vault.integrity.replication import ChainEntry

# Each declaration is named for the last event of a branch that was given up.
_TOPIC = "recoveries"

Pairs = list[tuple[Event, ChainEntry]]


class Branch(Value):
    """Events of this replica's chain that the ledger lacks, as its own key signed them."""

    shared: int  # how many events it has in common with the ledger
    read: Callable[[], Iterable[Pairs]]  # gives its other events in order, in parts
    public_keys: Mapping[str, str]  # by id, for the keys that it may enrol or revoke


class Rejoined(Value):
    """The result of joining a branch to the ledger."""

    taken: int  # events that came from the branch
    abandoned: frozenset[str]  # the hashes of the events that were appended anew
    replaced: frozenset[str]  # the records that the branch revises
    unknown_keys: tuple[str, ...]  # the ids of keys that have to be enrolled again


def catch_up(context: Context, principal: str, branch: Branch) -> Rejoined | None:
    """Take in a branch that continues the ledger, or return None if the two have parted."""
    with context.transaction_of(ChainRepair, principal) as transaction:
        if transaction.found != branch.shared:
            return None
        taken = _adopt(transaction, branch)
        result = _take_effect(context, transaction, branch, taken, {})
    file_cleanup.settle(context, principal)
    return result


def forget_again(context: Context, principal: str, branch: Branch) -> None:
    """Forget the records that a branch forgets, without taking anything else from it."""
    changes = (event.change for part in branch.read() for event, _ in part)
    ids = {change.record for change in changes if change.record and change.action is Action.FORGET}
    with context.store.reading(principal) as reader:
        held = {i: "target" for i, record in reader.records(ids).items() if record.content}
    if held:
        record_erasure.forget(context, principal, lambda _: held, None)


def rejoin(context: Context, principal: str, branch: Branch, *, keep_own: bool) -> Rejoined:
    """Join a branch and the ledger's own events since they parted into one chain.

    Args:
        keep_own: Leave the ledger's events in place and append the branch's, not the reverse.

    Raises:
        StoreError: The ledger's own events are not as they were signed (`failed_check`).
    """
    with context.transaction_of(ChainRepair, principal) as transaction:
        store, replica = transaction.store, context.key.replica
        own = dict(_events_after(store, replica, branch.shared, transaction.found))
        other = {entry.event.hash: event for part in branch.read() for event, entry in part}
        kept, moved = (own, other) if keep_own else (other, own)
        if not keep_own:
            transaction.rewind(branch.shared)
            _adopt(transaction, branch)
        # An earlier recovery may have appended some of them already.
        present = {(event.at, event.change) for event in kept.values()}
        repeated = [event for event in moved.values() if (event.at, event.change) not in present]
        for event in repeated:
            transaction.repeat(event)
        if moved:
            declare(transaction, _TOPIC, list(moved)[-1], str(branch.shared))
        taken = len(repeated if keep_own else other)
        result = _take_effect(context, transaction, branch, taken, moved)
        transaction.recompute_standings(
            {i for event in own.values() for i in affected_by(store, event.change)}
        )
        context.checkpoints.discard(principal, moved)
    file_cleanup.settle(context, principal)
    return result


def was_renumbered(reader: Reader, replica: str, events: Iterable[StoredEvent]) -> bool:
    """Return whether a recovery has kept all that an earlier form of the chain had changed."""
    if not (recoveries := [e for e in declared(reader, _TOPIC).values() if e.replica == replica]):
        return False
    shared = min(int(event.change.value or 0) for event in recoveries)
    length = next(head.position for head in reader.heads() if head.replica == replica)
    present = {(e.at, e.change) for _, e in _events_after(reader, replica, shared, length)}
    for stored in events:
        held = reader.event(replica, stored.position)
        if not (held and held.hash == stored.hash):
            event = decode_event(stored)
            if not event or (event.at, event.change) not in present:
                return False
    return True


def _adopt(transaction: ChainRepair, branch: Branch) -> int:
    """Put the branch's events at the end of the chain, and return how many there are."""
    count = 0
    for part in branch.read():
        for event, entry in part:
            transaction.adopt(event, entry.event)
        count += len(part)
    return count


def _take_effect(
    context: Context, transaction: Transaction, branch: Branch, taken: int, moved: Iterable[str]
) -> Rejoined:
    """Store the branch's records, and carry out its forgets and changes of trust.

    This can append events, so it comes only once the chain is whole.
    """
    unknown = _restate_keys(transaction, context.key.replica, branch.public_keys)
    replaced: set[str] = set()
    for part in branch.read():
        replaced |= replication.take_effect(context, transaction, part, [e for e, _ in part])
    length = next(h.position for h in transaction.store.heads() if h.replica == context.key.replica)
    backup_register.extend_backups(transaction.store, context.key.replica, branch.shared, length)
    return Rejoined(
        taken=taken, abandoned=frozenset(moved), replaced=frozenset(replaced), unknown_keys=unknown
    )


def _restate_keys(
    transaction: Transaction, replica: str, public_keys: Mapping[str, str]
) -> tuple[str, ...]:
    """Make the table of keys agree with the chain. Return the ids that it cannot hold.

    A declaration names a key by its hash, so one whose public key is nowhere to be found is
    withdrawn.
    """
    listed, unknown = transaction.store.foreign.keys(), []
    events = key_checks.own_declarations(transaction.store, replica)
    revocations = {e.change.name: e.clock for e in reversed(events) if e.change.value == "revoked"}
    for key_id, value in {event.change.name: event.change.value for event in events}.items():
        before = listed.get(key_id)
        if not (public_key := before.public_key if before else public_keys.get(key_id)):
            if value:
                declare(transaction, key_checks.TOPIC, key_id, "")
                unknown.append(key_id)
            continue
        if not value:
            continue
        was_own = any(e.change.name == key_id and e.change.value == "own_device" for e in events)
        key = Key(
            id=key_id,
            public_key=public_key,
            own_device=was_own or bool(before and before.own_device),
            revoked_at=revocations.get(key_id),
        )
        if before and before.revoked:
            key = before
        elif key != before:
            trusted_keys.restate_within(transaction, key)
        # A revocation on either branch is for good, whatever the other went on to say.
        if key_checks.declared_trust(key) != value:
            declare(transaction, key_checks.TOPIC, key_id, key_checks.declared_trust(key))
    return tuple(unknown)


def _events_after(
    reader: Reader, replica: str, shared: int, length: int
) -> Iterator[tuple[str, Event]]:
    """Yield the hash and event at each position after `shared`, raising if one is unsound."""
    last = reader.event(replica, shared)
    previous = last.hash if last else CHAIN_START
    for position in range(shared + 1, length + 1):
        stored = reader.event(replica, position)
        event = stored and check_event(stored, reader.principal)
        if not stored or not event or event.previous != previous:
            raise StoreError(
                "failed_check",
                "The vault's history is not as this device signed it. Run `onrecord verify`.",
            )
        previous = stored.hash
        yield previous, event
