"""Reads memories.json of a Claude.ai export: prose for the account and for each project."""

from typing import Any

from onrecord.files import paste_cleanup
from onrecord.importers import file_loader, markdown_blocks
from onrecord.importers.documents import Format, ReadResult, SourceDocument, as_object, text_field
from onrecord.importers.faults import FileError
from onrecord.importers.formats import markdown_notes
from onrecord.model.errors import InputError
from onrecord.model.imports import ImportEntry

_GENERAL, _PROJECTS = "conversations_memory", "project_memories"


def _recognises(document: SourceDocument) -> bool:
    return any(isinstance(i, dict) and (_GENERAL in i or _PROJECTS in i) for i in document.items)


def _read(document: SourceDocument, reading: ReadResult) -> None:
    names = _project_names(document)
    for number, item in enumerate(document.items, start=1):
        place = f"entry {number}"
        account = as_object(item, place)
        _read_prose(text_field(account, _GENERAL, place, needed=False), _GENERAL, None, reading)
        projects = as_object(account.get(_PROJECTS) or {}, _PROJECTS)
        for position, (uuid, prose) in enumerate(projects.items(), start=1):
            place = f"project {position}"
            if not isinstance(prose, str | None):
                raise FileError("invalid_entry", place, "It is not text. Correct or remove it.")
            _read_prose(prose or "", place, names.get(uuid, place), reading)


def _read_prose(prose: str, place: str, project: str | None, reading: ReadResult) -> None:
    if not prose.strip():
        reading.skip(place, "it is blank")
    for block in markdown_blocks.cut(paste_cleanup.clean(prose), reading):
        entry = ImportEntry(body=block.text, place=f"{place}, line {block.line}")
        entry = markdown_notes.under(entry, block.headings)
        # The name comes from another file, so it must stay out of the wording that is compared.
        reading.add(entry.replace(section=" > ".join(filter(None, (project, entry.section)))))


def _project_names(document: SourceDocument) -> dict[Any, str]:
    """Return project names by UUID from the export's projects.json, if it is readable."""
    try:
        projects = file_loader.load(document.path.with_name("projects.json")).items
    except InputError:
        return {}
    named = (p for p in projects if isinstance(p, dict) and isinstance(p.get("name"), str))
    return {str(project.get("uuid")): project["name"] for project in named}


FORMAT = Format(name="claude-export", recognises=_recognises, read=_read)
