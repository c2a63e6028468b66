"""Changes files that people and other processes also change."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from onrecord.files.atomic import atomic_write
from onrecord.files.folders import sync_folder
from onrecord.files.locks import folder_locked
from onrecord.files.text_files import encoding_of
from onrecord.model.errors import InputError


@contextmanager
def writing_in(folder: str) -> Iterator[None]:
    """Create a folder and lock it against other writers. The lock leaves no file behind.

    Raises:
        InputError: An `OSError` occurred, here or in the `with` block.
    """
    try:
        os.makedirs(folder, exist_ok=True)
        with folder_locked(folder):
            yield
    except OSError as error:
        message = f"Cannot write {error.filename or folder}: {error.strerror}. Check the path."
        raise InputError("unwritable", message) from error


def replace(path: str, data: bytes) -> None:
    """Replace a file atomically and keep its permissions."""
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
    atomic_write(path, data, mode=0o666 if mode is None else mode)
    if mode is not None:
        os.chmod(path, mode)  # the umask may have taken some of it
    sync_folder(os.path.dirname(path))


def append(path: str, text: str) -> None:
    """Append text on a line of its own, in the file's encoding and line ends.

    A symbolic link is not followed.
    """
    flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
    with open(os.open(path, flags, 0o666), "r+b") as file:
        encoding = encoding_of(file.read(4))
        file.seek(max(file.seek(0, os.SEEK_END) - 8, 0))
        tail = file.read().decode(encoding, errors="replace")
        whole = f"{text}\n" if tail[-1:] in "\r\n" else f"\n{text}\n"
        file.write(whole.replace("\n", "\r\n" if tail.endswith("\r\n") else "\n").encode(encoding))
