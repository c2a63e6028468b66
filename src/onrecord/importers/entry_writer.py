"""Sends imported entries through the write gate."""

import time
from collections.abc import Sequence
from contextlib import suppress

from onrecord.importers.copied_entries import as_copied
from onrecord.importers.earlier_imports import WRITER, has_lapsed
from onrecord.importers.file_changes import Coverage, FileChanges
from onrecord.importers.sources import Remark
from onrecord.language.words import wording
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.verified_records import content_of, load, load_all
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.imports import ImportEntry
from onrecord.model.notes import Note, read_note
from onrecord.model.results import Outcome, Record
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Reason, Source, Status, Trust
from onrecord.policy.write_screen import Channel
from onrecord.store.interface import BATCH_GAP_SECONDS, BATCH_RECORDS, Reader
from onrecord.vault.context import Context
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.writes import owner_decisions
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.names import refuse_credential
from onrecord.vault.writes.pipeline import screen_all, write
from onrecord.vault.writes.retirement import retire

_ANY_FILE = Channel(trust=Trust.REPORTED, basis=Basis.IMPORTED)
_OWN_FILE = Channel(trust=Trust.TOLD, basis=Basis.OWN_FILE)


class _RollbackError(Exception):
    """Ends a transaction without committing it."""


class Written(Value):
    """What an import did, or in a preview would do."""

    outcomes: Sequence[Outcome]  # one for each entry
    retired: Sequence[Record]  # their lines have been deleted or edited
    reworded: int  # duplicates whose records now have another wording
    warnings: Sequence[Remark]


def write_entries(
    owner: Owner, entries: Sequence[ImportEntry], coverage: Coverage, *, mine: bool, preview: bool
) -> Written:
    """Store entries as `reported`, or as `told` if the owner wrote them (`mine`).

    All are checked for form first. A text that is in the vault, or that the owner took out of use,
    is not stored again. Records whose lines have left the covered files are retired last, so an
    import that is cut short loses nothing.
    """
    context, author = owner_parts(owner)
    author = author.replace(actor=WRITER)
    tombstones = Tombstones(context.key, author.principal)
    source, channel = (Source.USER, _OWN_FILE) if mine else (Source.AGENT, _ANY_FILE)
    notes = as_copied(context, author.principal, [_note(entry, source) for entry in entries])
    with context.store.reading(author.principal) as reader:
        changes = FileChanges(reader, tombstones, entries, notes, mine=mine)
        changes.compare(coverage)

    def send(batch: Sequence[Note], barred: Tombstones | None) -> list[Outcome]:
        if preview:
            return preview_outcomes(context, author, batch, channel, barred, set())
        return write(context, author, batch, lambda: channel, barred)

    changed = [note for n, note in enumerate(changes.notes) if n not in changes.unchanged]
    sent, known = iter(send(changed, tombstones)), changes.unchanged
    outcomes = [_as_duplicate(known[n]) if n in known else next(sent) for n in range(len(notes))]
    with context.store.reading(author.principal) as reader:
        back = _returned(reader, tombstones, changes.notes, outcomes)
    for index, outcome in zip(back, send([changes.notes[i] for i in back], None), strict=True):
        outcomes[index] = outcome
    repeated = {outcome.id for outcome in outcomes}
    retired = [record for record in changes.outdated.values() if record.id not in repeated]
    replaced = [i for i, new in changes.reworded.items() if any(_in_use(outcomes[n]) for n in new)]
    if not preview:
        _retire(context, author, [*(record.id for record in retired), *replaced])
    if mine:
        outcomes = _confirm_existing(context, author.principal, outcomes, preview=preview)
    fresh = (n for new in changes.reworded.values() for n in new)
    reworded = [index for index in fresh if outcomes[index].status is Status.ACTIVE]
    for index in reworded:
        outcomes[index] = outcomes[index].replace(status=Status.DUPLICATE)
    return Written(
        outcomes=outcomes, retired=retired, reworded=len(reworded), warnings=changes.warnings
    )


def _returned(
    reader: Reader, tombstones: Tombstones, notes: Sequence[Note], outcomes: Sequence[Outcome]
) -> list[int]:
    """Return the indexes of the notes whose lines were retired, and are in a file again.

    An old copy of a file does not undo an edit that was made in the file itself.
    """
    ids = {o.id for o in outcomes if o.id and o.status is Status.DUPLICATE}
    unused = [i for i, each in reader.standings(ids).items() if each.status is Status.SUPERSEDED]
    lapsed = {r.id: r for r in load_all(reader, unused) if has_lapsed(reader, r)}
    return [
        index
        for index, (note, outcome) in enumerate(zip(notes, outcomes, strict=True))
        if (record := lapsed.get(outcome.id or ""))
        if record.origin == note.content.origin or not record.replaced_by
        if not tombstones.bar(reader, content_of(record))
    ]


def _as_duplicate(record: Record) -> Outcome:
    """Return what the write gate would say of a line that is in use as it stands."""
    return Outcome(
        id=record.id,
        status=Status.DUPLICATE,
        trust=record.trust,
        basis=record.basis,
        reasons=(Reason.REPEAT,),
    )


def _in_use(outcome: Outcome) -> bool:
    return outcome.status in (Status.ACTIVE, Status.DUPLICATE)


def _retire(context: Context, author: Author, ids: Sequence[str]) -> None:
    """Retire those of the records that no new one has replaced."""
    for start in range(0, len(ids), BATCH_RECORDS):
        time.sleep(BATCH_GAP_SECONDS if start else 0)
        with context.transaction(author.principal) as transaction:
            records = load(transaction.store, ids[start : start + BATCH_RECORDS]).values()
            doomed = (r for r in records if r.status is Status.ACTIVE and not r.pinned)
            retire(transaction, author.actor, doomed)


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
    tombstones: Tombstones | None,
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
        return record.writer == WRITER and not record.clashes
    return record.status is Status.ACTIVE
