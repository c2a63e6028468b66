"""Manages the owner's trust in other keys. Nothing else changes it, and no agent can call this.

Reads consult the store's key table. Each change is also declared in the ledger, where `audit` shows
it and `verify` checks the table against it.
"""

from collections.abc import Iterator

from onrecord.ledger.declarations import declare
from onrecord.ledger.device_key import key_id_of
from onrecord.ledger.effective_events import RELAYS, PendingChange, relays
from onrecord.ledger.key_checks import TOPIC, declared_trust
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import decode_event
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change, Event, Role
from onrecord.model.keys import KEY_PREFIX, Key, replica_of_key_id
from onrecord.model.limits import SHORTEST_ID
from onrecord.model.records import OWNER, Standing
from onrecord.model.vocabulary import Basis, Reason, Status
from onrecord.store.interface import Reader
from onrecord.store.spool import Spool
from onrecord.vault.context import Context
from onrecord.vault.integrity.bulk_update import BulkUpdate, arrivals, in_batches

# A clock value later than every event. It stands in for a revocation that is being prepared.
_AFTER_ALL_EVENTS = 1 << 62
_OWNERS_WORD = (Basis.OWNER, Basis.CONFIRMED, Basis.USERS_WORDS)


def known(context: Context, principal: str) -> dict[str, Key]:
    """Return the enrolled keys by id, including revoked ones."""
    with context.store.reading(principal) as reader:
        return reader.foreign.keys()


def verification_keys(context: Context, principal: str) -> dict[str, Key]:
    """Return the enrolled keys and this vault's own, by id."""
    own = Key(id=context.key.id, public_key=context.key.public_key.hex(), own_device=True)
    return known(context, principal) | {own.id: own}


def trust(context: Context, principal: str, public_key: bytes, *, own_device: bool) -> Key:
    """Enrol a key, or promote an enrolled key to that of an own device, and return it.

    Raises:
        InputError: If the key is this vault's own, is revoked, or would be demoted from an own
            device's.
    """
    key = Key(id=key_id_of(public_key), public_key=public_key.hex(), own_device=own_device)
    _refuse_own(context, key.id, "needs no enrolling. Give the other device's key")
    before = known(context, principal).get(key.id)
    if before and before.revoked:
        raise _revoked_for_good()
    if before and before.own_device and not own_device:
        raise InputError(
            "own_device",
            "That key is trusted as one of your devices. If it is not one, revoke it.",
        )
    if before != key:
        _KeyChange(key).run(context, principal)
    return key


def named(context: Context, principal: str, given: str) -> Key:
    """Return the key whose id is or starts with `given`. It may be this vault's own.

    Raises:
        InputError: If the prefix is too short, or matches no key or several.
    """
    start = KEY_PREFIX + given.strip().lower().removeprefix(KEY_PREFIX)
    if len(start) < len(KEY_PREFIX) + SHORTEST_ID:
        raise InputError("not_found", f"Give at least {SHORTEST_ID} digits of the key's id.")
    matches = [
        key for key in verification_keys(context, principal).values() if key.id.startswith(start)
    ]
    if not matches:
        raise InputError(
            "not_found", "No key that you have trusted has that id. See `onrecord key list`."
        )
    if len(matches) > 1:
        raise InputError("ambiguous_id", "Several keys start with that id. Give more of it.")
    return matches[0]


def revoke(context: Context, principal: str, given: str) -> tuple[Key, int]:
    """Revoke a key for good. Return it, and the number of records taken out of use."""
    key = named(context, principal, given)
    _refuse_own(context, key.id, "cannot be revoked here. Revoke it on your other devices")
    if key.revoked:
        return key, 0
    change = _KeyChange(key.replace(revoked_at=_AFTER_ALL_EVENTS))
    change.run(context, principal)
    return known(context, principal)[change.key.id], change.withdrawn


def adopt_revocation(context: Context, principal: str, public_key: bytes) -> None:
    """Record as revoked a key that was never enrolled here, but that an own device revoked."""
    key = Key(id=key_id_of(public_key), public_key=public_key.hex(), revoked_at=_AFTER_ALL_EVENTS)
    _KeyChange(key).run(context, principal)


def note_relay(context: Context, principal: str, replica: str, sender: str) -> None:
    """Declare that `sender` relays a replica, unless that is on record or the chain is local.

    Call this before accepting events of an unenrolled replica on the sender's word.
    """
    with context.store.reading(principal) as reader:
        if (replica, sender) in relays(reader) or reader.seal(replica) is not None:
            return
    with context.transaction(principal) as transaction:
        declare(transaction, RELAYS, f"{replica} {sender}", sender)


