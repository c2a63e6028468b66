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
    """`exported` names the records that the files have held. `mine` vouches for the lines' tags."""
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
        record = self._records.get(line.id or "")
        return record is not None and _says(record, line.text)

    def judge(self, line: PageLine) -> Edit | None:
        edit = Edit(difference=Difference.ADDED, pack=line.pack, place=line.place, _line=line)
        if line.id in self._forgotten:
            return _as_forgotten(edit)
        record = self._record_of(line)
        if record and _says(record, line.text) and not self._is_put_back(record):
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
        """A line stands for what its record has become, by an import or a merge."""
        bases = (*_FROM_A_FILE, Basis.MERGED)
        present = {self._followed(record, bases).id for record in self._present.values()}
        current = (self._followed(record, bases) for record in self._exported.values())
        for record in {record.id: record for record in current}.values():
            offered = record.forget_requested or record.status is not Status.ACTIVE
            if record.id not in present and not offered:
                yield Edit(
                    difference=Difference.DELETED,
                    pack=record.pack,
                    record=record.id,
                    old=record.text,
                )

    def _is_put_back(self, record: Record) -> bool:
        """Whether these files held an edit of the record, which was imported, and now do not."""
        current = self._followed(record, _FROM_A_FILE)
        in_use = current.status is Status.ACTIVE and current.id in self._exported
        return in_use and not _says(current, record.text)

    def _record_of(self, line: PageLine) -> Record | None:
        record = self._records.get(line.id or "")
        if line.kind is Kind.MANIFEST and not record:
            record = manifest_records(self._reader, Selection(pack=line.pack)).get(line.pack)
        if record is None or (record.id in self._present and not _says(record, line.text)):
            return None
        self._present[record.id] = record
        return record

    def _stored_since(self, line: PageLine, text: str, record: Record | None) -> Record | None:
        """What an earlier import made of this line, or the record whose id it has lost."""
        selection = Selection(pack=record.pack if record else line.pack, wording=wording(text))
        copies = [
            copy
            for copy in load_selected(self._reader, selection)
            if not record
            or (copy.replaces and copy.recorded_at > record.recorded_at and _says(copy, text))
            if not (record and self._is_put_back(copy))
        ]
        return min(copies, key=lambda copy: copy.status is not Status.ACTIVE, default=None)

    def _revision(self, edit: Edit, line: PageLine, record: Record) -> Edit:
        current = self._followed(record, _FROM_A_FILE)
        edit = edit.replace(record=current.id, old=current.text, pack=current.pack)
        if current.status is Status.ACTIVE:
            return edit.replace(
                difference=Difference.REVISED, trust=self._trust(line, current.trust)
            )
        problem = f"Record {short(current.id)} has changed in the vault too. Revise it there."
        return edit.replace(difference=Difference.UNUSABLE, problem=problem)

    def _followed(self, record: Record, bases: Collection[Basis]) -> Record:
        """A line keeps its old id until the next export, however often it is edited."""
        while record.status is Status.SUPERSEDED:
            later = list(load(self._reader, record.replaced_by).values())
            if len(later) != 1 or later[0].basis not in bases:
                break
            record = later[0]
        return record

    def _trust(self, line: PageLine, had: Trust) -> Trust:
        """A tag can lower trust. It raises it only where the owner vouches for the file."""
        if self._mine:
            return line.tag or Trust.TOLD
        return line.tag if line.tag and had.outranks(line.tag) else had

    def _relabelled(self, edit: Edit, line: PageLine, record: Record) -> Edit | None:
        """The text is as stored, so at most its tag, date or pack was changed."""
        if record.status is not Status.ACTIVE:
            return None
        edit = edit.replace(record=record.id, old=record.text, difference=Difference.IGNORED)
        if self._trust(line, record.trust) is Trust.TOLD and record.trust is not Trust.TOLD:
            return edit.replace(difference=Difference.CONFIRMED, trust=Trust.TOLD)
        problem = _unheeded(line, record)
        return edit.replace(problem=problem) if problem else None


def _unheeded(line: PageLine, record: Record) -> str | None:
    if line.tag and line.tag.outranks(record.trust):
        return f"It stays {record.trust}: a tag is only a claim. Vouch for it as told, with --mine."
    if line.pack != record.pack:
        return f"It stays in {record.pack}. To move it, tell it anew and forget this one."
    # Another time zone shifts a date by a day or so.
    if line.day and abs((line.day - record.at.date()).days) > 1:
        return "It keeps its date. To change that, tell it anew with --at and forget this one."
    return line.problem


def _says(record: Record, text: str) -> bool:
    """Spacing and the form of accents are an editor's business."""
    stored = read_manifest(record.text).text if record.kind is Kind.MANIFEST else record.text
    one, other = (unicodedata.normalize("NFC", printable(t)).split() for t in (stored, text))
    return one == other


def _fault_in(line: PageLine) -> str | None:
    try:
        inputs.text(line.text)
    except InputError as error:
        return error.message
    return None


def _as_forgotten(edit: Edit) -> Edit:
    problem = "It has been forgotten, and no file brings it back. Use `onrecord tell` for that."
    return edit.replace(difference=Difference.FORGOTTEN, problem=problem)
