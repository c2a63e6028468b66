"""Finds the records that earlier imports made from the files of this one."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from onrecord.importers.entry_labels import is_masked
from onrecord.importers.rules_files import is_rules_file
from onrecord.importers.sources import is_markdown
from onrecord.language.words import wording
from onrecord.ledger.verified_records import content_of, decode_event, load, load_all
from onrecord.model.events import Action, Event, Role
from onrecord.model.host_memory import HOST_MEMORY
from onrecord.model.imports import IMPORT_AGENT, ImportEntry, without_headings
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER, agent_actor
from onrecord.model.results import Record
from onrecord.model.vocabulary import Status
from onrecord.store.interface import BATCH_RECORDS, Reader

WRITER = agent_actor(IMPORT_AGENT)


class EarlierImports:
    """The imported records of one vault by their file, during one read of the store."""

    def __init__(self, reader: Reader, origins: Collection[str]) -> None:
        """Take the origins of the files that are being imported now."""
        self._reader, self._current = reader, origins
        imported = Selection(writer=WRITER)
        written = set(reader.find(imported))
        in_use = set(reader.find(imported.replace(statuses=(Status.ACTIVE,)))) if written else set()
        self._ids: dict[str, list[str]] = defaultdict(list)
        for record_id, origin in reader.origins(os.sep).items() if written else ():
            if record_id in written:
                self._ids[origin].append(record_id)
        self._named: dict[str, list[str]] = defaultdict(list)
        self._sized: dict[int, list[str]] = defaultdict(list)
        for origin in self._ids.keys() - origins:
            self._named[os.path.basename(origin)].append(origin)
            self._sized[len(in_use.intersection(self._ids[origin]))].append(origin)
        self._loaded: dict[str, list[Record]] = {}
        self._lines: dict[str, list[tuple[str, str]]] = {}
        self._gone: dict[str, bool] = {}

    def of(self, origin: str) -> list[Record]:
        """Return the records that were imported from a path, whatever their status."""
        if origin not in self._loaded:
            self._loaded[origin] = list(load_all(self._reader, self._ids.get(origin, [])))
        return self._loaded[origin]

    def other_places(self, origin: str, entries: Sequence[ImportEntry]) -> list[str]:
        """Return the paths from which this file was imported before it was copied or moved.

        One of the same name must have most of its lines in common with it. One of another name
        must be gone, and have had exactly its lines.
        """
        named = self._named.get(os.path.basename(origin), [])
        sized = [] if origin in self._ids or not entries else self._sized.get(len(entries), [])
        if not (named or sized):
            return []
        now = {wording(entry.body) for entry in entries}
        former = {wording(entry.former) for entry in entries if entry.former}

        def shared(other: str) -> float:
            lines = self._lines_of(other)
            return sum(body in now or text in former for body, text in lines) / max(len(lines), 1)

        renamed = (o for o in sized if o not in named and self.is_gone(o) and shared(o) == 1)
        return [*(other for other in named if shared(other) > 0.5), *renamed]

    def _lines_of(self, origin: str) -> list[tuple[str, str]]:
        """Return the wordings, without and with headings, of the lines that a file last had."""
        if origin not in self._lines:
            records = (r for r in self.of(origin) if not has_lapsed(self._reader, r))
            self._lines[origin] = [(body_of(r), wording(r.text)) for r in records]
        return self._lines[origin]

    def deleted_from(self, folder: str) -> list[str]:
        """Return the notes below a folder that were imported and are no longer there.

        Exports are left out: people delete those once they are imported.
        """
        below = (o for o in self._ids.keys() - self._current if o.startswith(folder + os.sep))
        notes = (o for o in below if is_markdown(o) or is_rules_file(Path(o)))
        return sorted(o for o in notes if not is_masked(o) and self.is_gone(o))

    def former_folders(self, folder: str, moves: Iterable[tuple[str, str]]) -> list[str]:
        """Return the paths that a folder had before it was moved with most of its notes.

        Args:
            moves: The present and the former path of each file that has moved.
        """
        found = Counter(
            old.removesuffix(inner)
            for new, old in moves
            if (inner := new.removeprefix(folder)).startswith(os.sep) and old.endswith(inner)
        )
        gone = (former for former in found if former and _is_missing(former))
        return [former for former in gone if 2 * found[former] > len(self.deleted_from(former))]

    def is_gone(self, origin: str) -> bool:
        """Return whether this device imported a file that it no longer has."""
        if origin not in self._gone:
            # Asked in this order, so that no path from another device is ever looked up.
            is_ours = self.from_this_device(self._ids[origin][:1])
            self._gone[origin] = bool(is_ours) and _is_missing(origin)
        return self._gone[origin]

    def from_this_device(self, ids: Sequence[str]) -> set[str | None]:
        """Return those of the records that were read from a file here, and not synced or sent."""
        writes = [e for e in _events(self._reader, ids) if e.change.action is Action.WRITE]
        here = {r for r in {event.replica for event in writes} if self._reader.seal(r)}
        return {e.change.record for e in writes if e.replica in here and not e.change.batch}


def body_of(record: Record) -> str:
    """Return the wording of an imported record without its headings."""
    return wording(without_headings(content_of(record)))


def has_lapsed(reader: Reader, record: Record) -> bool:
    """Return whether a record left use only because its file changed, and not by a decision."""
    if record.status is not Status.SUPERSEDED:
        return False
    chain: dict[str, Record] = {}
    found: Mapping[str, Record] = {record.id: record}
    while found:
        chain |= found
        later = {i for each in found.values() for i in each.replaced_by} - chain.keys()
        if (found := load(reader, later)).keys() != later:
            return False
    follows_file = all(r.writer == WRITER or HOST_MEMORY in r._attachments for r in chain.values())
    changes = (event.change for event in _events(reader, list(chain)))
    return follows_file and not any(c.action is Action.RETIRE and c.actor == OWNER for c in changes)


def _events(reader: Reader, ids: Sequence[str]) -> Iterable[Event]:
    for start in range(0, len(ids), BATCH_RECORDS):
        stored = reader.events_naming(ids[start : start + BATCH_RECORDS], (Role.SUBJECT,))
        yield from filter(None, map(decode_event, stored))


def _is_missing(path: str) -> bool:
    """Return whether nothing is at a path. One that may not be looked at is not missing."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
