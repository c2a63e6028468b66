"""Changes files that people and other processes also change."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from onrecord.files import private
from onrecord.model.errors import InputError

_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


@contextmanager
def writing_in(folder: str) -> Iterator[None]:
    """Makes the folder, and keeps other writers out of it. The lock leaves no file behind."""
    try:
        os.makedirs(folder, exist_ok=True)
        with _locked(folder):
            yield
    except OSError as error:
        message = f"Cannot write {error.filename or folder}: {error.strerror}. Check the path."
        raise InputError("unwritable", message) from error


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    if sys.platform == "win32":
        with private.locked(folder):
            yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def replace(path: str, data: bytes) -> None:
    """A reader sees the old file or the new one, whole."""
    temporary = f"{path}.{os.urandom(4).hex()}.new"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
        private.sync_folder(os.path.dirname(path))
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def append(path: str, text: str) -> None:
    """On a line of its own, in the file's encoding and line ends. A link is not followed."""
    flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
    with open(os.open(path, flags, 0o666), "r+b") as file:
        encoding = encoding_of(file.read(4))
        file.seek(max(file.seek(0, os.SEEK_END) - 8, 0))
        tail = file.read().decode(encoding, errors="replace")
        whole = f"{text}\n" if tail[-1:] in "\r\n" else f"\n{text}\n"
        file.write(whole.replace("\n", "\r\n" if tail.endswith("\r\n") else "\n").encode(encoding))


def encoding_of(data: bytes) -> str:
    """One in which the byte order mark is a character like any other, and so is kept."""
    return next((name for name in _ENCODINGS if data.startswith("\ufeff".encode(name))), "utf-8")
