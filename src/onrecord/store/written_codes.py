"""Stores keyed codes of what agents have written to files on this machine, newest last.

They let a destination, or a sentence that was not grounded, be recognised when it comes back from
a file or a commit. The file is a random key followed by 32-bit codes.
"""

import hashlib
import os
from array import array
from collections.abc import Collection, Iterable

from onrecord.files.folders import make_folder
from onrecord.files.locks import locked
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import FILE_MODE
from onrecord.files.reads import read_file
from onrecord.model.digests import digest_of
from onrecord.store.flags import MARKS_FOLDER, FlagFiles

_KIND = "written"
_KEY_BYTES = 16
_CODE_BYTES = 4
MOST_CODES = 200_000


class WrittenCodes:
    """One principal's bounded set of checksums, stored as keyed codes in a file."""

    def __init__(self, vault_folder: str, principal: str) -> None:
        self._flags, self._name = FlagFiles(vault_folder, _KIND), digest_of(principal)
        self._vault_folder = vault_folder
        self._folder = os.path.join(vault_folder, MARKS_FOLDER, _KIND)
        self._path = os.path.join(self._folder, self._name)

    @property
    def is_empty(self) -> bool:
        """Whether the file has yet to be created."""
        return not self._flags.has(self._name)

    def among(self, checksums: Iterable[int]) -> frozenset[int]:
        """Return those of the checksums that are stored."""
        key, codes = self._read()
        keyed = _keyed(key, checksums) if codes else {}
        return frozenset(map(keyed.__getitem__, keyed.keys() & codes))

    def add(self, checksums: Collection[int]) -> None:
        """Store the checksums. When there are too many, drop the older half, or more if need be.

        Without a vault's folder this does nothing, since it must not make one.
        """
        if not checksums or not os.path.isdir(self._vault_folder):
            return
        with file_errors(self._path):
            make_folder(self._folder, inside=self._vault_folder)
            with locked(self._folder):
                key, codes = self._read()
                given = _keyed(key, checksums).keys()
                new = array("I", sorted(given - codes))
                if not codes or len(codes) + len(new) > MOST_CODES:
                    # What is written again now is as recent as what is new.
                    older = array("I", (c for c in codes[-MOST_CODES // 2 :] if c not in given))
                    self._replace(key, (older + array("I", sorted(given)))[-MOST_CODES:])
                    return
                flags = os.O_WRONLY | getattr(os, "O_BINARY", 0)
                with open(os.open(self._path, flags, FILE_MODE), "wb") as file:
                    # Past the last whole code, in case a crash left part of one.
                    file.seek(_KEY_BYTES + _CODE_BYTES * len(codes))
                    file.write(new.tobytes())

    def remove(self, checksums: Collection[int]) -> None:
        """Remove the checksums, durably."""
        if not self.among(checksums):
            return
        with file_errors(self._path), locked(self._folder):
            key, codes = self._read()
            doomed = _keyed(key, checksums)
            self._replace(key, array("I", (code for code in codes if code not in doomed)))

    def _read(self) -> "tuple[bytes, array[int]]":
        """Return the file's key and codes, or a new key if there is no valid file."""
        with file_errors(self._path):
            data = read_file(self._path) or b""
        if len(data) < _KEY_BYTES:
            return os.urandom(_KEY_BYTES), array("I")
        return data[:_KEY_BYTES], array("I", data[_KEY_BYTES : len(data) - len(data) % _CODE_BYTES])

    def _replace(self, key: bytes, codes: "array[int]") -> None:
        self._flags.put(self._name, key + codes.tobytes(), durable=True)


def _keyed(key: bytes, checksums: Iterable[int]) -> dict[int, int]:
    """Return a mapping from each checksum's keyed code to the checksum."""

    def code(checksum: int) -> int:
        hashed = hashlib.blake2b(checksum.to_bytes(4), key=key, digest_size=_CODE_BYTES)
        return int.from_bytes(hashed.digest())

    return {code(checksum): checksum for checksum in checksums}
