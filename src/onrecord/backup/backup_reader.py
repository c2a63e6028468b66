"""Reads a backup, which is a folder of chunks or a ZIP file of the same."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from onrecord.backup import chunks, line_format
from onrecord.backup.backup_manifest import MANIFEST_BYTES, Chunk, Memory, damaged, read_manifest
from onrecord.files.os_failures import input_file_errors
from onrecord.model.canonical import MALFORMED
from onrecord.model.errors import InputError

# Reads up to a number of bytes of a backup's file by name. Returns None if there is no such file.
ReadPart = Callable[[str, int], bytes | None]

DATED_NAME = "onrecord-%Y-%m-%dT%H%M%S.%fZ.backup"

_DATED = re.compile(r"onrecord-[\d-]{10}T[\d.]{13}Z\.backup")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_ZIP_START = b"PK"


class BackupSource:
    """An open backup whose manifest has been verified."""

    def __init__(self, path: str, read: ReadPart) -> None:
        self.path, self._read = path, read
        if (data := read(chunks.MANIFEST_NAME, MANIFEST_BYTES)) is None:
            raise _not_a_backup(path)
        self.manifest = read_manifest(data, path)

    def check(self) -> None:
        """Verify every chunk, and raise `InputError` if one is missing or altered."""
        for chunk in self.manifest.chunks:
            self._unpack(chunk)

    def items(self, memory: Memory) -> Iterator[line_format.Item]:
        """Yield the items of one principal's memory.

        Each chunk is verified again, since it may have changed after `check`.
        """
        for chunk in memory.chunks:
            data = self._unpack(chunk)
            try:
                yield from map(line_format.decode, data.splitlines())
            except MALFORMED:
                raise damaged(self.path, f"{chunks.name_of(chunk)} is malformed") from None

    def _unpack(self, chunk: Chunk) -> bytes:
        name = chunks.name_of(chunk)
        if (packed := self._read(name, chunks.most_packed(chunk))) is None:
            raise damaged(self.path, f"{name} is missing")
        if (data := chunks.unpack(chunk, packed)) is None:
            raise damaged(self.path, f"{name} is cut short or altered")
        return data


@contextmanager
def opened(path: str) -> Iterator[BackupSource]:
    """Open a backup file or chunk folder, or the newest in a folder of dated backups."""
    if holds_chunks(path):
        yield BackupSource(path, partial(read_from_folder, path))
        return
    newest, *earlier = _dated_in(path) if os.path.isdir(path) else [path]
    with _one_file(newest) as source:
        _refuse_doubtful_choice(source, earlier)
        yield source


def holds_chunks(folder: str) -> bool:
    """Return whether the folder holds a chunked backup, even an unfinished one."""
    names = (chunks.MANIFEST_NAME, chunks.CHUNK_FOLDER)
    return any(os.path.lexists(os.path.join(folder, name)) for name in names)


def read_from_folder(folder: str, name: str, most: int) -> bytes | None:
    """Return up to `most` bytes of a file in the folder, or None if it is no regular file."""
    path = Path(folder, name)
    with input_file_errors(path):
        # Opening a pipe would wait for ever.
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(most)


@contextmanager
def _one_file(path: str) -> Iterator[BackupSource]:
    with _open_zip(path) as archive:
        yield BackupSource(path, partial(_read_from_zip, path, archive))


def _refuse_doubtful_choice(newest: BackupSource, earlier: list[str]) -> None:
    """Raise `InputError` if an earlier backup has events that the newest one lacks.

    A new machine's first nightly backup must not be mistaken for the old machine's last.
    """
    for path in earlier:
        covered = True
        with suppress(InputError), _one_file(path) as source:
            covered = newest.manifest.covers(source.manifest)
        if not covered:
            raise InputError(
                "several_vaults",
                f"The newest backup, {newest.path}, lacks events that {path} has, as if it were "
                "another vault's. Give the file that you mean.",
            )


def _dated_in(folder: str) -> list[str]:
    """Return the paths of the folder's dated backups, newest first."""
    with input_file_errors(Path(folder)):
        dated = list(filter(_DATED.fullmatch, os.listdir(folder)))
    if not dated:
        raise _not_a_backup(folder)
    return [os.path.join(folder, name) for name in sorted(dated, reverse=True)]


def _open_zip(path: str) -> zipfile.ZipFile:
    with input_file_errors(Path(path)):
        os.stat(path)
        if read_from_folder(*os.path.split(path), len(_ZIP_START)) not in (_ZIP_START, b""):
            raise _not_a_backup(path)
        try:
            return zipfile.ZipFile(path)
        except _ZIP_FAULTS:
            raise damaged(path, "it is cut short or altered") from None


def _read_from_zip(path: str, archive: zipfile.ZipFile, name: str, most: int) -> bytes | None:
    try:
        member = archive.getinfo(name)
    except KeyError:
        return None
    try:
        # The other methods are inflated without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("another compression")
        with archive.open(member) as file:
            return file.read(most)
    except (*_ZIP_FAULTS, OSError):
        raise damaged(path, f"{name} is cut short or altered") from None


def _not_a_backup(path: str) -> InputError:
    if os.path.isdir(os.path.join(path, chunks.CHUNK_FOLDER)):
        return InputError(
            "unfinished_backup",
            f"{path} has no {chunks.MANIFEST_NAME}. Run the backup or the copy again to finish it.",
        )
    return InputError(
        "not_a_backup",
        f"{path} is not a backup. Give what `onrecord backup` wrote; a bundle goes to `import`.",
    )
