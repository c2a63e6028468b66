"""Reads each source in full, so that any error is raised before anything is stored."""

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
# In a text only labelled UUIDs are masked: any other may be the very thing to remember.
_LABELLED = re.compile(
    rf"((?:session|thread|conversation|account|user)[_ -]?(?:id|uuid)?\W{{1,5}}"
    rf"|rollout-[\dT-]{{20}}){_UUID}|{_UUID}(?=\.jsonl\b)",
    re.IGNORECASE,
)


class ImportSource(Value):
    """A file or folder to import."""

    path: str
    tool: str | None = None  # the tool that keeps it; None if the user gave the path
    project_folder: str | None = None  # the project that it is about, if that still exists


class Remark(Value):
    """A warning, or a reason for skipping, about a file or a place in it."""

    file: str
    place: str | None = None
    message: str


class SourceEntries(Value):
    """The entries read from one source, with what was skipped and any warnings."""

    source: ImportSource
    formats: dict[str, int]  # how many files of each
    entries: tuple[ImportEntry, ...]
    undated: int  # entries that took their file's date
    skipped: tuple[Remark, ...]
    warnings: tuple[Remark, ...]


def named(path: str) -> ImportSource:
    """Return the source for a path that the user gave, made absolute."""
    if not path:
        raise InputError("not_found", "The path is empty. Name a file or folder.")
    return ImportSource(path=os.path.abspath(os.path.expanduser(path)))


def gather(source: ImportSource, is_log: Callable[[Path], bool] = lambda _: False) -> SourceEntries:
    """Read all the entries of a file or folder.

    Args:
        source: The file or folder.
        is_log: Tells which files in a folder are part of a session log. They are not opened.

    Raises:
        InputError: A file is unreadable or malformed, or a single file is in no known format.
    """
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
    """Reads the files of one source and accumulates their entries."""

    def __init__(self) -> None:
        self._readings: dict[Path, tuple[SourceDocument, ReadResult]] = {}
        self._formats: Counter[str] = Counter()
        self._skipped: list[Remark] = []
        self._count = 0

    def take_folder(self, found: Iterable[tuple[Path, str | None]]) -> None:
        """Read each file that has no reason to be skipped, and record the others as skipped."""
        for path, why in found:
            if why or not self.take(path):
                message = why or "it is in no known format"
                self._skipped.append(Remark(file=str(path), message=message))

    def take(self, path: Path) -> bool:
        """Read one file, and return False if no format recognises it."""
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
        """Return the finished entries and remarks of all the files that were read."""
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
        """Skip each index line whose target file is imported, and add the others as entries."""
        for target, entry in reading.index:
            if target in self._readings and self._readings[target][1].entries:
                reading.skip(entry.place, "it is an index line for a file that is imported")
            else:
                reading.add(entry)
                reading.warn("It points to files that are not part of this import.")


def _finished(document: SourceDocument, entries: Iterable[ImportEntry]) -> Iterator[ImportEntry]:
    """Yield the entries with ids masked, and with origin, default date and expiry added."""
    origin = inputs.storable(mask_all_ids(str(document.path)))
    for entry in entries:
        # The date as the source wrote it: the wording must be the same in every time zone.
        until = f" (valid until {entry.until:%Y-%m-%d})" if entry.until else ""
        yield entry.replace(
            body=mask_labelled_ids(entry.body) + until,
            headings=tuple(map(mask_labelled_ids, entry.headings)),
            section=entry.section and mask_all_ids(entry.section),
            origin=origin,
            at=entry.at or document.modified,
        )


def mask_labelled_ids(text: str) -> str:
    """Return a text with session, thread, conversation, account and user UUIDs masked."""
    return _LABELLED.sub(lambda match: (match[1] or "") + _MARK, text)


def mask_all_ids(path: str) -> str:
    """Return a path with every UUID masked.

    An export's folder is often named after the account.
    """
    return _ANY.sub(_MARK, path)
