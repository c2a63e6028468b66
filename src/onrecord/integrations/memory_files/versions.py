"""Stores each version of a file as a record, through the write gate.

Invariants:
- A version is never more trusted than its writer's session, or than the version that it edits.
- An unvouched version never retires a vouched one. An agent that has read a page can go on editing
  its own `observed` file, but the result is kept beside that version, which stays the basis for
  action. A change to the owner's text, and a deletion or renaming, waits for the owner.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from onrecord.integrations.memory_files.paths import ROOT, Place, is_within
from onrecord.integrations.subjects import DELETED, place_of, subject_for
from onrecord.model import inputs
from onrecord.model.errors import StoreError
from onrecord.model.notes import Note, read_note
from onrecord.model.results import Outcome, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Purpose, Status, Trust
from onrecord.vault import adapter_api
from onrecord.vault.adapter_api import RecordVerdict
from onrecord.vault.handles import handle_parts
from onrecord.vault.session import Session

PACK = "memory-tool"

_EMPTY = "(empty)"  # no record is blank
_BESIDE = "unvouched"  # starts the subject of a version that is kept beside a vouched one
_LOCK_SECONDS = 30


class MemoryFile(Value):
    """A path with its records in use, newest first."""

    place: Place
    records: tuple[Record, ...]

    @property
    def current(self) -> Record:
        """The version that a reader gets."""
        return self.records[0]

    @property
    def exists(self) -> bool:
        """Whether the file has been written, and not deleted since."""
        return bool(self.records) and self.current.text != DELETED

    @property
    def text(self) -> str:
        """The content of the current version."""
        return "" if self.current.text == _EMPTY else self.current.text


class FileVersions:
    """One session's access to the records of its principal's files."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Keep other threads and processes from editing, so that no edit overwrites another."""
        context, _ = handle_parts(self._session)
        with context.exclusive_lock("memory-files", _LOCK_SECONDS) as alone:
            if not alone:
                raise StoreError("busy", "Another edit of the memory files is running. Try again.")
            yield

    def at(self, place: Place) -> MemoryFile:
        """Return the file at a place, which need not exist."""
        subjects = (subject_for(place), subject_for((_BESIDE, *place)))
        found = (adapter_api.in_use(self._session, PACK, subject) for subject in subjects)
        return _file(place, (record for records in found for record in records))

    def within(self, folder: Place) -> list[MemoryFile]:
        """Return the files at or below a place, in the order of their paths."""
        records: dict[Place, list[Record]] = {}
        for record in adapter_api.in_use(self._session, PACK):
            place = place_of(record)
            place = place[1:] if place[:1] == (_BESIDE,) else place
            if is_within(place, folder) and place != ROOT:
                records.setdefault(place, []).append(record)
        files = (_file(place, records[place]) for place in sorted(records))
        return [file for file in files if file.exists]

    def show(self, files: Iterable[MemoryFile]) -> dict[str, RecordVerdict]:
        """Log that the model learns of these files, which exposes it to any that is unvouched."""
        ids = [file.current.id for file in files]
        verdicts = adapter_api.gate_records(
            self._session, ids, Purpose.ANSWER, marking=len(ids) == 1
        )
        adapter_api.report_shown(self._session, verdicts, Purpose.ANSWER)
        return verdicts

    def save(self, file: MemoryFile, text: str) -> Outcome:
        """Submit the text as a file's first or next version."""
        note = _note(file.place, _stored(text), file if file.exists else None)
        if not file.records:
            return self._submit(note)
        current = file.current
        if not file.exists or not current.trust.vouched:
            return self._submit(note.replace(revises=current.id, follows=True))
        own = current.trust is Trust.OBSERVED
        if own and not adapter_api.verbatim_trust(self._session, note).vouched:
            beside = note.content.replace(subject=subject_for((_BESIDE, *file.place)))
            older = tuple(record.id for record in file.records if not record.trust.vouched)
            return self._submit(note.replace(content=beside, supersedes=older, follows=True))
        return self._submit(note.replace(revises=current.id))

    def move(self, file: MemoryFile, place: Place) -> Outcome:
        """Submit the file's text under a new path, as the next version in its history."""
        deleted = self.at(place).records
        return self._submit(_replacing(_note(place, file.current.text, file), file, deleted))

    def delete(self, file: MemoryFile) -> Outcome:
        """Submit a deletion. Once it is admitted, ask the owner to forget the file's history."""
        outcome = self._submit(_replacing(_note(file.place, DELETED, None), file))
        if outcome.id and outcome.status is Status.ACTIVE:
            self._session.request_forget(outcome.id)
        return outcome

    def _submit(self, note: Note) -> Outcome:
        return adapter_api.write_verbatim(self._session, note)


def _file(place: Place, records: Iterable[Record]) -> MemoryFile:
    """Return the file that these records make. Of two written at once, an edit is the newer."""
    ordered = sorted(records, key=lambda r: (r.recorded_at, not r.trust.vouched), reverse=True)
    return MemoryFile(place=place, records=tuple(ordered))


def _stored(text: str) -> str:
    """Return a file's content as a record's text, which no content can make a marker."""
    if not text.strip():
        return _EMPTY
    return inputs.text(f"{text}\n" if text in (_EMPTY, DELETED) else text, "file")


def _note(place: Place, text: str, source: MemoryFile | None) -> Note:
    """Return a version as a note. It is forgotten with the version of `source` that it edits."""
    parents = [source.current.id] if source else []
    fields = {"text": text, "pack": PACK, "subject": subject_for(place), "derived_from": parents}
    return read_note(fields)


def _replacing(note: Note, file: MemoryFile, deleted: Iterable[Record] = ()) -> Note:
    """Return the note set to retire the file, which takes its trust if it is vouched for."""
    vouched = any(record.trust.vouched for record in file.records)
    retired = (*file.records, *(() if vouched else deleted))
    return note.replace(supersedes=tuple(record.id for record in retired), follows=not vouched)
