"""A file as the formats see it, and what they make of it."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from onrecord.importers import front_matter, json_values
from onrecord.importers.faults import MOST_ENTRIES, FileError, too_many_entries
from onrecord.model.imports import ImportEntry
from onrecord.model.limits import LABEL_BYTES
from onrecord.model.value import Value

_WORKING_MATERIAL = ("raw_memories.md", "rollout_summaries")  # what Codex makes its memory from


class SourceDocument:
    """Each way of parsing it is tried at most once, however many formats look."""

    def __init__(self, path: Path, text: str, modified: datetime) -> None:
        self.path = path
        self.text = text
        self.modified = modified

    @cached_property
    def is_json(self) -> bool:
        return self.path.suffix.lower() in json_values.SUFFIXES or json_values.opens(self.text)

    @cached_property
    def values(self) -> list[tuple[int, Any]]:
        """Each top-level JSON value with its line. Empty if this is not JSON."""
        return json_values.read(self.text) if self.is_json else []

    @cached_property
    def items(self) -> list[Any]:
        """The same values, with each list opened up."""
        return [i for _, value in self.values for i in (value if type(value) is list else [value])]

    @cached_property
    def page(self) -> front_matter.MarkdownFile:
        return front_matter.split(self.text)


class ReadResult:
    """What a format finds in one document. Whatever it does not take, it must account for."""

    def __init__(self, earlier: int = 0) -> None:
        """`earlier` entries have been found in the source's other files."""
        self._room = MOST_ENTRIES - earlier
        self.entries: list[ImportEntry] = []
        self.skipped: list[tuple[str, str]] = []  # a place, and why it was left out
        self.warnings: dict[str, None] = {}  # each once, in order
        self.index: list[tuple[Path, ImportEntry]] = []  # entries that only point to another file

    def add(self, entry: ImportEntry) -> None:
        check_headings((*entry.headings, entry.section or ""), entry.place)
        if len(self.entries) == self._room:
            raise too_many_entries(entry.place)
        if entry.body.strip():
            self.entries.append(entry.replace(body=entry.body.strip()))
        else:
            self.skip(entry.place, "it is blank")

    def skip(self, place: str, why: str) -> None:
        if len(self.skipped) == MOST_ENTRIES:
            raise too_many_entries(place)
        self.skipped.append((place, why))

    def warn(self, warning: str) -> None:
        self.warnings[warning] = None


class Format(Value):
    name: str
    recognises: Callable[[SourceDocument], bool]
    read: Callable[[SourceDocument, ReadResult], None]


def check_headings(headings: Iterable[str], place: str) -> None:
    """The vault would refuse it too, but only after every entry under it had got a copy."""
    if any(len(heading) > LABEL_BYTES for heading in headings):
        message = f"Its name or heading is over {LABEL_BYTES:,} bytes. Shorten it."
        raise FileError("too_large", place, message)


def text_field(row: Mapping[str, Any], key: str, place: str, *, needed: bool = True) -> str:
    """Null counts as blank, and so does a missing field that is not `needed`."""
    value = row.get(key)
    if (needed and key not in row) or not isinstance(value, str | None):
        raise FileError("invalid_entry", place, f"It needs '{key}' as text. Correct or remove it.")
    return value or ""


def as_object(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise FileError("invalid_entry", place, "It is not a JSON object. Correct or remove it.")
    return value


def is_working_material(path: Path) -> bool:
    """Accounts of single sessions, and the client's prompts to itself."""
    prompt = path.match("memories/extensions/*/instructions.md")
    return prompt or path.name in _WORKING_MATERIAL
