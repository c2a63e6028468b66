"""Remembers which entries a host's memory files last had, as keys and never as text."""

import json
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from onrecord.hooks.host_memory.locations import MemoryLocation
from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import digest_of
from onrecord.store.flags import FlagFiles
from onrecord.vault.workspace.projects import read_small

if TYPE_CHECKING:
    from onrecord.model.imports import ImportEntry

# By the digest of a file's path: a stamp of its size and times, and its entries' keys.
_Files = dict[str, tuple[str, list[str]]]


class MemorySnapshot:
    """Compares a memory location with its last snapshot.

    Only files whose size, inode or times have changed are read.
    """

    def __init__(self, vault_folder: str, principal: str, place: MemoryLocation) -> None:
        self._flags, self._name = (
            FlagFiles(vault_folder, "host_memory"),
            digest_of(principal, place.path),
        )
        self._place, self._paths = place, place.files()
        earlier = self._load()
        self.is_first = earlier is None
        self._earlier = earlier or {}
        self._now: _Files = {}
        self.changed: dict[str, list[ImportEntry]] = {}  # the entries of each changed file
        for path in self._paths:
            name, stamp = digest_of(path), _stamp(path)
            if name in self._earlier and self._earlier[name][0] == stamp:
                self._now[name] = self._earlier[name]
            else:
                self.changed[path] = self.entries_of(path)
                self._now[name] = stamp, _keys_of(self.changed[path])

    @property
    def earlier_keys(self) -> set[str]:
        """The keys of all entries in the last snapshot."""
        return _all_keys(self._earlier)

    @property
    def removed_keys(self) -> tuple[str, ...]:
        """The keys of the entries that are gone, except those that only moved between files."""
        return tuple(sorted(self.earlier_keys - _all_keys(self._now)))

    def entries_of(self, path: str) -> "list[ImportEntry]":
        """Return the entries of one of the location's files, with credentials redacted."""
        from onrecord.policy.credentials.redaction import redact
        from onrecord.policy.host_memory_entries import INDEX_FILE, read_entries

        if path not in self._paths:
            return []
        is_index = self._place.is_folder and os.path.basename(path) == INDEX_FILE
        siblings = {os.path.basename(p) for p in self._paths if p != path} if is_index else ()
        # Redact before splitting, since a part of a credential would not be recognised.
        return read_entries(redact(read_small(path).replace("\0", "")).text, siblings)

    def save(self) -> None:
        """Store the current state as the last snapshot, if it is the first or has changed."""
        if self.is_first or self._now != self._earlier:
            self._flags.put(self._name, json.dumps(self._now))

    def _load(self) -> _Files | None:
        with suppress(*MALFORMED):
            kept = json.loads(self._flags.get(self._name) or "")
            return {name: (stamp, list(keys)) for name, (stamp, keys) in kept.items()}
        return None


def _keys_of(entries: "list[ImportEntry]") -> list[str]:
    """Return each entry's keys, with and without its headings.

    An import may have stored the same body under other headings.
    """
    from onrecord.policy.host_memory_entries import key_of

    return sorted({key_of(text) for entry in entries for text in (entry.text, entry.body)})


def _all_keys(files: _Files) -> set[str]:
    return {key for _, keys in files.values() for key in keys}


def _stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
