"""What events count for, given the keys that the owner trusts now and the imports that finished.

`fold` adds up whatever this leaves, so a revocation needs no event for each record. An imported
record's write is `staged` as it stands, and so code that skipped this step would show nothing.

Invariants:
- Nothing of an import counts until its commit is among the events.
- Once anyone has signed a record, its unsigned admissions no longer count.
- Only the key of one of the owner's devices can carry trust above `reported`.
- No key's standing undoes a `forget`.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

from onrecord.model.events import Action, Change, Event
from onrecord.model.keys import Key, replica_named
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Reason, Status, Trust

_CLAIMS = (Action.WRITE, Action.ADMIT)
# A retired record can still be read as history.
_ADMITTING = (Action.APPROVE, Action.RETIRE)


class KeyTrustState(Value):
    """The state outside a record's own events on which their worth depends."""

    keys: Mapping[str, Key]
    committed: frozenset[str] = frozenset()

    @cached_property
    def _doubted(self) -> dict[str, Key]:
        keys = (key for key in self.keys.values() if key.revoked or not key.own_device)
        return {replica_named(key.id): key for key in keys}

    def doubted_key(self, replica: str) -> Key | None:
        """The key of a replica that does not speak for the owner."""
        return self._doubted.get(replica)

    def signer_of(self, event: Event) -> Key | None:
        """The key behind an event's signature, if it is trusted now. A replica trusts its own."""
        key = self.keys.get(event.change.signer)
        if key is None and replica_named(event.change.signer) == event.replica:
            return Key(id=event.change.signer, public_key="", own_device=True)
        return key if key and not key.revoked else None


def effective(events: Sequence[Event], outlook: KeyTrustState) -> list[Event]:
    """The events as they count now. They are given and returned in order."""
    by_record: dict[str | None, list[Event]] = {}
    for event in events:
        if counted := _as_its_replica_counts(event, outlook):
            by_record.setdefault(event.change.record, []).append(counted)
    finished = [[e for e in own if _has_finished(e, outlook)] for own in by_record.values()]
    verified = {e.change.record for own in finished for e in own if _is_signed_claim(e)}
    settled = [event for own in finished for event in _settled(own, outlook, verified)]
    return sorted(settled, key=lambda event: event.order)


def _as_its_replica_counts(event: Event, outlook: KeyTrustState) -> Event | None:
    key, change = outlook.doubted_key(event.replica), event.change
    if key is None or change.action is Action.FORGET:
        return event
    if change.action is not Action.WRITE:
        return None
    lowered = change.replace(pinned=False, replaces=(), keeps=None, signer="", doubted=True)
    if change.trust and change.trust.vouched:
        lowered = lowered.replace(trust=Trust.REPORTED, basis=Basis.SIGNED)
    is_origin = bool(change.topic)  # of a destination; such a record stays hidden
    if key.revoked and not is_origin:
        held = "admits" if change.batch else "status"
        lowered = lowered.replace(**{held: Status.QUARANTINED}, reasons=(Reason.KEY_REVOKED,))
    return event.replace(change=lowered)


def _has_finished(event: Event, outlook: KeyTrustState) -> bool:
    """An unfinished write stays, since it is what makes its record `staged`."""
    change = event.change
    return not change.batch or change.batch in outlook.committed or change.action is Action.WRITE


def _is_signed_claim(event: Event) -> bool:
    return bool(event.change.signer) and event.change.action in _CLAIMS


def _settled(own: list[Event], outlook: KeyTrustState, verified: set[str | None]) -> list[Event]:
    """One record's events, with its claims to admission made into one plain write."""
    claims = [event for event in own if event.change.action in _CLAIMS]
    others = [e for e in own if e.change.action not in _CLAIMS and _is_heeded(e, outlook)]
    write = next((event for event in claims if event.change.action is Action.WRITE), None)
    if write is None:
        return []
    if not write.change.batch:
        return [write, *others]
    if write.change.batch not in outlook.committed:
        return [write, *(event for event in others if event.change.action is Action.FORGET)]
    claims = list(filter(_is_signed_claim, claims)) or claims
    live = [event for event in claims if not event.change.signer or outlook.signer_of(event)]
    change = _best([_admission(event, outlook) for event in live or claims])
    if not change.signer:
        change = change.replace(replaces=tuple(i for i in change.replaces if i not in verified))
    if not live and not any(event.change.action is Action.CONFIRM for event in others):
        change = change.replace(status=Status.QUARANTINED, reasons=(Reason.KEY_REVOKED,))
        others = _without_early_approvals(others, claims, outlook)
    return [write.replace(change=change.replace(derived_from=write.change.derived_from)), *others]


def _is_heeded(event: Event, outlook: KeyTrustState) -> bool:
    """A decision that came with a signature is the owner's only while the key is."""
    if not event.change.signer:
        return True
    key = outlook.signer_of(event)
    return key is not None and key.own_device


def _admission(claim: Event, outlook: KeyTrustState) -> Change:
    change = claim.change.replace(action=Action.WRITE, status=claim.change.admits)
    key = outlook.signer_of(claim) if change.signer else None
    if key and key.own_device and change.keeps:
        return change.replace(trust=change.keeps)
    return change.replace(basis=Basis.SIGNED if change.signer else Basis.IMPORTED, pinned=False)


def _best(admissions: list[Change]) -> Change:
    """In use before held, then the most trusted, then the latest, so that none is ever lowered."""
    ranks = tuple(Trust)
    return min(
        reversed(admissions),
        key=lambda change: (change.status is not Status.ACTIVE, ranks.index(change.trust)),
    )


def _without_early_approvals(
    others: list[Event], claims: list[Event], outlook: KeyTrustState
) -> list[Event]:
    """An approval given while the key was good may have rested on the key."""
    keys = (outlook.keys.get(claim.change.signer) for claim in claims)
    since = max((key.revoked_at or 0 for key in keys if key), default=0)
    return [e for e in others if e.change.action not in _ADMITTING or e.clock > since]
