"""Works out how the entries of an export differ from the vault. It changes nothing."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence

from onrecord.language.words import wording
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.verified_records import load, load_all, load_selected
from onrecord.model import inputs
from onrecord.model.display import printable, short
from onrecord.model.edits import Difference, Edit, PageLine
from onrecord.model.errors import InputError
from onrecord.model.manifests import read_manifest
from onrecord.model.queries import Selection
from onrecord.model.records import Content
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Basis, Kind, Status, Trust
from onrecord.policy.credentials.redaction import redact
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.packs.manifest_records import manifest_records

_FROM_A_FILE = (Basis.EDITED, Basis.OWN_FILE)


def compare(
    context: Context,
    author: Author,
    lines: Sequence[PageLine],
    exported: Collection[str],
    *,
    mine: bool = False,
) -> list[Edit]:
    """Return the edits by which an export's lines differ from the vault, with deletions last.

    Args:
        exported: The short ids of the records that the files have held.
        mine: The owner vouches for the lines' tags, so they may raise trust.
    """
    tombstones = Tombstones(context.key, author.principal)
    with context.store.reading(author.principal) as reader:
        named = {*exported, *(line.id for line in lines if line.id)}
        comparison = _Comparison(reader, tombstones, named, exported, mine=mine)
        # Of a line and its edited copy, the unchanged one keeps the id.
        ordered = sorted(lines, key=lambda line: not comparison.is_unchanged(line))
        edits = [edit for line in ordered if (edit := comparison.judge(line))]
        edits.sort(key=lambda edit: (edit._line.file, edit._line.span.start) if edit._line else ())
        return [*edits, *comparison.deletions()]


class _Comparison:
    """One comparison of an export with the vault. Call `judge` on every line, then `deletions`."""

    def __init__(
        self,
        reader: Reader,
        tombstones: Tombstones,
        named: Collection[str],
        exported: Collection[str],
        *,
        mine: bool,
    ) -> None:
        self._reader, self._tombstones, self._mine = reader, tombstones, mine
        starts = {start: inputs.id_prefix(start) for start in named}
        found = {s: reader.ids_starting(p, 2, forgotten=True) for s, p in starts.items() if p}
        ids = {start: matches[0] for start, matches in found.items() if len(matches) == 1}
        records = {record.id: record for record in load_all(reader, list(ids.values()))}
        standings = reader.standings(list(ids.values()))
        gone = {i for i, standing in standings.items() if standing.status is Status.FORGOTTEN}
        self._records = {start: records[i] for start, i in ids.items() if i in records}
        self._forgotten = {start for start, i in ids.items() if i in gone}
        self._exported = {r.id: r for start in exported if (r := self._records.get(start))}
        self._present: dict[str, Record] = {}

    def is_unchanged(self, line: PageLine) -> bool:
        """Return whether a line has the text of the record that its id names."""
        record = self._records.get(line.id or "")
        return record is not None and _has_text(record, line.text)

    def judge(self, line: PageLine) -> Edit | None:
        """Return the edit that a line represents, or None if there is nothing to report."""
        edit = Edit(difference=Difference.ADDED, pack=line.pack, place=line.place, _line=line)
        if line.id in self._forgotten:
            return _as_forgotten(edit)
        record = self._record_of(line)
        if record and _has_text(record, line.text) and not self._is_reverted_to(record):
            return self._relabelled(edit, line, record)
        text = redact(line.text).text
        if copy := self._stored_since(line, text, record):
            self._present[copy.id] = copy
            return self._relabelled(edit, line.replace(day=None), copy)
        content = Content.bare(text)
        if self._tombstones.bar(self._reader, content):
            return _as_forgotten(edit)
        edit = edit.replace(new=text, trust=self._trust(line, Trust.REPORTED))
        if problem := line.problem or _fault_in(line):
            return edit.replace(difference=Difference.UNUSABLE, problem=problem)
        return self._revision(edit, line, record) if record else edit

    def deletions(self) -> Iterator[Edit]:
        """Yield a deletion for each exported record in use that no judged line stands for.

        A line also stands for whatever its record has become through an import or a merge.
        """
        bases = (*_FROM_A_FILE, Basis.MERGED)
        present = {self._latest_version(record, bases).id for record in self._present.values()}
        current = (self._latest_version(record, bases) for record in self._exported.values())
        for record in {record.id: record for record in current}.values():
            offered = record.forget_requested or record.status is not Status.ACTIVE
            if record.id not in present and not offered:
                yield Edit(
                    difference=Difference.DELETED,
                    pack=record.pack,
                    record=record.id,
                    old=record.text,
                )

    def _is_reverted_to(self, record: Record) -> bool:
        """Return whether a line with this record's text reverts an edit that was imported."""
        current = self._latest_version(record, _FROM_A_FILE)
        in_use = current.status is Status.ACTIVE and current.id in self._exported
        return in_use and not _has_text(current, record.text)

    def _record_of(self, line: PageLine) -> Record | None:
        """Return the record that a line stands for, and count it as present.

        An edited copy of a line that was already seen stands for no record.
        """
        record = self._records.get(line.id or "")
        if line.kind is Kind.MANIFEST and not record:
            record = manifest_records(self._reader, Selection(pack=line.pack)).get(line.pack)
        if record is None or (record.id in self._present and not _has_text(record, line.text)):
            return None
        self._present[record.id] = record
        return record

    def _stored_since(self, line: PageLine, text: str, record: Record | None) -> Record | None:
        """Return what an earlier import made of this line, or the record whose id it lost."""
        selection = Selection(pack=record.pack if record else line.pack, wording=wording(text))
        copies = [
            copy
            for copy in load_selected(self._reader, selection)
            if not record
            or (copy.replaces and copy.recorded_at > record.recorded_at and _has_text(copy, text))
            if not (record and self._is_reverted_to(copy))
        ]
        return min(copies, key=lambda copy: copy.status is not Status.ACTIVE, default=None)

    def _revision(self, edit: Edit, line: PageLine, record: Record) -> Edit:
        """Return the edit as a revision, or as unusable if the record changed in the vault too."""
        current = self._latest_version(record, _FROM_A_FILE)
        edit = edit.replace(record=current.id, old=current.text, pack=current.pack)
        if current.status is Status.ACTIVE:
            return edit.replace(
                difference=Difference.REVISED, trust=self._trust(line, current.trust)
            )
        problem = f"Record {short(current.id)} has changed in the vault too. Revise it there."
        return edit.replace(difference=Difference.UNUSABLE, problem=problem)

    def _latest_version(self, record: Record, bases: Collection[Basis]) -> Record:
        """Return a record's latest version, following only replacements with these bases.

        A line keeps its old id until the next export, however often it is edited.
        """
        while record.status is Status.SUPERSEDED:
            later = list(load(self._reader, record.replaced_by).values())
            if len(later) != 1 or later[0].basis not in bases:
                break
            record = later[0]
        return record

    def _trust(self, line: PageLine, had: Trust) -> Trust:
        """Return the trust for a line whose record had trust `had`.

        A tag can lower trust. It raises it only if the owner vouches for the file.
        """
        if self._mine:
            return line.tag or Trust.TOLD
        return line.tag if line.tag and had.outranks(line.tag) else had

    def _relabelled(self, edit: Edit, line: PageLine, record: Record) -> Edit | None:
        """Return the edit, if any, for a line in which only the tag, date or pack can differ."""
        if record.status is not Status.ACTIVE:
            return None
        edit = edit.replace(record=record.id, old=record.text, difference=Difference.IGNORED)
        if self._trust(line, record.trust) is Trust.TOLD and record.trust is not Trust.TOLD:
            return edit.replace(difference=Difference.CONFIRMED, trust=Trust.TOLD)
        problem = _why_ignored(line, record)
        return edit.replace(problem=problem) if problem else None


