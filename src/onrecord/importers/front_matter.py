"""Splits a Markdown file's YAML front matter from its body."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from onrecord.importers import dates
from onrecord.importers.faults import FileError, line
from onrecord.model.value import Value

_LONGEST = 65_536
_DEEPEST = 16
_DATE_KEYS = ("modified", "updated", "updated_at", "date", "created", "created_at")
_OPENING = re.compile(r"\s*---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*+[\w\"'-]+:(?:\s|$))")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_PROSE_FIELD = re.compile(r"^(name|title|description): +([^\s\"'|>].*: .*)$", re.MULTILINE)


class MarkdownFile(Value):
    """A Markdown file's body, its raw YAML header, and the header's parsed fields."""

    body: str  # with blank lines where the header was, to keep line numbers
    header: str = ""
    fields: Mapping[str, Any] = {}

    def field(self, key: str) -> str:
        """Return a string field from the top level or `metadata`, on one line, or else ""."""
        for level in (self.fields, self.fields.get("metadata")):
            if isinstance(level, Mapping) and isinstance(value := level.get(key), str):
                return " ".join(value.split())
        return ""

    def date(self) -> datetime | None:
        """Return the header's date, preferring modification to creation, or None.

        Raises:
            FileError: The date is unreadable or ambiguous.
        """
        for key in _DATE_KEYS:
            # A template's placeholder, such as "{{date}}", is ignored, not reported as a bad date.
            if any(map(str.isdigit, written := self.field(key))):
                found = re.search(rf"^[ \t]*{key}:", self.header, re.MULTILINE | re.IGNORECASE)
                number = self.header.count("\n", 0, found.start() if found else 0) + 1
                return dates.read(written, line(number))
        return None


def split(text: str) -> MarkdownFile:
    """Split a text into front matter and body. Without front matter, all of it is body.

    Raises:
        FileError: The header is unclosed, too long, too deeply nested or not valid YAML.
    """
    opening = _OPENING.match(text)
    if not opening:
        return MarkdownFile(body=text)
    first = opening[0].count("\n")
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise FileError("invalid_header", line(first), "The header never ends. Close it with ---.")
    header = "\n" * first + text[opening.end() : closing.start()]
    if len(header) > _LONGEST:
        raise FileError(
            "too_large", line(first), f"The header is over {_LONGEST:,} characters. Shorten it."
        )
    body = "\n" * header.count("\n") + text[closing.end() :]
    return MarkdownFile(body=body, header=header, fields=_parse(header, first))


def _parse(header: str, first: int) -> dict[str, Any]:
    """Parse a YAML header into fields. `first` is the line to report if an error has none."""
    import yaml

    # Agents write "description: Release 2.4: waiting", which is not YAML but is clear.
    quoted = _PROSE_FIELD.sub(lambda m: f"{m[1]}: {json.dumps(m[2], ensure_ascii=False)}", header)
    try:
        _refuse_deep_nesting(quoted)
        # This loader makes only text, lists and mappings, and so guesses at no date or number.
        fields = yaml.load(quoted, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # a bad escape: the last two
        place = line(_faulty_line(error) or first)
        raise FileError("invalid_header", place, "This is not valid YAML. Correct it.") from None
    return _in_lower_case(fields) if isinstance(fields, dict) else {}


def _in_lower_case(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields with a lower-case alias for each key, since people write `Date:` too.

    If both spellings are present, the lower-case key wins.
    """
    return {key.lower(): value for key, value in fields.items()} | fields


def _faulty_line(error: Exception) -> int | None:
    """Return the line number to report for a YAML error, if it has one.

    An unclosed quote or bracket is detected lines later, so the line where it opens is used.
    """
    opened = "block" not in (getattr(error, "context", None) or "block")
    mark = getattr(error, "context_mark" if opened else "problem_mark", None)
    return mark.line + 1 if mark else None


def _refuse_deep_nesting(header: str) -> None:
    import yaml

    depth = 0
    for event in yaml.parse(header, Loader=yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST:
            place = line(event.start_mark.line + 1 if event.start_mark else 1)
            raise FileError("too_deep", place, f"It nests over {_DEEPEST} levels. Flatten it.")
