"""Sends imported entries through the write gate."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from onrecord.importers.copied_entries import as_copied
from onrecord.language.words import wording
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.verified_records import load
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.imports import IMPORT_AGENT, ImportEntry
from onrecord.model.notes import Note, read_note
from onrecord.model.records import agent_actor
from onrecord.model.results import Outcome, Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Basis, Reason, Source, Status, Trust
from onrecord.policy.write_screen import Channel
from onrecord.store.interface import BATCH_GAP_SECONDS, BATCH_RECORDS
from onrecord.vault.context import Context
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.writes import owner_decisions
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.pipeline import refuse_credential, screen_all, write

_WRITER = agent_actor(IMPORT_AGENT)
_ANY_FILE = Channel(trust=Trust.REPORTED, basis=Basis.IMPORTED)
_OWN_FILE = Channel(trust=Trust.TOLD, basis=Basis.OWN_FILE)


class _RollbackError(Exception):
    """Ends a transaction without committing it."""


def import_entries(
    owner: Owner, entries: Iterable[ImportEntry], *, mine: bool = False, preview: bool = False
) -> list[Outcome]:
    """Store entries as `reported`, or as `told` if the owner wrote them (`mine`).

    All are checked for form first. A text that is or ever was in the vault is not stored again.
    """
    context, author = owner_parts(owner)
    notes = [_note(entry, Source.USER if mine else Source.AGENT) for entry in entries]
    notes = as_copied(context, author.principal, notes)
    channel = _OWN_FILE if mine else _ANY_FILE
    author = author.replace(actor=_WRITER)
    tombstones = Tombstones(context.key, author.principal)
    if preview:
        outcomes = preview_outcomes(context, author, notes, channel, tombstones, set())
    else:
        outcomes = write(context, author, notes, lambda: channel, tombstones)
    return (
        _confirm_existing(context, author.principal, outcomes, preview=preview)
        if mine
        else outcomes
    )


def _note(entry: ImportEntry, source: Source) -> Note:
    """Convert an entry to a validated note. An error names the entry's file and place.

    Callers do not pass the source `document`, which would make the note `researched`: an imported
    file is an agent's memory.
    """
    pack = inputs.pack(entry.pack)
    labels = {"origin": entry.origin, "thread": entry.thread}
    filing = {"source": source, "kind": entry.kind, "at": entry.at, "pack": pack}
    try:
        return read_note(
            {"text": entry.text, "provenance": {"source_ref": entry.place}} | labels | filing
        )
    except InputError as error:
        raise InputError(error.code, f"{entry.origin}, {entry.place}: {error.message}") from None


def preview_outcomes(
    context: Context,
    author: Author,
    notes: Sequence[Note],
    channel: Channel,
    tombstones: Tombstones,
    new: set[int],
) -> list[Outcome]:
    """Return the outcomes that importing these notes would have, and store nothing.

    Each batch is rolled back before the next. To detect duplicates across batches, a hash of each
    note that would be stored is added to `new`.
    """
    for pack in {note.pack for note in notes if note.pack}:
        refuse_credential(pack, "pack")
    outcomes: list[Outcome] = []
    for start in range(0, len(notes), BATCH_RECORDS):
        time.sleep(BATCH_GAP_SECONDS if start else 0)
        batch = screen_all(context, author, notes[start : start + BATCH_RECORDS], lambda: channel)
        with suppress(_RollbackError), context.transaction(author.principal) as transaction:
            gate = Gate(transaction, author, tombstones)
            for screened in batch:
                key = hash((screened.note.pack, wording(screened.note.content.text)))
                outcomes.append(_as_preview(gate.admit(screened), key, new))
            raise _RollbackError
    return outcomes


def _as_preview(outcome: Outcome, key: int, new: set[int]) -> Outcome:
    """Drop a rolled-back record's id, or mark it a duplicate if `key` is already in `new`."""
    if key in new:
        return outcome.replace(id=None, status=Status.DUPLICATE, reasons=(Reason.REPEAT,))
    if outcome.status in (Status.DUPLICATE, Status.REJECTED):
        return outcome
    new.add(key)
    return outcome.replace(id=None)


def _confirm_existing(
    context: Context, principal: str, outcomes: list[Outcome], *, preview: bool
) -> list[Outcome]:
    """Confirm records that the owner's own file repeats, and return the updated outcomes.

    What the owner wrote may already be stored at lower trust. It is raised to `told`, not copied.
    """
    ids = list(dict.fromkeys(o.id for o in outcomes if o.id and o.trust is not Trust.TOLD))
    vouched: set[str] = set()
    for start in range(0, len(ids), BATCH_RECORDS):
        with context.transaction(principal) as transaction:
            records = load(transaction.store, ids[start : start + BATCH_RECORDS]).values()
            for record in filter(_needs_only_trust, records):
                vouched.add(record.id)
                if not preview:
                    owner_decisions.confirm(transaction, record)
        time.sleep(BATCH_GAP_SECONDS)
    confirmed = {"trust": Trust.TOLD, "basis": Basis.CONFIRMED, "reasons": (Reason.VOUCHED,)}
    return [o.replace(**confirmed) if o.id in vouched else o for o in outcomes]


def _needs_only_trust(record: Record) -> bool:
    """Return whether a record is active, or is a quarantined import with no conflict.

    A held record that conflicts with another waits for the owner's decision.
    """
    if record.status is Status.QUARANTINED:
        return record.writer == _WRITER and not record.clashes
    return record.status is Status.ACTIVE
