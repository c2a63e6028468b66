"""Reads each source in full, so that any error is raised before anything is stored."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from onrecord.importers import entry_labels, file_loader
from onrecord.importers.documents import Format, ReadResult, SourceDocument
from onrecord.importers.faults import MOST_ENTRIES, FileError
from onrecord.importers.formats import assistant_reply, json_rules, markdown_notes
from onrecord.importers.formats.registry import recognise
from onrecord.importers.rules_files import is_rules_file
from onrecord.importers.templates import Templates
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.imports import ImportEntry
from onrecord.model.value import Value

_A_LOG = "it belongs to the log of a session"
_KEY_OF_AN_EXPORT = re.compile(
    r"""["'](?:memory|entityType|relationType|(?:conversations|project)_memor\w+|memory_files)["']"""
)
_AGENTS_FOLDERS = frozenset({"memory", "memories"})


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


class SourceFile(Value):
    """One file that was read, and what its content says about earlier imports of it."""

    origin: str
    is_note: bool  # it is edited in place; an export may be overwritten by an unrelated one
    partial: bool = False  # what it lacks may only be on another page
    handwritten: bool = False  # it is of a kind that people write, and not their agents


class SourceEntries(Value):
    """The entries read from one source, with what was skipped and any warnings."""

    source: ImportSource
    formats: dict[str, int]  # how many files of each
    entries: tuple[ImportEntry, ...]
    undated: int  # entries that took their file's date
    skipped: tuple[Remark, ...]
    warnings: tuple[Remark, ...]
    files: tuple[SourceFile, ...]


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
        InputError: The named file is unreadable, malformed or in no known format, or an export in
            the named folder is malformed.
    """
    root, collector = Path(source.path), _Collector(source)
    if source.project_folder and os.path.isfile(root):
        # A repository's file was not asked for by name, and must not stop the rest.
        collector.take_folder([(root, None)])
    elif os.path.isdir(root):
        collector.take_folder(
            (p, _A_LOG if is_log(p) else why) for p, why in file_loader.walk(root)
        )
    elif not collector.take(root):
        raise InputError(
            "unknown_format",
            f"{root} is in no format that can be imported. See `onrecord import --help`.",
        )
    return collector.haul()


class _Collector:
    """Reads the files of one source and accumulates their entries."""

    def __init__(self, source: ImportSource) -> None:
        self._source, self._root = source, Path(source.path)
        self._templates = Templates(self._root)
        self._readings: dict[Path, tuple[SourceDocument, Format, ReadResult]] = {}
        self._plain: dict[Path, list[ImportEntry]] = {}
        self._skipped: list[Remark] = []
        self._warnings: list[Remark] = []
        self._without_entries: list[Path] = []
        self._count = 0
        self._must_stop = False

    def take_folder(self, found: Iterable[tuple[Path, str | None]]) -> None:
        """Read each file that has no reason to be skipped, and record the others as skipped.

        One odd file must not keep a whole folder out, unless it is the export that was wanted.
        """
        for path, why in found:
            try:
                message = why or (None if self.take(path) else "it is in no known format")
            except InputError as error:
                if self._must_stop:
                    raise
                message = "it cannot be read"
                fault = error.message.removeprefix(f"{path}, ").replace(str(path), "the file")
                self._warnings.append(Remark(file=str(path), message=f"Not imported: {fault}"))
            if message:
                self._skipped.append(Remark(file=str(path), message=message))

    def take(self, path: Path) -> bool:
        """Read one file, and return False if no format recognises it."""
        document, reading = file_loader.load(path), ReadResult(self._count)
        if why := self._reason_to_leave(document):
            self._skipped.append(Remark(file=str(path), message=why))
            self._without_entries.append(path)
            return True
        try:
            if not (known := recognise(document)):
                return False
            known.read(document, reading)
            _check_texts(reading.entries)
        except FileError as error:
            is_export = document.is_json and _KEY_OF_AN_EXPORT.search(document.text)
            self._must_stop = bool(is_export) or self._count + len(reading.entries) >= MOST_ENTRIES
            # A project's settings often have comments, and are not what the owner came for.
            if path != self._root and path.suffix == ".json" and not self._must_stop:
                return False
            raise InputError(error.code, f"{path}, {error.message}") from None
        self._readings[path] = document, known, reading
        self._plain[path] = [] if document.is_json else _plain_entries(document)
        self._count += len(reading.entries)
        return True

    def haul(self) -> SourceEntries:
        """Return the finished entries and remarks of all the files that were read."""
        entries: list[ImportEntry] = []
        undated, skipped, warnings = 0, list(self._skipped), list(self._warnings)
        files = [self._described(path) for path in self._without_entries]
        for path, (document, known, reading) in self._readings.items():
            self._settle_index(reading)
            entries += self._finished(document, known, reading)
            undated += sum(entry.at is None for entry in reading.entries)
            skipped += [Remark(file=str(path), place=p, message=why) for p, why in reading.skipped]
            warnings += [Remark(file=str(path), message=text) for text in reading.warnings]
            files.append(self._described(path, known).replace(partial=reading.partial))
        return SourceEntries(
            source=self._source,
            formats=dict(Counter(known.name for _, known, _ in self._readings.values())),
            entries=tuple(entries),
            undated=undated,
            skipped=tuple(skipped),
            warnings=tuple(warnings),
            files=tuple(files),
        )

    def _reason_to_leave(self, document: SourceDocument) -> str | None:
        if document.text.strip() in ("", "[]", "{}"):
            return "it is empty"
        was_named = document.path == self._root
        return None if was_named or not self._templates.include(document) else "it is a template"

    def _finished(
        self, document: SourceDocument, known: Format, reading: ReadResult
    ) -> list[ImportEntry]:
        path, folder = document.path, self._source.project_folder
        entries = list(entry_labels.finished(document, reading.entries))
        if known in (markdown_notes.FORMAT, json_rules.FORMAT) and not self._is_hosts(path):
            entries = entry_labels.in_folder(entries, path, self._root)
        if self._plain[path]:
            entries = entry_labels.with_former(entries, self._plain[path])
        if not self._source.tool:
            folder = entry_labels.repository_of(path)
        return [entry.replace(project_folder=folder) for entry in entries] if folder else entries

    def _is_hosts(self, path: Path) -> bool:
        """Return whether a file is a host's for all projects, so that its folder says nothing."""
        return bool(self._source.tool) and path == self._root and not self._source.project_folder

    def _described(self, path: Path, known: Format | None = None) -> SourceFile:
        origin, is_rules = entry_labels.origin_of(path), is_rules_file(path)
        is_note = is_rules or (is_markdown(origin) and known is not assistant_reply.FORMAT)
        by_agents = self._source.tool or path.parent.name in _AGENTS_FOLDERS
        return SourceFile(
            origin=origin,
            is_note=is_note and not entry_labels.is_masked(origin),
            handwritten=is_rules or (known is markdown_notes.FORMAT and not by_agents),
        )

    def _settle_index(self, reading: ReadResult) -> None:
        """Skip each index line whose target file is imported, and add the others as entries."""
        for target, entry in reading.index:
            if target in self._readings and self._readings[target][2].entries:
                reading.skip(entry.place, "it is an index line for a file that is imported")
            else:
                reading.add(entry)
                reading.warn("It points to files that are not part of this import.")


def is_markdown(path: str) -> bool:
    """Return whether a path has the suffix of a Markdown file."""
    return path.lower().endswith((".md", ".markdown", ".mdc"))


def _check_texts(entries: Iterable[ImportEntry]) -> None:
    """Raise `FileError` for the first entry that the vault would refuse for its form."""
    for entry in entries:
        try:
            inputs.text(inputs.storable(entry.thread or "") + entry.body)
        except InputError as error:
            raise FileError(error.code, entry.place, error.message) from None


def _plain_entries(document: SourceDocument) -> list[ImportEntry]:
    """Return the entries that release 0.1.0 made of a text file: none if it refused the file."""
    plain = SourceDocument(document.path, document.text, document.modified, plain=True)
    with suppress(FileError):
        if known := recognise(plain):
            known.read(plain, reading := ReadResult())
            index = (entry for _, entry in reading.index)
            return list(entry_labels.finished(plain, [*reading.entries, *index]))
    return []
