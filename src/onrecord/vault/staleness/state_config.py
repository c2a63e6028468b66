"""Finds a workspace's shared state, and reads its `memgov.toml` as memgov does."""

import os
import stat
from typing import Any

from onrecord.files import text_files
from onrecord.files.real_paths import real_path
from onrecord.model.errors import InputError
from onrecord.model.shared_state import CONFIG_FILE, STATE_FILE, Markers, NoteStore, StateConfig
from onrecord.vault.workspace.projects import repository_root

_OUT_DIR = "memory_governance"
_LARGEST_FILE = 16 << 20
_EXPECTED = {
    str: "text in quotes, not empty",
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
    list: "a list of words in quotes",
    dict: "a table",
}


def has_shared_state(folder: str) -> bool:
    """Return whether a folder has a shared state file or a config file for one."""
    return any(os.path.isfile(os.path.join(folder, name)) for name in (CONFIG_FILE, STATE_FILE))


def find_config(folder: str) -> StateConfig:
    """Return the config of the nearest folder with shared state, up to the repository's top.

    Without a config file, return the defaults.
    """
    root = real_path(folder)
    top = repository_root(root) or root
    while root != top and not has_shared_state(root):
        root = os.path.dirname(root)
    path = os.path.join(root, CONFIG_FILE)
    return read_config(path, root) if os.path.lexists(path) else _defaults(root)


def read_config(path: str, root: str) -> StateConfig:
    """Parse a config file.

    Paths in the file are relative to its folder. The default paths are relative to `root`.

    Raises:
        InputError: If the file cannot be read, is not valid TOML, or has an invalid value.
    """
    from onrecord.model.nesting import parse_toml

    path = os.path.abspath(os.path.expanduser(path))
    text = text_files.decode(read_bytes(path), path)
    try:
        file = _Section(parse_toml(text), path)
    except ValueError as error:
        raise InputError("invalid_config", f"{path} is not valid TOML: {error}.") from None
    main, freshness, usual = file.section("memgov"), file.section("freshness"), _defaults(root)
    return usual.replace(
        file=path,
        state_file=main.path("shared_state", usual.state_file),
        out_dir=main.path("out_dir", usual.out_dir),
        stores=file.section("stores").stores(),
        markers=main.markers(),
        inject=main.get("inject_shared_state", bool, usual.inject),
        max_inject_chars=main.get("max_inject_chars", int, usual.max_inject_chars),
        stale_days=freshness.get("stale_days", float, usual.stale_days),
        suppress_days=freshness.get("suppress_days", float, usual.suppress_days),
    )


def read_bytes(path: str) -> bytes:
    """Return the contents of a regular file.

    Anything else is refused, since a clone can put a pipe or a device where a file is expected.

    Raises:
        InputError: If the file is missing, unreadable, too large or not a regular file.
    """
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("unreadable", f"{path} is not a plain file. Check the path.")
        if status.st_size > _LARGEST_FILE:
            raise InputError("too_large", f"{path} is over {_LARGEST_FILE >> 20} MB. Split it.")
        return _read(path, status.st_size)
    except FileNotFoundError:
        raise InputError("not_found", f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(
            "unreadable", f"{path} cannot be read ({error.strerror}). Check its permissions."
        ) from None


def _read(path: str, size: int) -> bytes:
    """Read a file of about `size` bytes, with as few system calls as possible.

    A scan reads thousands of small files, and `open` would double its system calls.
    """
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(descriptor, size + 1)
        if len(data) != size:
            with open(descriptor, "rb", closefd=False) as file:
                data += file.read(_LARGEST_FILE)
        return data
    finally:
        os.close(descriptor)


def _defaults(root: str) -> StateConfig:
    return StateConfig(
        root=root, state_file=os.path.join(root, STATE_FILE), out_dir=os.path.join(root, _OUT_DIR)
    )


class _Section:
    """One table of the config file, with typed access to its values."""

    def __init__(self, values: dict[str, Any], file: str) -> None:
        self._written, self._file = values, file
        # Unknown keys are ignored as memgov's own, so fold case or `Stale_Days` would be too.
        self._values = {key.lower(): value for key, value in values.items()} | values

    def get(self, key: str, kind: type, default: Any) -> Any:
        """Return a key's value or the default, and raise `InputError` if it is no valid `kind`."""
        value = self._values.get(key, default)
        fits = type(value) is kind or (kind is float and type(value) is int)
        if fits and kind in (int, float):
            fits = value >= 0
        elif fits and kind is list:
            fits = all(isinstance(item, str) for item in value)
        if not fits or (kind is str and (not value or "\0" in value)):
            raise self._mistake(f"write {key[:64]!r} as {_EXPECTED[kind]}")
        return value

    def section(self, key: str) -> "_Section":
        """Return a nested table, which is empty if the key is absent."""
        return _Section(self.get(key, dict, {}), self._file)

    def path(self, key: str, default: str | None = None) -> str:
        """Return a key's value as a path, resolved against the config file's folder."""
        written = os.path.expanduser(self.get(key, str, default))
        return os.path.normpath(os.path.join(os.path.dirname(self._file), written))

    def stores(self) -> tuple[NoteStore, ...]:
        """Return one note store for each key of this table, sorted by name."""
        return tuple(map(self._store, sorted(self._written)))

    def markers(self) -> Markers:
        """Return the configured status markers, including those of the `extra_` keys."""

        def listed(key: str) -> tuple[str, ...]:
            return tuple(filter(None, self.get(key, list, []) + self.get(f"extra_{key}", list, [])))

        for key in ("stale_markers", "resolved_markers"):
            if key in self._values and not listed(key):
                raise self._mistake(f"with {key!r} empty, nothing could be found. Remove the line")
        return Markers(
            stale=listed("stale_markers"),
            resolved=listed("resolved_markers"),
            excuses=listed("resolution_words"),
            only_stale="stale_markers" in self._values,
            only_resolved="resolved_markers" in self._values,
        )

    def _store(self, name: str) -> NoteStore:
        if not isinstance(self._values[name], dict):
            return NoteStore(name=name, path=self.path(name))
        store = self.section(name)
        if (kind := store.get("kind", str, "index").lower()) not in ("index", "log"):
            raise self._mistake(f'give the kind of store {name[:64]!r} as "index" or "log"')
        return NoteStore(name=name, path=store.path("path"), log=kind == "log")

    def _mistake(self, advice: str) -> InputError:
        return InputError("invalid_config", f"{self._file}: {advice}.")
