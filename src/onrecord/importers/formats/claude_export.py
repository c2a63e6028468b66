"""Reads the memories of a Claude.ai export: prose for the account and each project, and files."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from onrecord.files import paste_cleanup
from onrecord.importers import dates, file_loader, file_titles, markdown_blocks
from onrecord.importers.documents import Format, ReadResult, SourceDocument, as_object, text_field
from onrecord.importers.faults import FileError, line
from onrecord.importers.formats import markdown_notes
from onrecord.model.errors import InputError
from onrecord.model.imports import ImportEntry

_KEYS = _GENERAL, _PROJECTS, _FILES = "conversations_memory", "project_memories", "memory_files"
_BOOKKEEPING = re.compile(r"(?:\w+_)?(?:uuid|id|at)")
_PLAIN_KEY = re.compile(r"[a-z_]{1,40}")


def _recognises(document: SourceDocument) -> bool:
    return any(isinstance(item, dict) and item.keys() & _KEYS for item in document.items)


def _read(document: SourceDocument, reading: ReadResult) -> None:
    names = _project_names(document.path.parent)
    for number, item in enumerate(document.items, start=1):
        place = f"entry {number}"
        account = as_object(item, place)
        if _GENERAL in account:
            _read_prose(text_field(account, _GENERAL, place), _GENERAL, None, reading)
        projects = as_object(account.get(_PROJECTS) or {}, _PROJECTS)
        for position, (uuid, prose) in enumerate(projects.items(), start=1):
            place = f"project {position}"
            if not isinstance(prose, str | None):
                raise FileError("invalid_entry", place, "It is not text. Correct or remove it.")
            _read_prose(prose or "", place, names.get(uuid, place), reading)
        if not isinstance(files := account.get(_FILES) or [], list):
            raise FileError("invalid_entry", _FILES, "It is not a list. Correct or remove it.")
        for position, file in enumerate(files, start=1):
            place = f"memory file {position}"
            _read_file(as_object(file, place), place, document, names, reading)
        for key in account:
            if account[key] and key not in _KEYS and not _BOOKKEEPING.fullmatch(key):
                field = f"'{key}'" if _PLAIN_KEY.fullmatch(key) else "another field"
                reading.warn(f"It has {field}, which is not known and was not imported.")


def _read_file(
    file: dict[str, Any],
    place: str,
    export: SourceDocument,
    projects: dict[Any, str],
    reading: ReadResult,
) -> None:
    """Add the entries of one memory file, under its folder's and its own name."""
    path = Path(text_field(file, "path", place, needed=False))
    text = paste_cleanup.clean(text_field(file, "content", place))
    note, inner = SourceDocument(path, text, export.modified), ReadResult()
    entries = [entry for _, entry in markdown_notes.entries(note, inner, named=True)]
    if (about := note.page.field("description")) and about.casefold() not in note.page.body.lower():
        summary = ImportEntry(body=about, place=line(1))
        entries.insert(0, markdown_notes.under(summary, markdown_notes.titled(note, [])))
    if not entries:
        reading.skip(place, "it is blank")
    folder = next(filter(None, map(projects.get, path.parts)), "")
    folder = folder or file_titles.label_of(path.parent.name)
    changed = dates.read(file.get("updated_at"), place)
    for entry in entries:
        headings = tuple(dict.fromkeys(filter(None, (folder, *entry.headings))))
        at = entry.at or changed
        reading.add(entry.replace(place=f"{place}, {entry.place}", at=at, headings=headings))
    for where, why in inner.skipped:
        reading.skip(f"{place}, {where}", why)
    reading.warnings |= inner.warnings


def _read_prose(prose: str, place: str, project: str | None, reading: ReadResult) -> None:
    if not prose.strip():
        reading.skip(place, "it is blank")
    for block in markdown_blocks.cut(paste_cleanup.clean(prose), reading):
        entry = ImportEntry(body=block.text, place=f"{place}, line {block.line}")
        entry = markdown_notes.under(entry, block.headings)
        # The name comes from another file, so it must stay out of the wording that is compared.
        reading.add(entry.replace(section=" > ".join(filter(None, (project, entry.section)))))


def _project_names(folder: Path) -> dict[Any, str]:
    """Return project names by UUID, from those of the export's files that are readable.

    An export has one projects.json, or folders named memories and projects.
    """
    top = folder.parent if folder.name == "memories" else folder
    names = {}
    for path in (top / "projects.json", *sorted(top.glob("projects/*.json"))):
        with suppress(InputError):
            for project in file_loader.load(path).items:
                if isinstance(project, dict) and isinstance(project.get("name"), str):
                    names[str(project.get("uuid"))] = project["name"]
    return names


FORMAT = Format(name="claude-export", recognises=_recognises, read=_read)
