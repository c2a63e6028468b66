"""Splits a Markdown file's YAML front matter from its body."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from onrecord.importers import dates
from onrecord.importers.faults import FileError, line
from onrecord.model.value import Value

_LONGEST = 65_536
_DEEPEST = 16
_DATE_KEYS = (
    *("modified", "updated", "updated_at", "date modified"),
    *("date", "created", "created_at", "date created"),
)
_BEFORE_KEY = r"\s*---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*+"
_OPENING = re.compile(rf"{_BEFORE_KEY}[\w\"'-]+:(?:\s|$))")
_LOOSE_OPENING = re.compile(rf"{_BEFORE_KEY}\w[\w -]{{0,40}}:)")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_PROSE_FIELD = re.compile(r"^(name|title|description): +([^\s\"'|>].*: .*)$", re.MULTILINE)
_FIELD = re.compile(r"^([\w\"'][\w\"' -]{0,40}):(.*(?:\n(?:[ \t-].*|(?=\n)))*)", re.MULTILINE)
_PROSE = re.compile(r"^(?![\w\"'][\w\"' -]{0,40}:)[^\s#<{}\]-]", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\{\{|<%")


class MarkdownFile(Value):
    """A Markdown file's body, and the fields of its header."""

    body: str  # with blank lines where the header was, to keep line numbers
    fields: Mapping[str, Any] = {}
    misread: bool = False  # it seems to have a header, which had to be left in the body

    def field(self, key: str) -> str:
        """Return a string field from the top level or `metadata`, on one line, or else ""."""
        for level in (self.fields, self.fields.get("metadata")):
            if isinstance(level, Mapping) and isinstance(value := level.get(key), str):
                return " ".join(value.split())
        return ""

    def date(self, warn: Callable[[str], None]) -> datetime | None:
        """Return the header's date, preferring modification to creation, or None.

        One that is unreadable or ambiguous is passed over with a warning.
        """
        for key in _DATE_KEYS:
            written = self.field(key)
            if any(map(str.isdigit, written)) and not _PLACEHOLDER.search(written):
                meanings = dates.meanings_of(written.strip("[]"))
                if len(meanings) == 1:
                    return meanings[0]
                fault = "could mean two days" if meanings else "cannot be read"
                warn(f"Its header's '{key}' {fault}, and was not used. Write it like 2027-01-15.")
        return None


def split(text: str, *, loose: bool = True) -> MarkdownFile:
    """Split a text into front matter and body. Without front matter, all of it is body.

    A header that is not valid YAML is read a field at a time. One that never ends, or that has
    prose in it, is taken for part of the body, so that no note is lost.

    Args:
        loose: Also accept a first key such as "date created", as Obsidian does.

    Raises:
        FileError: The header is too long.
    """
    strict = _OPENING.match(text)
    opening = strict or (_LOOSE_OPENING.match(text) if loose else None)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return MarkdownFile(body=text, misread=bool(strict))
    first = opening[0].count("\n")
    header = "\n" * first + text[opening.end() : closing.start()]
    if len(header) > _LONGEST:
        raise FileError(
            "too_large", line(first), f"The header is over {_LONGEST:,} characters. Shorten it."
        )
    fields = _parse(header)
    if (fields is None or not strict) and _PROSE.search(header):
        return MarkdownFile(body=text, misread=bool(strict))
    body = "\n" * header.count("\n") + text[closing.end() :]
    return MarkdownFile(body=body, fields=_in_lower_case(fields or _each_field(header)))


def _each_field(header: str) -> dict[str, Any]:
    """Parse each field alone. One that is not YAML, such as `globs: *.go`, is its own text."""
    fields: dict[str, Any] = {}
    for field in _FIELD.finditer(header):
        fields |= _parse(field[0]) or {field[1]: field[2].strip()}
    return fields


def _parse(header: str) -> dict[str, Any] | None:
    """Return a YAML header's fields, or None if it is not a valid mapping of modest depth."""
    import yaml

    # Agents write "description: Release 2.4: waiting", which is not YAML but is clear.
    quoted = _PROSE_FIELD.sub(lambda m: f"{m[1]}: {json.dumps(m[2], ensure_ascii=False)}", header)
    try:
        # This loader makes only text, lists and mappings, and so guesses at no date or number.
        fields = None if _is_too_deep(quoted) else yaml.load(quoted, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError):  # a bad escape: the last two
        return None
    return fields if isinstance(fields, dict) else None


def _in_lower_case(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields with a lower-case alias for each key, since people write `Date:` too.

    If both spellings are present, the lower-case key wins.
    """
    return {key.lower(): value for key, value in fields.items()} | fields


def _is_too_deep(header: str) -> bool:
    import yaml

    depth = 0
    for event in yaml.parse(header, Loader=yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST:
            return True
    return False
