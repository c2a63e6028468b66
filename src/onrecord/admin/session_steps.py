"""Puts what happened in one session in order, from the log of reads and the ledger.

A step holds ids and kinds. Only a prompt and an origin are text, and those come from the session's
scratch, so they go when it does.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from enum import StrEnum

from onrecord.hooks.turn_state import TurnState
from onrecord.ledger.verified_records import check_envelope, decode_event
from onrecord.model.events import Action, Role
from onrecord.model.queries import Selection
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import (
    PASSED_ACTION,
    SAW_OUTSIDE,
    SCRATCH_KEPT_FOR,
    STOPPED_ACTION,
    SessionState,
)
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.origins import origin_records
from onrecord.vault.origins.origin_records import Origin

MOST_ENTRIES = 2_000  # of a session's log, and of its records

_MOST_SAVED_TOGETHER = 10


class StepKind(StrEnum):
    """The things that can happen in a session."""

    PROMPT = "prompt"
    START = "start"  # these five are shown unasked
    STATE = "state"
    ON_PROMPT = "on_prompt"
    ON_FILE = "on_file"
    ON_FAILURE = "on_failure"
    ASKED = "asked"  # the agent read memory of its own accord
    SAVED = "saved"
    OUTSIDE = "outside"
    PASSED = "passed"  # the rest are the guard's
    STOPPED = "stopped"
    PROTECTED = "protected"  # a call would have acted as the owner, or touched the vault
    MARKED = "marked"
    ALLOWED = "allowed"


UNASKED = (
    StepKind.START,
    StepKind.STATE,
    StepKind.ON_PROMPT,
    StepKind.ON_FILE,
    StepKind.ON_FAILURE,
)

# By an entry's action, or by its detail if it is a reminder's.
_KINDS: dict[str | None, StepKind] = {
    "handoff": StepKind.START,
    "shared_state": StepKind.STATE,
    None: StepKind.ON_PROMPT,
    "file": StepKind.ON_FILE,
    "failure": StepKind.ON_FAILURE,
    SAW_OUTSIDE: StepKind.OUTSIDE,
    PASSED_ACTION: StepKind.PASSED,
    STOPPED_ACTION: StepKind.STOPPED,
}
_ORIGINS: dict[str, StepKind] = {Origin.MARKED: StepKind.MARKED, Origin.ALLOWED: StepKind.ALLOWED}


class Step(Value):
    """One thing that happened, or several of a kind in a row."""

    kind: StepKind
    at: datetime
    count: int = 1
    actor: str = ""
    ids: tuple[str, ...] = ()  # the records that it showed or saved
    details: tuple[str, ...] = ()  # kinds of source or of destination
    texts: tuple[str, ...] = ()  # a prompt or origins, while the scratch has them
    read: AuditEntry | None = None


class SessionSteps(Value):
    """All that this device knows of a session."""

    session: str
    steps: tuple[Step, ...]
    state: SessionState | None  # None once it is no longer known, or if it ran elsewhere
    is_cut: bool  # it is so long that its first steps are left out

    @property
    def actor(self) -> str:
        """Its agent as an actor, or "" if no step names one."""
        return next((step.actor for step in self.steps if step.actor), "")

    @property
    def shown(self) -> int:
        """How many different records it was shown."""
        return len({i for step in self.steps if step.read for i in step.ids})

    def total(self, *kinds: str) -> int:
        """Count what happened of these kinds."""
        return sum(step.count for step in self.steps if step.kind in kinds)


def read_steps(context: Context, reader: Reader, session: str) -> SessionSteps:
    """Return a session's steps, oldest first. There are none if it is unknown."""
    activity, principal = context.store.activity, reader.principal
    log = activity.session_log(principal, session, MOST_ENTRIES)
    ids = reader.find(Selection(session=session), MOST_ENTRIES)
    state = activity.session(principal, session, context.now() - SCRATCH_KEPT_FOR)
    origins = {seen._at: seen.origin for seen in state.sightings} if state else {}
    steps = [*(_logged(e, origins.get(e.at)) for e in reversed(log)), *_written(reader, ids)]
    # These files are named by the session alone, which must first be known as this principal's.
    if state:
        times = TurnState(context.folder, session).objections()
        steps += [Step(kind=StepKind.PROTECTED, at=datetime.fromtimestamp(t, UTC)) for t in times]
        steps += [
            Step(kind=StepKind.PROMPT, at=p.at, texts=(p.text,)) for p in state.prompts if p.at
        ]
    return SessionSteps(
        session=session,
        steps=_joined(sorted(steps, key=lambda step: step.at)),
        state=state,
        is_cut=MOST_ENTRIES in (len(log), len(ids)),
    )


def _logged(entry: AuditEntry, origin: str | None) -> Step:
    kind = _KINDS.get(entry.detail if entry.action == "remind" else entry.action, StepKind.ASKED)
    is_read = kind not in (StepKind.OUTSIDE, StepKind.PASSED)
    return Step(
        kind=kind,
        at=entry.at,
        actor=entry.actor,
        ids=entry.records,
        details=tuple(entry.detail.split(", ")) if entry.detail else (),
        texts=(origin,) if origin and kind is StepKind.OUTSIDE else (),
        read=entry if is_read else None,
    )


def _written(reader: Reader, ids: list[str]) -> Iterator[Step]:
    """Yield a step for each record that a session wrote, and each destination that it marked."""
    rows = reader.records(ids) if ids else {}
    envelopes = {i: e for i, row in rows.items() if (e := check_envelope(row, reader.principal))}
    hidden = {i for i, envelope in envelopes.items() if envelope.writer == origin_records.WRITER}
    for record_id, standing in reader.standings(envelopes.keys() - hidden).items():
        if standing.status is not Status.STAGED:  # as it is during an import
            at, actor = envelopes[record_id].recorded_at, envelopes[record_id].writer
            yield Step(kind=StepKind.SAVED, at=at, actor=actor, ids=(record_id,))
    for event in map(decode_event, reader.events_naming(hidden, (Role.SUBJECT,)) if hidden else ()):
        if event and event.change.action is Action.WRITE and event.change.value in _ORIGINS:
            yield Step(kind=_ORIGINS[event.change.value], at=event.at)


def _joined(steps: list[Step]) -> tuple[Step, ...]:
    """Return the steps with each run of one kind as one step. Reads and prompts stay apart."""
    joined: list[Step] = []
    for step in steps:
        last = joined[-1] if joined else None
        stands_alone = step.read or step.kind is StepKind.PROMPT
        if (
            not last
            or last.kind is not step.kind
            or stands_alone
            or len(last.ids) == _MOST_SAVED_TOGETHER
        ):
            joined.append(step)
            continue
        joined[-1] = last.replace(
            count=last.count + 1,
            ids=(*last.ids, *step.ids),
            details=tuple(dict.fromkeys((*last.details, *step.details))),
            texts=tuple(dict.fromkeys((*last.texts, *step.texts))),
        )
    return tuple(joined)
