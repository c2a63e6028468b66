"""Compares the files of an import with what earlier imports made of them.

Invariants:
- Only what this device imported from the same file is retired, and never a pinned record.
- No trust passes to new text. A record that the owner vouched for is reworded only by their word.
- What the owner revised, rejected or forgot stays so under every wording of its line.
"""

import os
from collections import defaultdict
from collections.abc import Sequence

from onrecord.importers.earlier_imports import EarlierImports, body_of, has_lapsed
from onrecord.importers.sources import Remark, SourceFile
from onrecord.language.words import wording
from onrecord.ledger.tombstones import Tombstones
from onrecord.model.display import counted
from onrecord.model.imports import ImportEntry
from onrecord.model.notes import Note
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.credentials.record_redaction import scrub
from onrecord.policy.host_memory_entries import pair_up
from onrecord.store.interface import Reader

_MOST_COMPARED = 250_000  # pairs of an old and a new line, in one file


class Coverage(Value):
    """What an import has read, and so what it can tell to be gone."""

    files: tuple[SourceFile, ...] = ()
    folders: tuple[str, ...] = ()
    pack: str | None = None  # the one that the owner named
    withheld: tuple[ImportEntry, ...] = ()  # they are in the files, but must not be stored


class FileChanges:
    """Plans how the notes of an import take the place of earlier records.

    Attributes:
        notes: The notes to write, each set to replace the record of the line that it edits.
        unchanged: The records in use that notes repeat word for word, by the note's index.
        outdated: The records in use whose lines are gone, by id.
        reworded: For each record of an unchanged line that is now worded otherwise, the indexes
            of the notes that take its place.
        warnings: What is left in use although its line has changed, and why.
    """

    def __init__(
        self,
        reader: Reader,
        tombstones: Tombstones,
        entries: Sequence[ImportEntry],
        notes: Sequence[Note],
        *,
        mine: bool,
    ) -> None:
        self._reader, self._tombstones, self._mine = reader, tombstones, mine
        self._entries, self.notes = entries, list(notes)
        self.unchanged: dict[int, Record] = {}
        self.outdated: dict[str, Record] = {}
        self.reworded: dict[str, list[int]] = defaultdict(list)
        self.warnings: list[Remark] = []
        self._has_forgotten = bool(reader.tombstones())
        self._present: dict[str, set[str | None]] = defaultdict(set)  # the packs of each wording
        self._matched: set[str] = set()
        self._wordings: dict[str, str] = {}

    def compare(self, coverage: Coverage) -> None:
        """Work out the plan, and leave it in the attributes."""
        indexes: dict[str, list[int]] = {file.origin: [] for file in coverage.files}
        for index, entry in enumerate(self._entries):
            indexes.setdefault(entry.origin, []).append(index)
        earlier = EarlierImports(self._reader, indexes.keys())
        records, own = {}, {}
        moves: list[tuple[str, str]] = []
        for origin, group in indexes.items():
            entries = [self._entries[index] for index in group]
            places = earlier.other_places(origin, entries)
            # Another project's copy of the same rules is not this project's.
            pack = coverage.pack or next((entry.project for entry in entries), None)
            here = _in_scope(earlier, [origin], coverage.pack)
            records[origin] = here + _in_scope(earlier, places, pack)
            left = list(filter(earlier.is_gone, places))
            moves += ((origin, place) for place in left)
            own[origin] = here + _in_scope(earlier, left, pack)
            self._choose_pack(group, own[origin])
        if any(records.values()):
            for index, note in enumerate(self.notes):
                self._present[self._wording(index, note.content.text)].add(note.pack)
            for entry in coverage.withheld:
                self._present[wording(entry.text)].add(None)
        new = {origin: self._match(group, records[origin]) for origin, group in indexes.items()}
        for file in {file.origin: file for file in coverage.files if not file.partial}.values():
            self._outdate(file, own[file.origin], new[file.origin], earlier)
        # A folder none of whose files is known has been emptied and filled again, not edited.
        known = [origin for origin, found in records.items() if found]
        moved = {place for _, place in moves}
        for folder in coverage.folders:
            if any(origin.startswith(folder + os.sep) for origin in known):
                # A record keeps the path that its file had when it was stored.
                paths = [folder, *earlier.former_folders(folder, moves)]
                for origin in (o for p in paths for o in earlier.deleted_from(p) if o not in moved):
                    gone = _in_scope(earlier, [origin], coverage.pack)
                    self._outdate(SourceFile(origin=origin, is_note=True), gone, [], earlier)

    def _choose_pack(self, group: list[int], records: list[Record]) -> None:
        """File the notes that have no pack where their file went before, or with its project."""
        packs = {record.pack for record in records}
        for index in group:
            pack = next(iter(packs)) if len(packs) == 1 else self._entries[index].project
            if self.notes[index].pack is None and pack != DEFAULT_PACK:
                self.notes[index] = self.notes[index].replace(pack=pack)

    def _match(self, group: list[int], records: list[Record]) -> list[int]:
        """Tie each of a file's entries to the record of its line, and return those with none."""
        # The last of a wording wins: the one in use, or else the newest.
        ranked = sorted(records, key=lambda r: (r.status is Status.ACTIVE, r.recorded_at))
        by_wording = {wording(record.text): record for record in ranked}
        new, stuck = [], 0
        for index in group:
            entry = self._entries[index]
            texts = filter(None, (entry.text, entry.alias, entry.former))
            found = ((t, r) for t in texts if (r := self._standing(index, t, by_wording)))
            if (first := next(found, None)) is None:
                new += [] if self._is_forgotten(index) else [index]
                continue
            text, record = first
            # An alias that is longer has the folder's name too, and is the better wording.
            is_current = text != entry.former and len(text) >= len(entry.text)
            if not is_current and self._may_reword(record):
                self._reword(index, record)
                continue
            self._repeat(index, text, record)
            if record.status is not Status.ACTIVE:
                self._matched |= {other.id for _, other in found}
            elif not is_current and not record.pinned:
                stuck += 1
        if stuck:
            message = f"You confirmed {counted(stuck, 'line')} under an earlier wording, which "
            message += "stays. To add the file's name and headings, import it with --mine."
            self._warn(self._entries[group[0]].origin, message)
        return new

    def _standing(self, index: int, text: str, records: dict[str, Record]) -> Record | None:
        """Return the record with this text, unless it only lapsed when its line was removed."""
        record = records.get(self._wording(index, text)) if records else None
        return None if record is None or has_lapsed(self._reader, record) else record

    def _is_forgotten(self, index: int) -> bool:
        """Return whether another wording of an entry was forgotten, and give its note that one."""
        entry, content = self._entries[index], self.notes[index].content
        for text in filter(None, (entry.alias, entry.former)) if self._has_forgotten else ():
            clean = scrub(content.replace(text=text), declared_secret=False).content
            if self._tombstones.bar(self._reader, clean):
                self.notes[index] = self.notes[index].replace(content=content.replace(text=text))
                return True
        return False

    def _repeat(self, index: int, text: str, record: Record) -> None:
        """Give a note the wording under which the write gate will find its record."""
        self._matched.add(record.id)
        note = self.notes[index]
        content = note.content.replace(text=text)
        self.notes[index] = note.replace(content=content, pack=note.pack and record.pack)
        # A line with a credential differs from its record, and the gate must report it again.
        if record.status is Status.ACTIVE and record.text == text:
            self.unchanged[index] = record

    def _may_reword(self, record: Record) -> bool:
        allowed = self._mine or record.trust is not Trust.TOLD
        return record.status is Status.ACTIVE and allowed and not record.pinned

    def _reword(self, index: int, record: Record) -> None:
        """Have a note take the place of the same line's record, with its date and pack."""
        self._matched.add(record.id)
        if self._is_present(record):
            return  # another file has the line as it is
        first = () if self.reworded[record.id] else (record.id,)
        self.reworded[record.id].append(index)
        changes = {"supersedes": first, "at": record.at, "pack": record.pack}
        self.notes[index] = self.notes[index].replace(**changes)

    def _outdate(
        self, file: SourceFile, records: list[Record], new: list[int], earlier: EarlierImports
    ) -> None:
        """Note which of a file's records are outdated, and which new entries revise them."""
        in_use = [r for r in records if r.status is Status.ACTIVE]
        left = [r for r in in_use if r.id not in self._matched and not self._is_present(r)]
        ours = earlier.from_this_device([record.id for record in left])
        gone = [r for r in left if r.id in ours and r.id not in self.outdated]
        pairs = self._pairs(gone, new)
        if not file.is_note and len(left) == len(in_use) and len(pairs) < len(gone):
            message = "It has nothing in common with the file that was imported from this path "
            self._warn(file.origin, f"{message}before, so that one's records stay in use.")
            return
        self.outdated |= {record.id: record for record in gone if not record.pinned}
        for index, record in pairs.items():
            entry = self._entries[index]
            if entry.undated and wording(entry.body) == body_of(record):
                # Under a new heading, "this week only" still means the week that it did.
                self.notes[index] = self.notes[index].replace(at=record.at)
            # The write gate would hold a line that set out to replace a more trusted one.
            if self._mine or record.pinned or record.trust is not Trust.TOLD:
                self.notes[index] = self.notes[index].replace(supersedes=(record.id,))
        kept = {
            "you pinned": sum(record.pinned for record in gone),
            "came from another device": len(left) - len(ours),
        }
        for why, count in kept.items():
            if count:
                message = f"It lacks {counted(count, 'line')} that {why}. Such lines stay in use "
                self._warn(file.origin, f"{message}until you revise or forget them.")

    def _pairs(self, gone: list[Record], new: list[int]) -> dict[int, Record]:
        """Map each new entry to the record that it revises: by its body, or else by its words."""
        by_body = {body_of(record): record for record in gone}
        bodies = {index: wording(self._entries[index].body) for index in new} if gone else {}
        pairs = {i: by_body.pop(body) for i, body in bodies.items() if body in by_body}
        old, rest = list(by_body), [index for index in bodies if index not in pairs]
        if len(old) * len(rest) <= _MOST_COMPARED:
            alike = pair_up(old, [bodies[index] for index in rest])
            pairs |= {rest[n]: by_body[old[o]] for n, o in alike.items()}
        return pairs

    def _is_present(self, record: Record) -> bool:
        """Return whether any entry of the import would be a duplicate of this record."""
        packs = self._present.get(wording(record.text), set())
        return bool(packs) and (record.pack == DEFAULT_PACK or bool(packs & {None, record.pack}))

    def _wording(self, index: int, text: str) -> str:
        """Return the wording that a text of this entry would be stored with."""
        if text not in self._wordings:
            content = self.notes[index].content.replace(text=text)
            self._wordings[text] = wording(scrub(content, declared_secret=False).content.text)
        return self._wordings[text]

    def _warn(self, origin: str, message: str) -> None:
        self.warnings.append(Remark(file=origin, message=message))


def _in_scope(earlier: EarlierImports, origins: list[str], pack: str | None) -> list[Record]:
    """Return the records from these paths, without those of other packs if one was named."""
    records = (record for origin in origins for record in earlier.of(origin))
    return [record for record in records if pack is None or record.pack in (pack, DEFAULT_PACK)]
