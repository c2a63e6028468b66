"""Writes files so that a reader, or a crash, finds the old content or the new, whole."""

import os
from contextlib import suppress

from onrecord.files.folders import removed_on_failure, sync_file, sync_folder
from onrecord.files.permissions import FILE_MODE, OTHERS, restrict
from onrecord.files.sharing import when_free

# The suffix of the temporary files, which a crash may leave behind.
UNFINISHED = ".new"
_SECTOR_BYTES = 512


def atomic_write(
    path: str,
    data: bytes,
    *,
    temporary: str | None = None,
    mode: int = FILE_MODE,
    durable: bool = True,
) -> None:
    """Write `data` to a temporary file, and rename that to `path`.

    The caller calls `sync_folder` if the new name, too, must survive a power cut.

    Args:
        temporary: Its path. By default it is a new name beside `path`. Whatever has this name is
            removed, so give one only while no other writer can use it.
        mode: The new file's permissions, before the umask.
        durable: Wait until the data is on the disk before renaming.

    Raises:
        OSError: If it cannot be written. Nothing is left behind.
    """
    if temporary:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
    temporary = temporary or f"{path}.{os.urandom(4).hex()}{UNFINISHED}"
    flags = os.O_CREAT | os.O_EXCL | os.O_WRONLY | getattr(os, "O_BINARY", 0)
    descriptor = os.open(temporary, flags, mode)
    with removed_on_failure(temporary):
        with open(descriptor, "wb") as file:
            if durable and not mode & OTHERS:
                restrict(temporary)
            file.write(data)
            if durable:
                file.flush()
                sync_file(descriptor)
        when_free(lambda: os.replace(temporary, path))


def replace_file(path: str, text: str) -> None:
    """Replace a private text file durably. The caller must hold its folder's lock."""
    atomic_write(path, text.encode(), temporary=path + UNFINISHED)
    sync_folder(os.path.dirname(path))


def update_file(path: str, text: str) -> None:
    """Replace a private text file, overwriting it in place if it is short and of equal length.

    Unlike with `replace_file`, a power cut may leave the old text, and readers need the lock too.
    A disk writes one sector whole or not at all, so the in-place write is atomic without a sync.
    """
    data = text.encode()
    with suppress(FileNotFoundError), open(path, "r+b", buffering=0) as file:
        if len(data) == os.fstat(file.fileno()).st_size <= _SECTOR_BYTES:
            file.write(data)
            return
    replace_file(path, text)
