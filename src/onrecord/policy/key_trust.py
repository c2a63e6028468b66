"""Adjusts events for the keys that the owner trusts now and the imports that have finished.

`fold` runs on the adjusted events, so revoking a key needs no event for each record. An imported
record's write is stored as `staged`, so code that skipped this step would show nothing.

Invariants:
- Nothing of an import counts until its commit is among the events.
- Once anyone has signed a record, its unsigned admissions no longer count.
- Only the key of one of the owner's devices can carry trust above `reported`.
- No key's standing undoes a `forget`.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

from onrecord.model.events import Action, Change, Event
from onrecord.model.keys import Key, replica_of_key_id
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Reason, Status, Trust
from onrecord.policy.fold import without_undone

_CLAIMS = (Action.WRITE, Action.ADMIT)
# A retired record can still be read as history.
_ADMITTING = (Action.APPROVE, Action.RETIRE)


class KeyTrustState(Value):
    """The known keys and the committed import batches, which decide how events count."""

    keys: Mapping[str, Key]
    committed: frozenset[str] = frozenset()

    @cached_property
    def _doubted(self) -> dict[str, Key]:
        keys = (key for key in self.keys.values() if key.revoked or not key.own_device)
        return {replica_of_key_id(key.id): key for key in keys}

    def doubted_key(self, replica: str) -> Key | None:
        """Return a replica's key if it is revoked or not one of the owner's devices."""
        return self._doubted.get(replica)

    def signer_of(self, event: Event) -> Key | None:
        """Return the key that signed an event, or None if it is unknown or revoked.

        A replica trusts its own key even if that is not listed.
        """
        key = self.keys.get(event.change.signer)
        if key is None and replica_of_key_id(event.change.signer) == event.replica:
            return Key(id=event.change.signer, public_key="", own_device=True)
        return key if key and not key.revoked else None


def effective(events: Sequence[Event], trust_state: KeyTrustState) -> list[Event]:
    """Return the events as they count now. They are given and returned in order."""
    by_record: dict[str | None, list[Event]] = {}
    for event in events:
        if counted := _limit_to_replica_trust(event, trust_state):
            by_record.setdefault(event.change.record, []).append(counted)
    finished = [[e for e in own if _has_finished(e, trust_state)] for own in by_record.values()]
    verified = {e.change.record for own in finished for e in own if _is_signed_claim(e)}
    settled = [
        event for own in finished for event in _resolve_admissions(own, trust_state, verified)
    ]
    return sorted(settled, key=lambda event: event.order)


def _limit_to_replica_trust(event: Event, trust_state: KeyTrustState) -> Event | None:
    """Return the event limited to what its replica may do, or None if it is ignored.

    Of a doubted replica only forgets and writes count. Its writes lose their pin, their
    replacements and any vouched trust, and are quarantined if its key is revoked.
    """
    key, change = trust_state.doubted_key(event.replica), event.change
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


def _has_finished(event: Event, trust_state: KeyTrustState) -> bool:
    """Return whether an event counts, given the imports that have been committed.

    The write of an unfinished import is kept, since it is what makes its record `staged`.
    """
    change = event.change
    return (
        not change.batch or change.batch in trust_state.committed or change.action is Action.WRITE
    )


def _is_signed_claim(event: Event) -> bool:
    return bool(event.change.signer) and event.change.action in _CLAIMS


def _resolve_admissions(
    own: list[Event], trust_state: KeyTrustState, verified: set[str | None]
) -> list[Event]:
    """Return one record's events, with its writes and admissions reduced to one write.

    Args:
        verified: The ids of signed records, which an unsigned record may not replace.
    """
    claims = [event for event in own if event.change.action in _CLAIMS]
    others = [
        e for e in own if e.change.action not in _CLAIMS and _speaks_for_owner(e, trust_state)
    ]
    write = next((event for event in claims if event.change.action is Action.WRITE), None)
    if write is None:
        return []
    if not write.change.batch:
        return [write, *others]
    if write.change.batch not in trust_state.committed:
        return [write, *(event for event in others if event.change.action is Action.FORGET)]
    claims = list(filter(_is_signed_claim, claims)) or claims
    live = [event for event in claims if not event.change.signer or trust_state.signer_of(event)]
    change = _best([_admission(event, trust_state) for event in live or claims])
    if not change.signer:
        change = change.replace(replaces=tuple(i for i in change.replaces if i not in verified))
    if not live and all(e.change.action is not Action.CONFIRM for e in without_undone(others)):
        change = change.replace(status=Status.QUARANTINED, reasons=(Reason.KEY_REVOKED,))
        others = _without_early_approvals(others, claims, trust_state)
    return [write.replace(change=change.replace(derived_from=write.change.derived_from)), *others]


def _speaks_for_owner(event: Event, trust_state: KeyTrustState) -> bool:
    """Return whether an event is unsigned, or signed by a current device of the owner's."""
    if not event.change.signer:
        return True
    key = trust_state.signer_of(event)
    return key is not None and key.own_device


def _admission(claim: Event, trust_state: KeyTrustState) -> Change:
    """Return the plain write that an imported write or admission amounts to now."""
    change = claim.change.replace(action=Action.WRITE, status=claim.change.admits)
    key = trust_state.signer_of(claim) if change.signer else None
    if key and key.own_device and change.keeps:
        return change.replace(trust=change.keeps)
    return change.replace(basis=Basis.SIGNED if change.signer else Basis.IMPORTED, pinned=False)


def _best(admissions: list[Change]) -> Change:
    """Return the best admission: active first, then the most trusted, then the latest.

    A further admission therefore never lowers a record's standing.
    """
    ranks = tuple(Trust)
    return min(
        reversed(admissions),
        key=lambda change: (change.status is not Status.ACTIVE, ranks.index(change.trust)),
    )


def _without_early_approvals(
    others: list[Event], claims: list[Event], trust_state: KeyTrustState
) -> list[Event]:
    """Drop approvals given before the key was revoked, which may have relied on the key."""
    keys = (trust_state.keys.get(claim.change.signer) for claim in claims)
    since = max((key.revoked_at or 0 for key in keys if key), default=0)
    return [e for e in others if e.change.action not in _ADMITTING or e.clock > since]
