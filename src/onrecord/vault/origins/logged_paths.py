"""Puts a project file's path in a session's log without its text, and finds the file again."""

import os
from array import array
from contextlib import suppress

from onrecord.model.grounding import file_code
from onrecord.policy.grounding.checksums import checksum

_CODE_BYTES = 6


def encode_path(relative: str) -> bytes:
    """Return the path's `file_code`, followed by a checksum of each of its parts."""
    parts = array("I", map(checksum, relative.split("/")))
    return bytes.fromhex(file_code(relative)) + parts.tobytes()


def code_of(encoded: bytes) -> str:
    """Return the `file_code` at the start of an encoded path."""
    return encoded[:_CODE_BYTES].hex()


class PathFinder:
    """Finds encoded paths by listing only the folders along them."""

    def __init__(self, roots: list[str]) -> None:
        self._roots = roots
        self._listings: dict[str, dict[int, str]] = {}

    def find(self, encoded: bytes) -> list[str]:
        """Return the absolute path below each root that still has it."""
        paths = self._roots if (len(encoded) - _CODE_BYTES) % 4 == 0 else []
        for part in array("I", encoded[_CODE_BYTES:] if paths else b""):
            named = ((folder, self._names_in(folder).get(part)) for folder in paths)
            paths = [os.path.join(folder, name) for folder, name in named if name]
        return paths

    def _names_in(self, folder: str) -> dict[int, str]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(OSError):
                self._listings[folder] = {checksum(name): name for name in os.listdir(folder)}
        return self._listings[folder]
