"""Reads a backup, which is a folder of chunks or a ZIP file of the same."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from onrecord.backup import chunks, line_format
from onrecord.backup.backup_keys import Keyring
from onrecord.backup.backup_manifest import MANIFEST_BYTES, Chunk, Memory, damaged, read_manifest
from onrecord.backup.encryption import BackupEnvelope, EncryptedPacking, read_envelope
from onrecord.backup.exported_files import ExportedFile
from onrecord.files.os_failures import input_file_errors
from onrecord.model.canonical import MALFORMED
from onrecord.model.errors import InputError

# Reads up to a number of bytes of a backup's file by name. Returns None if there is no such file.
ReadPart = Callable[[str, int], bytes | None]

DATED_NAME = "onrecord-%Y-%m-%dT%H%M%S.%fZ.backup"

_DATED = re.compile(r"onrecord-[\d-]{10}T[\d.]{13}Z\.backup")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_ZIP_START = b"PK"

_Line = TypeVar("_Line")


class BackupSource:
    """An open backup whose manifest has been verified."""

    def __init__(self, path: str, read: ReadPart, keyring: Keyring) -> None:
        self.path, self._read, self._packing = path, read, chunks.Packing()
        if (data := read(chunks.MANIFEST_NAME, MANIFEST_BYTES)) is None:
            raise _not_a_backup(path)
        if envelope := read_envelope(data, path):
            data = self._decrypt(envelope, keyring)
        self.manifest = read_manifest(data, path)

    def check(self) -> None:
        """Verify every chunk, and raise `InputError` if one is missing or altered."""
        for chunk in self.manifest.chunks:
            self._unpack(chunk)

    def items(self, memory: Memory) -> Iterator[line_format.Item]:
        """Yield the items of one principal's memory."""
        return self._lines(memory.chunks, line_format.decode)

    def files(self, memory: Memory) -> Iterator[ExportedFile]:
        """Yield the files that had been exported from one principal's memory."""
        return self._lines(memory.files, ExportedFile.decode)

    def _decrypt(self, envelope: BackupEnvelope, keyring: Keyring) -> bytes:
        """Return the manifest in an envelope, and read the chunks with its key from now on."""
        if envelope.manifest is None:
            raise _not_a_backup(self.path)
        key_file = keyring.open(envelope, self.path)
        with suppress(ValueError):
            packing = self._packing = EncryptedPacking(key_file, envelope)
            if data := packing.decrypt(envelope.manifest):
                return data
        raise damaged(self.path, "its manifest is cut short or altered")

    def _lines(self, listed: Iterable[Chunk], decode: Callable[[bytes], _Line]) -> Iterator[_Line]:
        """Yield decoded lines. Each chunk is verified again: it may have changed after `check`."""
        for chunk in listed:
            name, data = self._packing.name_of(chunk), self._unpack(chunk)
            try:
                yield from map(decode, data.splitlines())
            except MALFORMED:
                raise damaged(self.path, f"{name} is malformed") from None

    def _unpack(self, chunk: Chunk) -> bytes:
        name = self._packing.name_of(chunk)
        if (packed := self._read(name, chunks.most_packed(chunk))) is None:
            raise damaged(self.path, f"{name} is missing")
        if (data := self._packing.unpack(chunk, packed)) is None:
            raise damaged(self.path, f"{name} is cut short or altered")
        return data


@contextmanager
def opened(path: str, keyring: Keyring | None = None) -> Iterator[BackupSource]:
    """Open a backup file or chunk folder, or the newest in a folder of dated backups."""
    keyring = keyring or Keyring()
    if holds_chunks(path):
        yield BackupSource(path, partial(read_from_folder, path), keyring)
        return
    newest, *earlier = _dated_in(path) if os.path.isdir(path) else [path]
    with _one_file(newest, keyring) as source:
        _refuse_doubtful_choice(source, earlier)
        yield source


def envelope_in(folder: str) -> BackupEnvelope | None:
    """Return the envelope of a folder's chunks or newest readable backup, if that is encrypted."""
    if holds_chunks(folder):
        data = read_from_folder(folder, chunks.MANIFEST_NAME, MANIFEST_BYTES)
        return read_envelope(data or b"", folder)
    with suppress(InputError):
        for path in _dated_in(folder):
            with suppress(InputError):
                return _envelope_of(path)
    return None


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
def _one_file(path: str, keyring: Keyring) -> Iterator[BackupSource]:
    with _open_zip(path) as archive:
        yield BackupSource(path, partial(_read_from_zip, path, archive), keyring)


def _envelope_of(path: str) -> BackupEnvelope | None:
    with _open_zip(path) as archive:
        data = _read_from_zip(path, archive, chunks.MANIFEST_NAME, MANIFEST_BYTES)
    return read_envelope(data or b"", path)


def _refuse_doubtful_choice(newest: BackupSource, earlier: list[str]) -> None:
    """Raise `InputError` if an earlier backup has events that the newest one lacks.

    A new machine's first nightly backup must not be mistaken for the old machine's last.
    """
    for path in earlier:
        covered = True
        with suppress(InputError):
            if envelope := _envelope_of(path):
                covered = newest.manifest.events_by(envelope.signed_by) >= envelope.events
            else:
                with _one_file(path, Keyring()) as source:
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
            f"{path} has no complete {chunks.MANIFEST_NAME}. Run the backup or the copy again to "
            "finish it.",
        )
    return InputError(
        "not_a_backup",
        f"{path} is not a backup. Give what `onrecord backup` wrote; a bundle goes to `import`.",
    )
