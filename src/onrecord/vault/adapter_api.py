"""Operations that the integrations need on a handle, beyond its public methods.

Integrations keep their own ordering of items, so they fetch records by id or by key rather than
by a query.
"""

from collections.abc import Collection, Mapping
from typing import Any

from onrecord.language.words import wording
from onrecord.ledger.verified_records import load_all, load_selected
from onrecord.model.notes import Note, read_note
from onrecord.model.queries import Candidate, Selection
from onrecord.model.results import Erasure, Outcome, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Freshness, Purpose, Reason, Status, Trust
from onrecord.policy.credentials.redaction import redact
from onrecord.policy.directives.detector import find_steering
from onrecord.policy.recall_gate import RecallGate, freshness
from onrecord.policy.sessions.own_words import Conversation
from onrecord.policy.write_screen import Channel
from onrecord.vault import rights
from onrecord.vault.handles import channel_of, context_of, handle_parts, watch_of
from onrecord.vault.owner import Owner
from onrecord.vault.session import Session
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.staleness.later_statements import StoreLookup, updates_of
from onrecord.vault.vault import Vault
from onrecord.vault.workspace.roots import Workspace
from onrecord.vault.writes.pipeline import screen_all, write

Handle = Session | Owner


class RecordVerdict(Value):
    """The recall gate's decision on one id. `record` is None if it is withheld."""

    record: Record | None = None
    reason: Reason | None = None
    freshness: Freshness = Freshness.CURRENT
    update: str | None = None  # the id of a later record that changes it


def gate_records(
    handle: Handle, ids: Collection[str], purpose: Purpose, *, marking: bool = False
) -> dict[str, RecordVerdict]:
    """Apply the recall gate to records by id, and return a verdict for each id.

    Call `report_shown` afterwards. A record with the reason `no_right` must not be revealed, not
    even in a count.

    Args:
        marking: Give the freshness `conflicting` to each record that a later one changes.
    """
    gate, rulings = RecallGate(purpose=purpose), {}
    context, author = handle_parts(handle)
    with context.store.reading(handle.principal) as reader:
        staleness = Staleness(context, reader, author)
        scope = rights.readable(reader, author, Selection())
        records = list(load_all(reader, list(ids)))
        in_force = [r for r in records if r.status is Status.ACTIVE and scope.covers(r.pack)]
        lookup = StoreLookup(reader, scope.replace(statuses=(Status.ACTIVE,)))
        shown = [Candidate.of(record) for record in in_force if marking]
        changed = updates_of(reader, shown, None, lookup)
        for record in records:
            if not scope.covers(record.pack):
                rulings[record.id] = RecordVerdict(reason=Reason.NO_RIGHT)
                continue
            stale = bool(staleness.why(record))
            reason = gate.reason_to_withhold(record.status, record.trust, stale=stale)
            fresh = freshness(record.status, conflicting=record.id in changed, stale=stale)
            ruling = RecordVerdict(
                record=None if reason else record,
                reason=reason,
                freshness=fresh,
                update=update.id if (update := changed.get(record.id)) else None,
            )
            rulings[record.id] = ruling
    return {id: rulings.get(id) or RecordVerdict(reason=Reason.UNKNOWN_RECORD) for id in ids}


def reason_to_withhold(text: str, ruling: RecordVerdict | None, purpose: Purpose) -> Reason | None:
    """Return why text that another system stores must be withheld, or None to show it.

    Args:
        ruling: The verdict on the record that the text refers to, or None if it refers to none.
    """
    if ruling is None and purpose is Purpose.ACT:
        return Reason.LOW_TRUST
    record = ruling and ruling.record
    if ruling and not record:
        return ruling.reason
    # The other system's own wording has passed no gate yet.
    gated = record and (record.trust.vouched or record.text == text)
    return Reason.HELD if not gated and find_steering(text) else None


