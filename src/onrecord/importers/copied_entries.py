"""Recognises the entries of a host's memory that a hook has copied already."""

import os
from collections.abc import Sequence

from onrecord.language.words import wording
from onrecord.ledger.verified_records import content_of, load
from onrecord.model.host_memory import read_host_memory_link
from onrecord.model.imports import IMPORT_AGENT, without_headings, wordings_of
from onrecord.model.notes import Note
from onrecord.model.queries import Selection
from onrecord.model.records import agent_actor
from onrecord.model.results import Record
from onrecord.policy.host_memory_entries import key_of
from onrecord.vault.context import Context


def as_copied(context: Context, principal: str, notes: Sequence[Note]) -> list[Note]:
    """Return the notes, giving each that a hook already copied the text and pack of its copy.

    An import adds a file's name and description to the text, so the write gate would otherwise not
    recognise such a note as a duplicate.
    """
    folders = {os.path.dirname(note.content.origin or "") for note in notes}
    with context.store.reading(principal) as reader:
        ids = [i for i, path in reader.origins(".md").items() if os.path.dirname(path) in folders]
        imported = set(reader.find(Selection(writer=agent_actor(IMPORT_AGENT))))
        ids = [record_id for record_id in ids if record_id not in imported]
        copies = [r for r in load(reader, ids).values() if read_host_memory_link(r._attachments)]
    by_key = {key: record for record in copies for key in entry_keys(record)}
    by_file: dict[str | None, list[tuple[str, Record]]] = {}
    for record in copies:
        body = wording(without_headings(content_of(record)))
        by_file.setdefault(record.origin, []).append((body, record))

    def as_its_copy(note: Note) -> Note:
        keys, body = map(key_of, wordings_of(note.content)), wording(without_headings(note.content))
        same = [by_key[key] for key in keys if key in by_key]
        # A hook splits some paragraphs less finely, so its copy may contain this note.
        same += [r for text, r in by_file.get(note.content.origin, ()) if body and body in text]
        if not same:
            return note
        return note.replace(content=note.content.replace(text=same[0].text), pack=same[0].pack)

    return list(map(as_its_copy, notes)) if copies else list(notes)


def entry_keys(record: Record) -> set[str]:
    """Return the keys that match a record to an entry in a host's memory files."""
    tie = read_host_memory_link(record._attachments)
    return {tie.key} if tie else set(map(key_of, wordings_of(content_of(record))))
