"""Reads, validates and writes the owner's `settings.toml`.

It is read again for every write, so a running server follows an edit. A mistake in it stops
writes, since carrying on would store what the owner meant to keep out.
"""

import os
from functools import lru_cache
from typing import Any

from onrecord.files import text_files
from onrecord.files.atomic import replace_file
from onrecord.files.locks import locked
from onrecord.files.os_failures import file_errors
from onrecord.files.reads import read_file, read_settings_file
from onrecord.model.errors import InputError
from onrecord.model.value import Value

SETTINGS_FILE = "settings.toml"

_MODELS = ("model", "reranker")
_SWITCHES = ("capture", "strict")
NAMES = ("exclude", *_MODELS, *_SWITCHES, "read_log_days")


class Settings(Value):
    """The parsed settings. `exclusions` holds the compiled `exclude` patterns."""

    exclusions: tuple[Any, ...] = ()
    model: str | None = None
    reranker: str | None = None
    capture: bool = False
    strict: bool = False
    read_log_days: float | None = None

    def excludes(self, text: str) -> bool:
        """Return whether the text matches any of the owner's exclusion patterns."""
        return any(pattern.search(text) for pattern in self.exclusions)


def read_settings(folder: str) -> Settings:
    """Return the settings of the vault in `folder`, or the defaults if it has none."""
    path = os.path.join(folder, SETTINGS_FILE)
    data = read_settings_file(path)
    return parse_settings(data, path) if data else Settings()


def read_settings_text(folder: str) -> str:
    """Return the settings file's text, unparsed."""
    path = os.path.join(folder, SETTINGS_FILE)
    return text_files.decode(read_settings_file(path), path)


def write_settings(folder: str, text: str) -> None:
    """Replace the settings file atomically, unless it has this text already."""
    path = os.path.join(folder, SETTINGS_FILE)
    with file_errors(path), locked(folder):
        if read_file(path) != text.encode():
            replace_file(path, text)


@lru_cache(maxsize=4)
def parse_settings(data: bytes, path: str) -> Settings:
    """Parse and validate the content of a settings file.

    Raises:
        InputError: The settings have a mistake (`invalid_settings`). `path` names them in the
            message.
    """
    from onrecord.model.nesting import parse_toml

    try:
        table = parse_toml(text_files.decode(data, path))
    except ValueError as error:
        raise _settings_error(path, f"{error}. Write patterns in single quotes") from None
    if unknown := [key[:64] for key in sorted(table.keys() - NAMES)]:
        raise _settings_error(
            path, f"{unknown[0]!r} is not a setting. Use one of: {', '.join(NAMES)}"
        )
    switches = {name: table.get(name, False) for name in _SWITCHES}
    if wrong := [name for name, value in switches.items() if not isinstance(value, bool)]:
        raise _settings_error(path, f"{wrong[0]!r} is not true or false. Write it without quotes")
    if wrong := [name for name in _MODELS if not _is_path(table.get(name, ""))]:
        raise _settings_error(path, f"{wrong[0]!r} is not a name or a folder. Write it in quotes")
    models: dict[str, Any] = {
        name: os.path.expanduser(table.get(name, "")) or None for name in _MODELS
    }
    patterns = table.get("exclude", [])
    if not isinstance(patterns, list) or not all(isinstance(p, str) for p in patterns):
        raise _settings_error(path, "'exclude' is not a list of patterns. Write exclude = ['...']")
    exclusions = tuple(_compile(p, n, path) for n, p in enumerate(patterns, start=1))
    days = table.get("read_log_days")
    if days is not None and not (type(days) in (int, float) and days >= 1):
        raise _settings_error(
            path, "'read_log_days' is not a number of days. Write 1 or more, or inf for ever"
        )
    return Settings(exclusions=exclusions, read_log_days=days, **models | switches)


def _is_path(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _compile(pattern: str, number: int, path: str) -> Any:
    """Compile an exclusion pattern, ignoring case. RE2 takes linear time on any pattern."""
    import re2

    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error:
        raise _settings_error(
            path, f"pattern {number} is not valid RE2, which has no lookaround. Correct it"
        ) from None
    if compiled.search(""):
        raise _settings_error(
            path, f"pattern {number} matches empty text, and so everything. Narrow it"
        )
    return compiled


def _settings_error(path: str, detail: str) -> InputError:
    return InputError("invalid_settings", f"{path}: {detail}.")
