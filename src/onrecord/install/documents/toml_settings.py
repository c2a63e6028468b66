"""Edits TOML. An edit is kept only if the result reads as exactly what was meant.

Whole tables are added and cut as lines of text: tomlkit counts the comments above the next table as
part of this one, and would move or drop them.
"""

import copy
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from onrecord.install.documents.nested_settings import Keys, NestedSettings, dotted
from onrecord.model.errors import InputError
from onrecord.model.nesting import parse_toml

_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")


class TomlSettings(NestedSettings):
    """`NestedSettings` for a TOML file."""

    def _parse(self) -> Any:
        try:
            return _read(self.text)
        except ValueError as error:
            place = _PLACE.search(str(error))
            line = place and int(place[1] or self.text.rstrip().count("\n") + 1)
            raise self.mistake(line, f"not valid TOML ({_PLACE.sub('', str(error))})") from None

    def _with(self, keys: Keys, value: Any) -> str:
        meant = copy.deepcopy(self.data)
        _parent(meant, keys)[keys[-1]] = value
        ways = [lambda: _assign(self.text, keys, value)]
        if isinstance(value, dict):
            ways.insert(0, lambda: _append_table(self.text, keys, value))
        return self._first_correct_edit(ways, meant, keys)

    def _without(self, keys: Keys) -> str:
        meant = copy.deepcopy(self.data)
        del _parent(meant, keys)[keys[-1]]
        ways = [lambda: _cut_table(self.text, keys), lambda: _delete(self.text, keys)]
        return self._first_correct_edit(ways, meant, keys)

    def _line_of(self, keys: Keys) -> int | None:
        found = re.search(rf"^[ \t\[]*{_key_pattern(keys[-1:])}\s*[=\]]", self.text, re.MULTILINE)
        return self.text.count("\n", 0, found.start()) + 1 if found else None

    def _first_correct_edit(self, ways: list[Callable[[], str]], meant: Any, keys: Keys) -> str:
        """Try each way of editing, and return the first text that parses to `meant`."""
        for way in ways:
            with suppress(ValueError, TOMLKitError):
                if _without_empty_tables(_read(text := way())) == _without_empty_tables(meant):
                    return text
        raise InputError(
            "invalid_settings",
            f"{self.file.path}: {dotted(keys)} cannot be edited safely as it is written. "
            f"Write {keys[0]} as [tables] and try again.",
        )


def _read(text: str) -> dict[str, Any]:
    """Parse TOML for comparison, keeping floats as text since nan does not equal itself."""
    return parse_toml(text, parse_float=str)


def _without_empty_tables(value: Any) -> Any:
    """Return `value` without its empty tables, for comparison.

    A table that is only implied by its children disappears with the last of them.
    """
    if not isinstance(value, dict):
        return value
    return {key: kept for key, item in value.items() if (kept := _without_empty_tables(item)) != {}}


def _parent(table: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        table = table[key]
    return table


def _append_table(text: str, keys: Keys, value: Any) -> str:
    for key in reversed(keys):
        value = {key: value}
    table = tomlkit.dumps(value)
    if not text or text.endswith("\n"):
        return f"{text}\n{table}" if text else table
    return f"{text}\n\n{table.rstrip()}"


def _cut_table(text: str, keys: Keys) -> str:
    """Return `text` without a table and its subtables, or the blank line above each.

    Comment lines are kept.
    """
    table = re.compile(
        rf"(?:^\n)?^[ \t]*\[\s*{_key_pattern(keys)}\s*[.\]].*\n"
        r"(?P<body>(?:(?:[ \t]*(?:#.*)?\n)*+[ \t]*[^\s#\[].*\n)*)",
        re.MULTILINE,
    )
    ended = text if text.endswith("\n") else f"{text}\n"
    cut = table.sub(lambda found: "".join(re.findall(r"(?m)^[ \t]*#.*\n", found["body"])), ended)
    return cut if text.endswith("\n") else cut.removesuffix("\n")


def _assign(text: str, keys: Keys, value: Any) -> str:
    document = tomlkit.parse(text)
    parent = _parent(document, keys)
    if isinstance(parent, InlineTable) and isinstance(value, dict):
        value, entries = tomlkit.inline_table(), value
        value.update(entries)
    parent[keys[-1]] = value
    return tomlkit.dumps(document)


def _delete(text: str, keys: Keys) -> str:
    document = tomlkit.parse(text)
    del _parent(document, keys)[keys[-1]]
    return tomlkit.dumps(document)


def _key_pattern(keys: Keys) -> str:
    """Return a regular expression for a dotted key, allowing quotes and spaces."""
    return r"\s*\.\s*".join(rf"""["']?{re.escape(str(key))}["']?""" for key in keys)
