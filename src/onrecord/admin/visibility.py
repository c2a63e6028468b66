"""Finds out whether agents are shown a record, and what stands in the way if they are not."""

from collections.abc import Iterator
from enum import Enum, auto

from onrecord.delivery.delivery_gate import DeliveryGate
from onrecord.delivery.journal_filter import is_old_entry
from onrecord.hooks.turn_state import trial_sessions
from onrecord.ledger.muted_records import muted_among
from onrecord.model.errors import InputError
from onrecord.model.expiry import has_expired
from onrecord.model.host_memory import read_host_memory_link
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.results import AuditEntry, Record
from onrecord.model.rights import EVERY
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Status
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.workspace.off_switch import OffSwitch

_READS_SEARCHED = 200


class Obstacle(Enum):
    """What keeps a record, or a part of it, from an agent that has not searched for it."""

    HELD = auto()
    REJECTED = auto()
    REPLACED = auto()
    MANIFEST = auto()
    EXPIRED = auto()
    MUTED = auto()
    UNGROUNDED = auto()
    STRICT = auto()
    INVALID_SETTINGS = auto()  # which count as strict
    SETTLED = auto()
    # With the rest it is still shown in part, in some places or to some agents.
    PARTLY_GROUNDED = auto()
    OLD_ENTRY = auto()
    OTHER_PROJECT = auto()
    SWITCHED_OFF = auto()
    NO_RIGHT = auto()


class Visibility(Value):
    """How a record reaches agents."""

    is_shown: bool  # some agent may be shown it, or a part of it, without searching
    obstacles: tuple[Obstacle, ...]
    denied_agents: tuple[str, ...]  # `EVERY` stands for all that have no right of their own
    is_host_memory: bool  # the agent that wrote it loads it from its own memory
    last_given: AuditEntry | None


def visibility(owner: Owner, record: Record, folder: str | None) -> Visibility:
    """Return how a record reaches agents, as seen from `folder`. The hooks' own gate decides."""
    context, author = owner_parts(owner)
    with context.store.reading(owner.principal) as reader:
        gate = DeliveryGate(context, reader, author.replace(projects=None), frozenset())
        is_shown = bool(gate.load([record.id])) and not gate.is_settled(record)
        found, denied = list(_obstacles(context, gate, record)), _denied(reader, record.pack)
    if record.status is Status.ACTIVE:
        is_elsewhere = record.pack not in (author.projects or ())
        found += [Obstacle.OTHER_PROJECT] * (
            is_elsewhere and record.pack.startswith(PROJECT_PREFIX)
        )
        found += [Obstacle.SWITCHED_OFF] * bool(OffSwitch(context.folder).off_at([folder]))
        found += [Obstacle.NO_RIGHT] * bool(denied)
    reads = context.store.activity.reads(
        owner.principal, _READS_SEARCHED, None, record.id, agents_only=True
    )
    trials = _trial_reads(context, owner.principal) if reads else set()
    given = (read for read in reads if record.id in read.records and read.receipt_id not in trials)
    return Visibility(
        is_shown=is_shown,
        obstacles=tuple(found),
        denied_agents=denied,
        is_host_memory=read_host_memory_link(record._attachments) is not None,
        last_given=next(given, None),
    )


def _trial_reads(context: Context, principal: str) -> set[str | None]:
    """Return the receipts of what `doctor` was shown while it played an agent."""
    log = context.store.activity.session_log
    sessions = trial_sessions(context.folder)
    return {e.receipt_id for name in sessions for e in log(principal, name, _READS_SEARCHED)} - {
        None
    }


def _obstacles(context: Context, gate: DeliveryGate, record: Record) -> Iterator[Obstacle]:
    """Yield the obstacles that are the same for every agent and folder."""
    if record.status.held:
        yield Obstacle.HELD
    elif record.status is not Status.ACTIVE:
        yield Obstacle.REJECTED if record.status is Status.REJECTED else Obstacle.REPLACED
    elif record.kind is Kind.MANIFEST:
        yield Obstacle.MANIFEST
    else:
        if has_expired(record, gate.now):
            yield Obstacle.EXPIRED
        if muted_among(gate.reader, [record.id]):
            yield Obstacle.MUTED
        if gate.is_settled(record):
            yield Obstacle.SETTLED
        if not record.trust.vouched:
            yield from _doubts(context, record)
        if is_old_entry(record, gate.now):
            yield Obstacle.OLD_ENTRY


def _doubts(context: Context, record: Record) -> Iterator[Obstacle]:
    """Yield the obstacle, if any, to a record that nothing vouches for."""
    if not (record.grounding and record.grounding.sentences):
        yield Obstacle.UNGROUNDED
        return
    try:
        if context.settings().strict:
            yield Obstacle.STRICT
        elif record.grounding.left_out:
            yield Obstacle.PARTLY_GROUNDED
    except InputError:
        yield Obstacle.INVALID_SETTINGS


def _denied(reader: Reader, pack: str) -> tuple[str, ...]:
    """Return the agents that the owner keeps out of a pack."""
    agents = sorted({EVERY, *(right.agent for right in rights.in_force(reader))})
    readable = {agent: rights.reach_of(reader, agent).readable for agent in agents}
    return tuple(a for a, packs in readable.items() if packs is not None and pack not in packs)