def report_shown(
    handle: Handle,
    rulings: Mapping[str, RecordVerdict],
    purpose: Purpose,
    *,
    unrecorded: bool = False,
) -> None:
    """Audit the read and, if unvouched text was shown, expose the session, as a recall does.

    Args:
        unrecorded: Text that belongs to no record was shown too.
    """
    shown = [ruling.record for ruling in rulings.values() if ruling.record]
    if isinstance(handle, Session) and (unrecorded or not all(r.trust.vouched for r in shown)):
        expose(handle)
    context, author = handle_parts(handle)
    context.audit_read(
        handle.principal,
        author.actor,
        "recall",
        (record.id for record in shown),
        withheld=(id for id, r in rulings.items() if r.reason not in (None, Reason.UNKNOWN_RECORD)),
        detail=purpose,
        session=author.session,
    )


def in_use(handle: Handle, pack: str, subject: str | None = None) -> tuple[Record, ...]:
    """Return a pack's active records, newest first, optionally only those of one subject.

    They have not passed the recall gate: show none of them without `gate_records`.
    """
    selection = Selection(
        statuses=(Status.ACTIVE,), pack=pack, subject=subject and wording(subject)
    )
    context, author = handle_parts(handle)
    with context.store.reading(handle.principal) as reader:
        return load_selected(reader, rights.readable(reader, author, selection))


def expose(session: Session) -> None:
    """Record that the session may have met outside content."""
    watch_of(session).expose()


def unwatched(vault: Vault, principal: str, agent: str) -> Session:
    """Return the agent's one shared unwatched session, for calls outside any conversation.

    Its id is fixed, so that such calls do not pile up new sessions.
    """
    return vault.session(principal, agent=agent, watched=False, id="onrecord:unwatched")


def begin(vault: Vault, principal: str, agent: str, id: str) -> Session:
    """Return a watched session under the host's own id.

    An unknown id starts out clean. A known session stays exposed if it was.
    """
    context = context_of(vault)
    workspace = Workspace(context.folder, [])
    return Session(context, principal, agent, id, watched=True, resumed=False, workspace=workspace)


class _Unquoted(Conversation):
    """A conversation that never finds a sentence of the user's to store in place of a note."""

    def said(self, note: str) -> None:
        return None


def remember_verbatim(session: Session, revises: str | None, **fields: Any) -> Outcome:
    """Submit a note that is never swapped for the user's own sentence, so is never `told`.

    This is for data, which the user's sentence cannot stand in for.

    Args:
        revises: The id of the record that it corrects, if any.
        fields: The arguments of `Session.remember`.
    """
    return write_verbatim(session, read_note(fields).replace(revises=revises))


def write_verbatim(session: Session, note: Note) -> Outcome:
    """Do the same as `remember_verbatim`, for a note that has been validated."""
    return write(*handle_parts(session), [note], lambda: _unquoted_channel(session))[0]


def verbatim_trust(session: Session, note: Note) -> Trust:
    """Return the most trust that `write_verbatim` would give a note, without storing it."""
    return screen_all(*handle_parts(session), [note], lambda: _unquoted_channel(session))[0].trust


def _unquoted_channel(session: Session) -> Channel:
    conversation = _Unquoted(watch_of(session).state().prompts, session.principal)
    return channel_of(session).replace(conversation=conversation)


def forget_pack(owner: Owner, pack: str) -> Erasure:
    """Erase every record of a pack, whatever its status, and all that was derived from them."""
    from onrecord.vault.erasure import record_erasure

    return record_erasure.forget(
        context_of(owner),
        owner.principal,
        lambda reader: dict.fromkeys(reader.find(Selection(pack=pack)), "target"),
        None,
    )


def without_secrets(value: Any, key: object = None) -> Any:
    """Return text or JSON data with its credentials redacted.

    Each value is scanned together with its key, which may be the only sign that it is a credential.
    """
    if isinstance(value, Mapping):
        return {without_secrets(k): without_secrets(item, k) for k, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_secrets(item, key) for item in value]
    if isinstance(value, bool) or not isinstance(value, str | int):
        return value
    lead = "" if key is None else f"{key}: "
    found = redact(f"{lead}{value}")
    if not found.text.startswith(lead):
        return without_secrets(value)
    return found.text.removeprefix(lead) if found.kinds else value
