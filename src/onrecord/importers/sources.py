"""Reads all that is to be imported, so that a fault anywhere shows before anything is stored."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from onrecord.importers import file_loader
from onrecord.importers.documents import ReadResult, SourceDocument
from onrecord.importers.faults import FileError
from onrecord.importers.formats.registry import recognise
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.imports import ImportEntry
from onrecord.model.value import Value

_A_LOG = "it belongs to the log of a session"
_MARK = "[id]"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ANY = re.compile(_UUID, re.IGNORECASE)
# In a text only the labelled ones go: any other UUID may be the very thing to remember.
_LABELLED = re.compile(
    rf"((?:session|thread|conversation|account|user)[_ -]?(?:id|uuid)?\W{{1,5}}"
    rf"|rollout-[\dT-]{{20}}){_UUID}|{_UUID}(?=\.jsonl\b)",
    re.IGNORECASE,
)


class ImportSource(Value):
    """A file or folder to import."""

    path: str
    tool: str | None = None  # whose memory it is, if it was found and not named
    project_folder: str | None = None  # the project that it is about, if that still exists


class Remark(Value):
    file: str
    place: str | None = None
    message: str


class SourceEntries(Value):
    """What one source holds."""

    source: ImportSource
    formats: dict[str, int]  # how many files of each
    entries: tuple[ImportEntry, ...]
    undated: int  # entries that took their file's date
    skipped: tuple[Remark, ...]
    warnings: tuple[Remark, ...]


def named(path: str) -> ImportSource:
    if not path:
        raise InputError("not_found", "The path is empty. Name a file or folder.")
    return ImportSource(path=os.path.abspath(os.path.expanduser(path)))


def gather(source: ImportSource, is_log: Callable[[Path], bool] = lambda _: False) -> SourceEntries:
    """Read a source. The files in a folder that are part of a session's log are not opened."""
    root, collector = Path(source.path), _Collector()
    if os.path.isdir(root):
        collector.take_folder(
            (p, _A_LOG if is_log(p) else why) for p, why in file_loader.walk(root)
        )
    elif not collector.take(root):
        raise InputError(
            "unknown_format",
            f"{root} is in no format that can be imported. See `onrecord import --help`.",
        )
    return collector.haul(source)


class _Collector:
    def __init__(self) -> None:
        self._readings: dict[Path, tuple[SourceDocument, ReadResult]] = {}
        self._formats: Counter[str] = Counter()
        self._skipped: list[Remark] = []
        self._count = 0

    def take_folder(self, found: Iterable[tuple[Path, str | None]]) -> None:
        for path, why in found:
            if why or not self.take(path):
                message = why or "it is in no known format"
                self._skipped.append(Remark(file=str(path), message=message))

    def take(self, path: Path) -> bool:
        """False if no format knows the file."""
        document, reading = file_loader.load(path), ReadResult(self._count)
        if document.text.strip() in ("", "[]", "{}"):
            self._skipped.append(Remark(file=str(path), message="it is empty"))
            return True
        try:
            if not (known := recognise(document)):
                return False
            known.read(document, reading)
        except FileError as error:
            raise InputError(error.code, f"{path}, {error.message}") from None
        self._formats[known.name] += 1
        self._readings[path] = document, reading
        self._count += len(reading.entries)
        return True

    def haul(self, source: ImportSource) -> SourceEntries:
        entries: list[ImportEntry] = []
        undated, skipped, warnings = 0, list(self._skipped), []
        for path, (document, reading) in self._readings.items():
            self._settle_index(reading)
            entries += _finished(document, reading.entries)
            undated += sum(entry.at is None for entry in reading.entries)
            skipped += [Remark(file=str(path), place=p, message=why) for p, why in reading.skipped]
            warnings += [Remark(file=str(path), message=text) for text in reading.warnings]
        return SourceEntries(
            source=source,
            formats=dict(self._formats),
            entries=tuple(entries),
            undated=undated,
            skipped=tuple(skipped),
            warnings=tuple(warnings),
        )

    def _settle_index(self, reading: ReadResult) -> None:
        for target, entry in reading.index:
            if target in self._readings and self._readings[target][1].entries:
                reading.skip(entry.place, "it is an index line for a file that is imported")
            else:
                reading.add(entry)
                reading.warn("It points to files that are not part of this import.")


def _finished(document: SourceDocument, entries: Iterable[ImportEntry]) -> Iterator[ImportEntry]:
    origin = inputs.storable(from_path(str(document.path)))
    for entry in entries:
        # The date as the source wrote it: the wording must be the same in every time zone.
        until = f" (valid until {entry.until:%Y-%m-%d})" if entry.until else ""
        yield entry.replace(
            body=from_text(entry.body) + until,
            headings=tuple(map(from_text, entry.headings)),
            section=entry.section and from_path(entry.section),
            origin=origin,
            at=entry.at or document.modified,
        )


def from_text(text: str) -> str:
    return _LABELLED.sub(lambda match: (match[1] or "") + _MARK, text)


def from_path(path: str) -> str:
    """An export's folder is often named after the account."""
    return _ANY.sub(_MARK, path)
