"""Ledger events: a change, and its place in one replica's hash chain."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from onrecord.model.canonical import canonical, timestamp
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Reason, Status, Trust

EVENT_FORMAT = "onrecord-event/1"
CHAIN_START = "0" * 64
UNDO = "undo"  # the topic of an event that takes back the owner's decision of the time `since`


class Action(StrEnum):
    """The kinds of change that an event can record."""

    WRITE = "write"
    REPEAT = "repeat"  # a write of text that was stored already
    REFUSE = "refuse"  # a write of which nothing was stored
    APPROVE = "approve"
    REJECT = "reject"
    CONFIRM = "confirm"
    PIN = "pin"
    UNPIN = "unpin"
    REQUEST_FORGET = "request_forget"
    DECLINE_FORGET = "decline_forget"
    FORGET = "forget"
    ADMIT = "admit"  # an imported record has come again, accepted or signed
    COMMIT = "commit"  # an import is complete, and its events take effect
    HOLD = "hold"  # a record is quarantined after the fact
    DECLARE = "declare"
    RETIRE = "retire"  # a record leaves use, and frees what it had replaced


class Role(StrEnum):
    """The part that a record plays in an event."""

    SUBJECT = "subject"
    REPLACED = "replaced"
    CONTESTED = "contested"  # a held write would replace it; its standing is not affected
    PARENT = "parent"
    REPEATED = "repeated"
    BATCH = "batch"  # not a record: the import batch that a commit names
    CONCERNED = "concerned"
    TOPIC = "topic"  # not a record: the topic of a declaration


class Change(Value):
    """What an event records, with the policy's verdict at the time. It never holds text."""

    action: Action
    actor: str
    record: str | None = None
    status: Status | None = None
    trust: Trust | None = None
    basis: Basis | None = None
    reasons: tuple[Reason, ...] = ()
    pinned: bool = False
    since: datetime | None = None  # when the record took the place of those that it replaces
    derived_from: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    clashes: tuple[str, ...] = ()
    cited: tuple[str, ...] = ()  # the encoded passages that a confirmation accepts
    topic: str = ""  # these four belong to a declaration
    name: str = ""
    value: str = ""
    concerns: tuple[str, ...] = ()
    batch: str = ""  # these four belong to an import; `policy/key_trust.py` reads them
    signer: str = ""
    admits: Status | None = None  # the verdict, for when the import is committed
    keeps: Trust | None = None  # the trust, for as long as the signer is an own device
    doubted: bool = False  # never stored: set on reading, if its replica is not an own device

    @property
    def is_undo(self) -> bool:
        """Whether it takes a decision back. `policy/fold.py` says how."""
        return self.topic == UNDO

    def mentions(self) -> Iterator[tuple[str, Role]]:
        """Yield each record id, batch or topic that the change names, with its role."""
        if self.record:
            yield self.record, Role.REPEATED if self.action is Action.REPEAT else Role.SUBJECT
        aim = Role.CONTESTED if self.replaces and self._is_inactive_write() else Role.REPLACED
        yield from ((replaced, aim) for replaced in self.replaces)
        yield from ((parent, Role.PARENT) for parent in self.derived_from)
        if self.action is Action.COMMIT:
            yield self.batch, Role.BATCH
        if self.topic:
            yield self.topic, Role.TOPIC
            yield from ((concerned, Role.CONCERNED) for concerned in self.concerns)

    def _is_inactive_write(self) -> bool:
        """Return whether this is a write or admission that does not put its record into use.

        It replaces nothing: only a later approval or admission can put the record into use, and
        that
        event names its own targets.
        """
        verdicts = {self.status, self.admits}
        return self.action in (Action.WRITE, Action.ADMIT) and Status.ACTIVE not in verdicts


_CHANGE_DECODERS: dict[str, Callable[[Any], Any]] = {
    "action": Action,
    "actor": str,
    "record": str,
    "status": Status,
    "trust": Trust,
    "basis": Basis,
    "reasons": lambda codes: tuple(map(Reason, codes)),
    "pinned": bool,
    "since": datetime.fromisoformat,
    "derived_from": tuple,
    "replaces": tuple,
    "clashes": tuple,
    "cited": tuple,
    "topic": str,
    "name": str,
    "value": str,
    "concerns": tuple,
    "batch": str,
    "signer": str,
    "admits": Status,
    "keeps": Trust,
}


class Event(Value):
    """A change, with its place in one replica's hash chain."""

    principal: str
    replica: str
    position: int  # from 1
    previous: str
    clock: int  # Lamport time: above that of every event which the writer had seen
    at: datetime
    change: Change

    @property
    def order(self) -> tuple[int, str, int]:
        """A sort key on which all replicas agree, and which puts causes before effects."""
        return self.clock, self.replica, self.position

    def encode(self) -> str:
        """Return the canonical JSON that is hashed. Empty fields of the change are left out."""
        change = {name: value for name, value in vars(self.change).items() if value}
        if self.change.since:
            change["since"] = timestamp(self.change.since)
        fields = {"at": timestamp(self.at), "change": change, "format": EVENT_FORMAT}
        return canonical(self.as_dict() | fields)

    @classmethod
    def decode(cls, encoded: str) -> Self:
        """Parse the output of `encode`. Raises one of `MALFORMED` for anything else."""
        fields = json.loads(encoded)
        change = {name: _CHANGE_DECODERS[name](value) for name, value in fields["change"].items()}
        needed = {"action", "actor"}
        if change.get("action") is Action.WRITE:
            needed |= {"record", "status", "trust", "basis", "since"}
        if change.get("action") is Action.ADMIT or {"batch", "status"} <= change.keys():
            needed |= {"record", "trust", "basis", "since", "batch", "admits"}
        if fields["format"] != EVENT_FORMAT or needed - change.keys():
            raise ValueError("not a ledger event")
        return cls(
            principal=fields["principal"],
            replica=fields["replica"],
            position=int(fields["position"]),
            previous=fields["previous"],
            clock=int(fields["clock"]),
            at=datetime.fromisoformat(fields["at"]),
            change=Change(**change),
        )


class StoredEvent(Value):
    """An event as a store or a peer hands it over, before any check."""

    replica: str
    position: int
    hash: str
    encoded: str
    next_previous: str | None = None  # the hash that the following event names, if there is one
