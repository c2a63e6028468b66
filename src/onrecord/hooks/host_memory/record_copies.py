"""Keeps the records that were copied from a host's memory files in step with those files.

A session replaces or retires only records that came from the same location, and never a record that
the owner has confirmed or pinned. A record in the user's own words can be changed only by a session
that has met no outside content.
"""

from collections.abc import Sequence
from functools import partial

from onrecord.importers.copied_entries import entry_keys
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.verified_records import load
from onrecord.model.host_memory import (
    HostEntry,
    HostMemoryLink,
    MemoryChange,
    read_host_memory_link,
)
from onrecord.model.imports import IMPORT_AGENT
from onrecord.model.limits import LABEL_BYTES
from onrecord.model.notes import Note, read_note
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.records import agent_actor
from onrecord.model.results import Record
from onrecord.model.sessions import Author, SessionState
from onrecord.model.vocabulary import Basis, Kind, Source, Status, Trust
from onrecord.policy.grounding.evidence import Evidence
from onrecord.policy.host_memory_entries import pair_up
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.origins.note_judge import judged_channel
from onrecord.vault.writes.pipeline import write
from onrecord.vault.writes.retirement import retire


def apply_change(
    context: Context, author: Author, state: SessionState, change: MemoryChange
) -> None:
    """Store the added entries as the session's notes, and retire the removed ones.

    Applying a change twice does no harm.
    """
    notes = [(entry, _note(context, author, change, entry)) for entry in change.added]
    tombstones = Tombstones(context.key, author.principal)
    with context.store.reading(author.principal) as reader:
        copies = _copies(reader, author, change.place)
        settled = _settled_keys(copies)
        notes = [
            (entry, note)
            for entry, note in notes
            if entry.key not in settled and not tombstones.bar(reader, note.content)
        ]
    removed = set(change.removed)
    outdated = [r for r in copies if entry_keys(r) & removed and _may_retire(r, change)]
    notes = _as_revisions(notes, outdated)
    repeated: set[str | None] = set()
    for witnessed in (True, False):
        if batch := [(entry, note) for entry, note in notes if entry.witnessed is witnessed]:
            vouching = state if witnessed else state.replace(exposed=True)
            evidence_for = partial(_evidence, {e.key: e for e, _ in batch})
            channel = partial(judged_channel, context, author, vouching, evidence_for)
            repeated |= {o.id for o in write(context, author, [n for _, n in batch], channel)}
    if outdated := [record for record in outdated if record.id not in repeated]:
        _retire(context, author, change, [record.id for record in outdated])


def _note(context: Context, author: Author, change: MemoryChange, entry: HostEntry) -> Note:
    """Return the note for an entry, with a link back to the host's memory attached."""
    labels = {"origin": entry.file, "thread": entry.thread}
    note = read_note(
        {
            "text": entry.text,
            "kind": entry.kind,
            "source": Source.DOCUMENT if entry.fetched else Source.AGENT,
            "pack": DEFAULT_PACK if change.personal and entry.file == change.place else None,
        }
        | {name: text for name, text in labels.items() if text and _fits(text)}
    )
    project = None if change.personal else next(iter(author.projects), None)
    tie = HostMemoryLink(key=entry.key, replica=context.key.replica, project=project)
    return note.replace(
        content=note.content.replace(attachments=tie.as_attachment()),
        # The host keeps this rule for one project, and so it should not follow the user to others.
        about_project=entry.kind is Kind.PREFERENCE and not change.personal,
    )


def _fits(label: str) -> bool:
    return len(label.encode(errors="replace")) <= LABEL_BYTES


def _evidence(entries: dict[str, HostEntry], note: Note) -> Evidence | None:
    """Return the evidence of the entry that a note was made from, if it has any."""
    tie = read_host_memory_link(note.content.attachments)
    encoded = entries[tie.key].evidence if tie else None
    return Evidence.decode(encoded) if encoded else None


def _copies(reader: Reader, author: Author, place: str) -> list[Record]:
    """Return the records that this host's hooks, or an import, made from a location's files."""
    below = (f"{place}/", f"{place}\\")
    ids = [
        i for i, path in reader.origins(place).items() if path == place or path.startswith(below)
    ]
    writable = rights.reach(reader, author).writable
    return [
        record
        for record in load(reader, ids).values()
        if record.writer == agent_actor(IMPORT_AGENT)
        or (record.writer == author.actor and read_host_memory_link(record._attachments))
        if writable is None or record.pack in writable
    ]


def _settled_keys(copies: Sequence[Record]) -> set[str]:
    """Return the keys that need no new copy: a copy exists, or someone else has corrected it."""
    ids = {record.id for record in copies}
    settled = (r for r in copies if r.status is not Status.SUPERSEDED or set(r.replaced_by) - ids)
    return {key for record in settled for key in entry_keys(record)}


def _may_retire(record: Record, change: MemoryChange) -> bool:
    in_users_words = record.basis is Basis.USERS_WORDS and not change.met_outside
    unprotected = record.trust is not Trust.TOLD or in_users_words
    return record.status is Status.ACTIVE and unprotected and not record.pinned


def _as_revisions(
    notes: Sequence[tuple[HostEntry, Note]], outdated: Sequence[Record]
) -> list[tuple[HostEntry, Note]]:
    """Return the notes, each set to replace its file's outdated record that is most like it."""
    revised = list(notes)
    for file in {entry.file for entry, _ in notes}:
        places = [n for n, (entry, _) in enumerate(notes) if entry.file == file]
        old = [record for record in outdated if record.origin == file]
        pairs = pair_up([record.text for record in old], [notes[n][0].text for n in places])
        for new, earlier in pairs.items():
            entry, note = notes[places[new]]
            revised[places[new]] = entry, note.replace(supersedes=(old[earlier].id,), follows=True)
    return revised


def _retire(context: Context, author: Author, change: MemoryChange, ids: Sequence[str]) -> None:
    """Retire the records that nothing has replaced."""
    with context.transaction(author.principal) as transaction:
        records = load(transaction.store, ids).values()
        retire(transaction, author.actor, (r for r in records if _may_retire(r, change)))
