"""Writes a backup so that an interruption leaves the earlier one or none, never a part."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from onrecord.backup import backup_reader, chunks
from onrecord.backup.backup_manifest import Chunk
from onrecord.files.atomic import atomic_write
from onrecord.files.creation import new_private_file, refuse_existing
from onrecord.files.folders import FOLDER_MODE, sync_folder
from onrecord.files.os_failures import file_errors

_OURS = re.compile(r"[0-9a-f]{64}\.(gz|age)(\.partial)?")


class Destination(Protocol):
    """A place to which a backup's chunks and then its manifest are written."""

    def add(self, chunk: Chunk, data: bytes) -> bool:
        """Store a chunk, and return False if it was there already."""

    def finish(self, manifest: bytes) -> None:
        """Write the signed manifest, which completes the backup."""


@contextmanager
def one_file(path: str, packing: chunks.Packing) -> Iterator[Destination]:
    """Open a new ZIP file as a destination. The path must not exist."""
    refuse_existing(path)
    with new_private_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        yield _Archive(archive, packing)


@contextmanager
def chunk_folder(path: str, packing: chunks.Packing) -> Iterator[Destination]:
    """Open a folder as a destination that reuses the chunks already in it."""
    with file_errors(path):
        yield _Folder(path, packing)


class _Archive:
    """A `Destination` that is a ZIP file."""

    def __init__(self, archive: zipfile.ZipFile, packing: chunks.Packing) -> None:
        self._archive, self._packing = archive, packing

    def add(self, chunk: Chunk, data: bytes) -> bool:
        name = self._packing.name_of(chunk)
        if new := name not in self._archive.NameToInfo:
            self._archive.writestr(name, self._packing.pack(data))
        return new

    def finish(self, manifest: bytes) -> None:
        self._archive.writestr(chunks.MANIFEST_NAME, manifest)


class _Folder:
    """A `Destination` that is a folder.

    It writes the chunks, then the manifest, and only then removes the chunks that are unused.
    """

    def __init__(self, path: str, packing: chunks.Packing) -> None:
        self._path, self._chunks = path, os.path.join(path, chunks.CHUNK_FOLDER)
        self._packing, self._manifest = packing, os.path.join(path, chunks.MANIFEST_NAME)
        self._wanted: set[str] = set()
        if (opening := packing.opening()) and not os.path.lexists(self._manifest):
            _put(self._manifest, opening)
        os.makedirs(self._chunks, FOLDER_MODE, exist_ok=True)

    def add(self, chunk: Chunk, data: bytes) -> bool:
        name = self._packing.name_of(chunk)
        self._wanted.add(os.path.basename(name))
        there = backup_reader.read_from_folder(self._path, name, chunks.most_packed(chunk))
        if there and self._packing.unpack(chunk, there):
            return False
        _put(os.path.join(self._path, name), self._packing.pack(data))
        return True

    def finish(self, manifest: bytes) -> None:
        sync_folder(self._chunks)
        _put(self._manifest, manifest)
        sync_folder(self._path)
        for name in set(filter(_OURS.fullmatch, os.listdir(self._chunks))) - self._wanted:
            os.unlink(os.path.join(self._chunks, name))


def _put(path: str, data: bytes) -> None:
    atomic_write(path, data, temporary=f"{path}.partial")