def revoke_within(transaction: Transaction, key: Key) -> int:
    """Revoke a key in an open transaction, and return the number of records taken out of use.

    Unlike `revoke`, this holds the write lock throughout, so it suits a vault that nobody else is
    using.
    """
    change = _KeyChange(key.replace(revoked_at=_AFTER_ALL_EVENTS))
    change.set_standings(transaction)
    change.apply(transaction)
    return change.withdrawn


def restate_within(transaction: Transaction, key: Key) -> None:
    """Enrol, promote or revoke a key whose declaration is in the ledger already."""
    change = _KeyChange(key)
    change.set_standings(transaction)
    transaction.store.foreign.put_key(key)
    change.hold_tainted(transaction)


class _KeyChange(BulkUpdate):
    """A `BulkUpdate` that enrols, promotes or revokes a key.

    After `prepare`, `withdrawn` is the number of records that the change takes out of use.
    """

    def __init__(self, key: Key) -> None:
        super().__init__(PendingChange(key=key))
        self.key = key
        self.withdrawn = 0
        self._tainted: list[str] = []

    def prepare(self, reader: Reader, standings: Spool[Standing]) -> None:
        if (before := reader.foreign.keys().get(self.key.id)) and before.revoked:
            raise _revoked_for_good()
        with Spool[bool]() as fallen:
            for ids in in_batches(self._touched(reader)):
                self.predict_standings(reader, dict.fromkeys(ids), standings)
                for record_id, now in reader.standings(ids).items():
                    if now.status.admitted and standings[record_id].status is Status.QUARANTINED:
                        fallen[record_id] = True
            self._tainted = list(_derived_from(reader, fallen))
            self.withdrawn = sum(held for _, held in fallen.items())

    def is_invalidated_by(self, event: Event, standings: Spool[Standing]) -> bool:
        parents = event.change.derived_from
        derived = any(parent in standings or parent in self._tainted for parent in parents)
        return derived or super().is_invalidated_by(event, standings)

    def apply(self, transaction: Transaction) -> None:
        declare(transaction, TOPIC, self.key.id, declared_trust(self.key))
        declaration = transaction.appended and decode_event(transaction.appended)
        revoked_at = declaration.clock if declaration and self.key.revoked else None
        transaction.store.foreign.put_key(self.key.replace(revoked_at=revoked_at))
        self.hold_tainted(transaction)

    def set_standings(self, transaction: Transaction) -> None:
        """Prepare the change and store the new standings, all under the write lock."""
        with Spool[Standing]() as standings:
            self.prepare(transaction.store, standings)
            for record_id, standing in standings.items():
                transaction.store.set_standing(record_id, standing)

    def hold_tainted(self, transaction: Transaction) -> None:
        """Quarantine what was derived from the records that the change takes out of use."""
        for record_id in self._tainted:
            reasons = (Reason.HELD_ANCESTOR,)
            transaction.append(
                Change(action=Action.HOLD, actor=OWNER, record=record_id, reasons=reasons)
            )

    def _touched(self, reader: Reader) -> Iterator[str]:
        """Yield the records that the key signed, relayed or acted on, and what they replace."""
        relayed = (replica for replica, sender in relays(reader) if sender == self.key.id)
        replicas = [replica_of_key_id(self.key.id), *relayed]
        found = arrivals(reader, 0, lambda encoded: any(map(encoded.__contains__, replicas)))
        signed = (event for _, event in found)
        for events in in_batches(signed):
            ids = {event.change.record for event in events if event.change.record}
            yield from ids
            for stored in reader.events_naming(ids, (Role.SUBJECT,)):
                if event := decode_event(stored):
                    yield from event.change.replaces


def _derived_from(reader: Reader, fallen: Spool[bool]) -> Iterator[str]:
    """Yield the admitted records derived from those in `fallen`, and add them to it.

    What agents made from withdrawn records must not keep their words in use. Records that rest on
    the owner's or the user's word are exempt.
    """
    for page in fallen.pages():
        events = filter(None, map(decode_event, reader.events_naming(page, (Role.PARENT,))))
        children = {e.change.record or "" for e in events if e.change.action is Action.WRITE}
        for child, standing in reader.standings(children).items():
            if child not in fallen and standing.basis not in _OWNERS_WORD:
                fallen[child] = standing.status.admitted
                if standing.status.admitted:
                    yield child


def _refuse_own(context: Context, key_id: str, remedy: str) -> None:
    if key_id == context.key.id:
        raise InputError("own_key", f"That is this vault's own key, which {remedy}.")


def _revoked_for_good() -> InputError:
    return InputError("key_revoked", "That key is revoked, for good. Ask its holder for a new one.")
