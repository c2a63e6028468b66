"""What the owner can ask about a memory as a whole: its audit trail and its figures."""

from collections import Counter
from contextlib import suppress

from onrecord.ledger.verified_records import decode_event, require_id
from onrecord.model.digests import name_for
from onrecord.model.errors import InputError, StoreError
from onrecord.model.events import Event, Role
from onrecord.model.results import AuditEntry, Backlog, Summary
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Status
from onrecord.search import model_files
from onrecord.store.flags import FlagFiles
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.index.model_choice import WITH_TEXT, model_names
from onrecord.vault.workspace.off_switch import OffSwitch
from onrecord.vault.writes.owner_decisions import newest_pending, pending_count

_QUIET_SECONDS = 7 * 86_400


def audit(
    context: Context, principal: str, limit: int, actor: str | None, record: str | None
) -> list[AuditEntry]:
    """Writes come from the ledger and reads from the activity log, newest first."""
    with context.store.reading(principal) as reader:
        # Who read a record still matters after it is forgotten.
        record_id = None if record is None else require_id(reader, record, forgotten=True)
        stored = (
            reader.events_naming([record_id], tuple(Role))
            if record_id
            else reader.latest_events(limit, actor)
        )
    events = sorted(filter(None, map(decode_event, stored)), key=lambda e: e.order, reverse=True)
    entries = [_entry(event) for event in events if actor in (None, event.change.actor)]
    entries += context.store.activity.reads(principal, limit, actor, record_id)
    return sorted(entries, key=lambda entry: entry.at, reverse=True)[:limit]


def backlog(context: Context, author: Author) -> Backlog:
    """For the start of a session. It leaves out what the user has been told often enough."""
    notices = Notices(context.folder, author.principal)
    with context.store.reading(author.principal) as reader:
        readable = rights.reach(reader, author).readable
        pending = pending_count(reader, readable)
        announce = pending > 0 and notices.about_review(newest_pending(reader, readable))
    return Backlog(pending=pending, announce=announce)


def summary(context: Context, principal: str) -> Summary:
    # The start hook uses this module, and has no use for models.
    from onrecord.vault.index.model_choice import installed_model

    by_status: Counter[str] = Counter()
    by_trust: Counter[str] = Counter()
    by_pack: Counter[str] = Counter()
    with context.store.reading(principal) as reader:
        pending = pending_count(reader)
        overdue = reader.overdue_files()
        for status, trust, pack, count in reader.tally():
            if status != Status.STAGED:
                by_status[status] += count
            if status == Status.ACTIVE:
                by_trust[trust] += count
                by_pack[pack] += count
    return Summary(
        location=str(context.location),
        principal=principal,
        records=by_status[Status.ACTIVE],
        by_status=dict(by_status),
        by_trust=dict(by_trust),
        by_pack=dict(by_pack),
        pending=pending,
        erasure_pending=not context.finish_erasure() or bool(overdue),
        model=installed_model(context.folder),
        unembedded=unembedded(context, principal),
        capture=_captures(context),
        off_in=tuple(OffSwitch(context.folder).places()),
    )


def _captures(context: Context) -> bool:
    """While the settings have a mistake, nothing is saved."""
    with suppress(InputError):
        return context.settings().capture
    return False


def _entry(event: Event) -> AuditEntry:
    change = event.change
    words = (change.status, change.trust, *change.reasons, change.topic, change.name, change.value)
    return AuditEntry(
        at=event.at,
        actor=change.actor,
        action=str(change.action),
        records=(change.record,) if change.record else change.concerns,
        detail=", ".join(filter(None, words)) or None,
    )


class Notices:
    """Says whether a notice is due and, if it is, takes it as given."""

    def __init__(self, vault_folder: str, principal: str) -> None:
        self._marks = FlagFiles(vault_folder, "notices")
        self._review = name_for(principal, "review")

    def about_review(self, newest: list[str]) -> bool:
        """Something new in the queue is announced at once, and the same queue once a week."""
        queue = name_for(*newest)
        due = self._recent(self._review) != queue
        if due:
            self._note(self._review, queue)
        return due

    def _recent(self, name: str) -> str | None:
        return self._last(name) if self._marks.age(name) < _QUIET_SECONDS else None

    def _last(self, name: str) -> str | None:
        with suppress(StoreError):
            return self._marks.get(name)
        return None

    def _note(self, name: str, text: str) -> None:
        # On a full disk, a repeated notice is better than a failed start.
        with suppress(StoreError):
            self._marks.put(name, text)


def unembedded(context: Context, principal: str) -> int:
    """How many records the installed model has yet to index."""
    try:
        model = model_files.locate(model_names(context.folder)[0])
    except InputError:
        model = None
    if model is None:
        return 0
    with context.store.reading(principal) as reader:
        return max(reader.count(WITH_TEXT) - reader.vector_count(model.version), 0)
