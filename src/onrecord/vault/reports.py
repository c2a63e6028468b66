"""Reports on a memory as a whole: its audit trail, review backlog and figures."""

from collections import Counter
from contextlib import suppress

from onrecord.ledger.verified_records import decode_event, require_id
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError, StoreError
from onrecord.model.events import UNDO, Event, Role
from onrecord.model.results import AuditEntry, Backlog, Summary
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Status
from onrecord.search import model_files
from onrecord.store.flags import FlagFiles
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.index.model_choice import WITH_TEXT, available_model, model_names
from onrecord.vault.workspace.off_switch import OffSwitch
from onrecord.vault.writes.owner_decisions import newest_pending, pending_count

_QUIET_SECONDS = 7 * 86_400


def audit(
    context: Context, principal: str, limit: int, actor: str | None, record: str | None
) -> list[AuditEntry]:
    """Return up to `limit` audit entries, newest first, optionally for one actor or record.

    Writes come from the ledger, and reads from the activity log.
    """
    with context.store.reading(principal) as reader:
        # Who read a record still matters after it is forgotten.
        record_id = None if record is None else require_id(reader, record, forgotten=True)
        stored = (
            reader.events_naming([record_id], tuple(Role))
            if record_id
            else reader.latest_events(limit, actor)
        )
    events = sorted(filter(None, map(decode_event, stored)), key=lambda e: e.order, reverse=True)
    entries = [_audit_entry(event) for event in events if actor in (None, event.change.actor)]
    entries += context.store.activity.reads(principal, limit, actor, record_id)
    return sorted(entries, key=lambda entry: entry.at, reverse=True)[:limit]


def backlog(context: Context, author: Author) -> Backlog:
    """Return how many items await the owner's review, and whether to announce them now.

    This is for the start of a session. A queue that was announced recently is not announced again.
    """
    notices = Notices(context.folder, author.principal)
    with context.store.reading(author.principal) as reader:
        readable = rights.reach(reader, author).readable
        pending = pending_count(reader, readable)
        announce = pending > 0 and notices.about_review(newest_pending(reader, readable))
    return Backlog(pending=pending, announce=announce)


def summary(context: Context, principal: str) -> Summary:
    """Return the figures of one principal's memory."""
    # The start hook uses this module, and has no use for erasure.
    from onrecord.vault.erasure.file_cleanup import is_pending
    from onrecord.vault.origins import origin_records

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
        if by_status[Status.FORGOTTEN]:
            # The owner never saw these, so they are not among what the owner has forgotten.
            by_status -= Counter({Status.FORGOTTEN: origin_records.count_erased(reader)})
    return Summary(
        location=str(context.location),
        principal=principal,
        records=by_status[Status.ACTIVE],
        by_status=dict(by_status),
        by_trust=dict(by_trust),
        by_pack=dict(by_pack),
        pending=pending,
        erasure_pending=not context.finish_erasure() or any(map(is_pending, overdue)),
        model=available_model(context.folder),
        unembedded=unembedded(context, principal),
        capture=_captures(context),
        off_in=tuple(OffSwitch(context.folder).places()),
    )


def _captures(context: Context) -> bool:
    """Return whether capture is on. Invalid settings count as off, as nothing is saved then."""
    with suppress(InputError):
        return context.settings().capture
    return False


def _audit_entry(event: Event) -> AuditEntry:
    change = event.change
    words = (change.status, change.trust, *change.reasons, change.topic, change.name, change.value)
    return AuditEntry(
        at=event.at,
        actor=change.actor,
        action=UNDO if change.is_undo else str(change.action),
        records=(change.record,) if change.record else change.concerns,
        detail=None if change.is_undo else ", ".join(filter(None, words)) or None,
    )


class Notices:
    """Limits how often the user is notified. A notice that is found due is recorded as given."""

    def __init__(self, vault_folder: str, principal: str) -> None:
        self._flags = FlagFiles(vault_folder, "notices")
        self._review = digest_of(principal, "review")

    def about_review(self, newest: list[str]) -> bool:
        """Return whether to announce the review queue, whose newest ids are `newest`.

        Something new in the queue is announced at once, and an unchanged queue once a week.
        """
        queue = digest_of(*newest)
        due = self._recent(self._review) != queue
        if due:
            self._write_flag(self._review, queue)
        return due

    def _recent(self, name: str) -> str | None:
        """Return the text of a flag file, or None unless it was written in the last week."""
        return self._read_flag(name) if self._flags.age(name) < _QUIET_SECONDS else None

    def _read_flag(self, name: str) -> str | None:
        with suppress(StoreError):
            return self._flags.get(name)
        return None

    def _write_flag(self, name: str, text: str) -> None:
        # On a full disk, a repeated notice is better than a failed start.
        with suppress(StoreError):
            self._flags.put(name, text)


def unembedded(context: Context, principal: str) -> int:
    """Return how many records the installed model has yet to embed, or 0 without a model."""
    try:
        model = model_files.locate(model_names(context.folder)[0])
    except InputError:
        model = None
    if model is None:
        return 0
    with context.store.reading(principal) as reader:
        return max(reader.count(WITH_TEXT) - reader.vector_count(model.version), 0)
