"""The types that format readers share: the input file, the result, and field checks."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from onrecord.importers import front_matter, json_values, note_markup
from onrecord.importers.faults import MOST_ENTRIES, FileError, too_many_entries
from onrecord.importers.rules_files import is_rules_file
from onrecord.model.imports import ImportEntry
from onrecord.model.limits import LABEL_BYTES
from onrecord.model.value import Value

_WORKING_MATERIAL = ("raw_memories.md", "rollout_summaries")  # what Codex makes its memory from


class SourceDocument:
    """A file to import, with its text parsed on demand as JSON or Markdown.

    Parsed results are cached, so several formats can inspect the file cheaply.

    Attributes:
        plain: Read it as release 0.1.0 did, without its name and with all its markup. That gives
            the wordings under which a vault may hold its entries, or may have forgotten them.
    """

    def __init__(self, path: Path, text: str, modified: datetime, *, plain: bool = False) -> None:
        self.plain = plain
        self.path = path
        self.text = text
        self.modified = modified

    @cached_property
    def is_json(self) -> bool:
        """Whether the file's suffix or its first characters indicate JSON."""
        if self.path.suffix.lower() in json_values.SUFFIXES:
            return True
        looks_so = json_values.looks_like_json(self.text)
        # No program parses a rules file, so what only resembles JSON is still its rules.
        return looks_so and (not is_rules_file(self.path) or json_values.is_valid(self.text))

    @cached_property
    def values(self) -> list[tuple[int, Any]]:
        """Each top-level JSON value with its line. Empty if this is not JSON."""
        return json_values.read(self.text) if self.is_json else []

    @cached_property
    def items(self) -> list[Any]:
        """The top-level JSON values, with each list replaced by its elements."""
        return [i for _, value in self.values for i in (value if type(value) is list else [value])]

    @cached_property
    def page(self) -> front_matter.MarkdownFile:
        """The text split into YAML front matter and a Markdown body."""
        if self.plain:
            return front_matter.split(self.text, loose=False)
        page = front_matter.split(note_markup.unwrapped(self.text))
        body = note_markup.unwrapped(page.body)
        return page.replace(body=note_markup.dedented(body) if is_rules_file(self.path) else body)


class ReadResult:
    """The entries, skipped places and warnings that a format produces for one document.

    A format must report whatever it does not import, with `skip` or `warn`.
    """

    def __init__(self, earlier: int = 0) -> None:
        """Start empty. `earlier` entries from the source's other files count toward the limit."""
        self._room = MOST_ENTRIES - earlier
        self.entries: list[ImportEntry] = []
        self.skipped: list[tuple[str, str]] = []  # a place, and why it was left out
        self.warnings: dict[str, None] = {}  # each once, in order
        self.index: list[tuple[Path, ImportEntry]] = []  # entries that only point to another file
        self.partial = False  # what it lacks may only be on another page of the export

    def add(self, entry: ImportEntry) -> None:
        """Add an entry with its body stripped, or record it as skipped if it is blank.

        Raises:
            FileError: A heading is too long, or the source has too many entries.
        """
        check_headings((*entry.headings, entry.section or ""), entry.place)
        if len(self.entries) == self._room:
            raise too_many_entries(entry.place)
        if entry.body.strip():
            self.entries.append(entry.replace(body=entry.body.strip()))
        else:
            self.skip(entry.place, "it is blank")

    def skip(self, place: str, why: str) -> None:
        """Record that the content at `place` was left out, and why."""
        if len(self.skipped) == MOST_ENTRIES:
            raise too_many_entries(place)
        self.skipped.append((place, why))

    def warn(self, warning: str) -> None:
        """Add a warning, unless the same one was already added."""
        self.warnings[warning] = None


class Format(Value):
    """An importable file format: its name, a test for it, and its reader."""

    name: str
    recognises: Callable[[SourceDocument], bool]
    read: Callable[[SourceDocument, ReadResult], None]


def check_headings(headings: Iterable[str], place: str) -> None:
    """Raise `FileError` if a heading is too long to be a label.

    The vault would refuse it too, but only after it had been copied into every entry under it.
    """
    if any(len(heading) > LABEL_BYTES for heading in headings):
        message = f"Its name or heading is over {LABEL_BYTES:,} bytes. Shorten it."
        raise FileError("too_large", place, message)


def text_field(row: Mapping[str, Any], key: str, place: str, *, needed: bool = True) -> str:
    """Return a JSON object's string field, or "" if it is null or optional and missing.

    Raises:
        FileError: The field is not a string, or is `needed` and missing.
    """
    value = row.get(key)
    if (needed and key not in row) or not isinstance(value, str | None):
        raise FileError("invalid_entry", place, f"It needs '{key}' as text. Correct or remove it.")
    return value or ""


def as_object(value: object, place: str) -> dict[str, Any]:
    """Return `value` if it is a JSON object, and raise `FileError` otherwise."""
    if not isinstance(value, dict):
        raise FileError("invalid_entry", place, "It is not a JSON object. Correct or remove it.")
    return value


def is_working_material(path: Path) -> bool:
    """Return whether a path holds Codex's session summaries or its prompts to itself."""
    prompt = path.match("memories/extensions/*/instructions.md")
    return prompt or path.name in _WORKING_MATERIAL
