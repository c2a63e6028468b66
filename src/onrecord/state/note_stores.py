"""Finds and reads the places where agents keep Markdown memory. Notes are never changed."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from onrecord.files import text_files
from onrecord.model.errors import InputError
from onrecord.model.shared_state import NoteStore, StateConfig
from onrecord.model.value import Value
from onrecord.state import shared_files
from onrecord.vault.staleness.state_config import read_bytes
from onrecord.vault.workspace.projects import read_small, repository_root

_SUFFIXES = (".md", ".markdown", ".mdc")
_IN_WORKSPACE = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "MEMORY.md")
_RESTORED = ".last_restored"


class NoteFile(Value):
    """A Markdown file in a note store, with its text."""

    store: NoteStore
    name: str  # within the store
    path: str
    text: str


def stores_of(config: StateConfig) -> tuple[NoteStore, ...]:
    """Return the configured stores, or else the agents' project and global memory files."""
    if config.stores:
        return config.stores
    from onrecord.importers.home_discovery import discover

    top = repository_root(config.root)
    found = [
        (source.tool or "", source.path)
        for source in discover(Path.home(), os.environ)
        if not top or not source.project_folder or repository_root(source.project_folder) == top
        if source.path.endswith(_SUFFIXES) or os.path.isdir(source.path)
    ]
    own = (os.path.join(config.root, name) for name in _IN_WORKSPACE)
    found += [("workspace", path) for path in own if os.path.isfile(path)]
    return tuple(
        NoteStore(name=tool.lower().replace(" ", "-"), path=path, discovered=True)
        for tool, path in found
    )


class NoteReader:
    """A reader of note stores that collects a warning for whatever it cannot read.

    Each file is read once, however many paths or links lead to it.
    """

    def __init__(self, config: StateConfig) -> None:
        self.warnings: list[str] = []
        self._seen = {os.path.realpath(path) for path in (config.state_file, config.out_dir)}
        self._roots = {os.path.realpath(store.path) for store in config.stores}

    def notes(self, store: NoteStore) -> Iterator[NoteFile]:
        """Yield the notes of a store that this reader has not read yet."""
        if not os.path.exists(store.path):
            self.warnings.append(f"Store {store.name!r} is not at {store.path}. Correct its path.")
        elif os.path.isdir(store.path):
            yield from self._folder(store, store.path, "")
        elif os.path.realpath(store.path) not in self._seen:
            self._seen.add(os.path.realpath(store.path))
            yield from self._file(store, store.path, os.path.basename(store.path))

    def _folder(self, store: NoteStore, folder: str, prefix: str) -> Iterator[NoteFile]:
        real = os.path.realpath(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            self.warnings.append(f"{folder} cannot be read ({error.strerror}). Check it.")
            return
        for entry in entries:
            target = (
                os.path.realpath(entry) if entry.is_symlink() else f"{real}{os.sep}{entry.name}"
            )
            # A store inside another keeps its own name and kind.
            if target in self._seen or target in self._roots or _is_left_out(store, entry):
                continue
            self._seen.add(target)
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                yield from self._folder(store, entry.path, f"{prefix}{entry.name}/")
            elif entry.name.lower().endswith(_SUFFIXES):
                yield from self._file(store, entry.path, prefix + entry.name)

    def _file(self, store: NoteStore, path: str, name: str) -> Iterator[NoteFile]:
        try:
            yield NoteFile(
                store=store,
                name=name,
                path=path,
                text=text_files.decode(read_bytes(path), path, lossy=True),
            )
        except InputError as error:
            self.warnings.append(error.message)


def _is_left_out(store: NoteStore, entry: os.DirEntry[str]) -> bool:
    if store.discovered:
        from onrecord.importers.documents import is_working_material

        if is_working_material(Path(entry.path)):
            return True
    return entry.name.startswith(".") or entry.name == "node_modules"


def mark_restored(config: StateConfig, name: str, now: datetime) -> list[str]:
    """Record that the stores with this name were restored now, and return the files written.

    Raises:
        InputError: No store has this name, its path is missing, or a file cannot be written.
    """
    stores = stores_of(config)
    named = [store for store in stores if store.name == name]
    if not named:
        known = ", ".join(sorted({store.name for store in stores})) or "none"
        raise InputError("unknown_store", f"There is no such store. The stores are: {known}.")
    if missing := [store.path for store in named if not os.path.exists(store.path)]:
        raise InputError("not_found", f"{missing[0]} does not exist. Correct the store's path.")
    marks = sorted({_timestamp_file(config, store) for store in named})
    for mark in marks:
        with shared_files.writing_in(os.path.dirname(mark)):
            shared_files.replace(mark, f"{int(now.timestamp())}\n".encode())
    return marks


def restored_at(config: StateConfig, store: NoteStore) -> float:
    """Return when a store was last marked as restored, in Unix seconds, or 0."""
    with suppress(ValueError):
        seconds = float(read_small(_timestamp_file(config, store)).strip("\ufeff"))
        return seconds if math.isfinite(seconds) else 0
    return 0


def _timestamp_file(config: StateConfig, store: NoteStore) -> str:
    """Return the path of the file that records when a store was last restored.

    It is inside the store only if the owner configured that folder, so that nothing is put in
    another tool's folder unasked.
    """
    if store.discovered or not os.path.isdir(store.path):
        return os.path.join(config.out_dir, f"{_RESTORED}.{store.name.replace(os.sep, '-')}")
    return os.path.join(store.path, _RESTORED)
