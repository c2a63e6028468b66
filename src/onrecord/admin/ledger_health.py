"""A quick ledger check whose cost does not grow with the ledger.

Only `verify` reads everything.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from onrecord.ledger.checkpoints import UNSIGNED, Checkpoint, sealed_length
from onrecord.ledger.verified_records import check_event, decode_event
from onrecord.model.events import StoredEvent
from onrecord.model.value import Value
from onrecord.store.interface import Reader
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner

TAIL = 50


class LedgerHealth(Value):
    """The result of the quick ledger check."""

    ok: bool
    events: int
    replicas: int
    last_write: datetime | None
    problems: tuple[str, ...]


def ledger_health(owner: Owner) -> LedgerHealth:
    """Check each chain against its checkpoints and seal, and verify its last `TAIL` events."""
    context = context_of(owner)
    # Read first, so that a concurrent write cannot put a checkpoint ahead of the events seen.
    files = context.checkpoints.read_all(owner.principal).values()
    signed = [checkpoint for checkpoint in files if checkpoint]
    problems = ["A signature on the history is not its device's."] * (len(signed) < len(files))
    if context.checkpoints.paths(UNSIGNED, owner.principal):
        problems.append("A write found events that this device had not written.")
    with context.store.reading(owner.principal) as reader:
        heads = reader.heads()
        if not all(checkpoint.matches_ledger(reader) for checkpoint in signed):
            problems.append("Events that were signed have been removed or rewritten.")
        problems += [problem for head in heads for problem in _faults(reader, head, signed)]
    return LedgerHealth(
        ok=not problems,
        events=sum(head.position for head in heads),
        replicas=len(heads),
        last_write=max((event.at for event in map(decode_event, heads) if event), default=None),
        problems=tuple(dict.fromkeys(problems)),
    )


def _faults(reader: Reader, head: StoredEvent, signed: Sequence[Checkpoint]) -> Iterator[str]:
    """Yield the problems of one replica's chain: unsigned additions or a broken tail."""
    lengths = [checkpoint.position for checkpoint in signed if checkpoint.replica == head.replica]
    if (sealed := sealed_length(reader, head.replica)) is not None:
        lengths.append(sealed)
    if lengths and head.position > max(lengths):
        yield "Events were added by something other than their device."
    if not _tail_holds(reader, head):
        yield "A recent event has been edited or removed."


def _tail_holds(reader: Reader, head: StoredEvent) -> bool:
    """Return whether the last `TAIL` events of a chain are valid and linked by hash."""
    expected = head.hash
    for position in range(head.position, max(head.position - TAIL, 0), -1):
        stored = reader.event(head.replica, position)
        event = check_event(stored, reader.principal) if stored else None
        if not stored or not event or stored.hash != expected:
            return False
        expected = event.previous
    return True