def _why_ignored(line: PageLine, record: Record) -> str | None:
    """Return why a change to a line's tag, pack or date is ignored, or else its own problem."""
    if line.tag and line.tag.outranks(record.trust):
        return f"It stays {record.trust}: a tag is only a claim. If you wrote it, add --mine."
    if line.pack != record.pack:
        return f"It stays in {record.pack}. To move it, tell it anew and forget this one."
    # Another time zone shifts a date by a day or so.
    if line.day and abs((line.day - record.at.date()).days) > 1:
        return "It keeps its date. To change that, tell it anew with --at and forget this one."
    return line.problem


def _has_text(record: Record, text: str) -> bool:
    """Return whether a record has this text.

    Spacing and Unicode normalisation are ignored, since editors change them.
    """
    stored = read_manifest(record.text).text if record.kind is Kind.MANIFEST else record.text
    one, other = (unicodedata.normalize("NFC", printable(t)).split() for t in (stored, text))
    return one == other


def _fault_in(line: PageLine) -> str | None:
    """Return why a line's text cannot be stored, or None if it can."""
    try:
        inputs.text(line.text)
    except InputError as error:
        return error.message
    return None


def _as_forgotten(edit: Edit) -> Edit:
    problem = "It has been forgotten, and no file brings it back. Use `onrecord tell` for that."
    return edit.replace(difference=Difference.FORGOTTEN, problem=problem)
