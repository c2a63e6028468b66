"""Files that only their owner can read, written whole or not at all."""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from onrecord.model.errors import InputError, StoreError

FOLDER_MODE = 0o700
FILE_MODE = 0o600
OTHERS = 0o077
ON_WINDOWS = sys.platform == "win32"
# Ends the name of what a crash may leave of a `replace_file`.
UNFINISHED = ".new"
SETTINGS_BYTES = 1 << 20

_SECTOR_BYTES = 512
_POLL_SECONDS = 0.02
_FAILURES = {
    errno.ENOSPC: ("disk_full", "Free some space and retry."),
    errno.EDQUOT: ("disk_full", "Free some space and retry."),
    errno.EROFS: ("read_only", "Move the vault to a disk that can be written."),
    errno.EACCES: ("read_only", "Check its owner and permissions."),
    errno.EPERM: ("read_only", "Check its owner and permissions."),
}


@contextmanager
def file_errors(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        code, advice = _FAILURES.get(error.errno or 0, ("io_error", "Check the path and the disk."))
        raise StoreError(code, f"Cannot use {path}: {error.strerror}. {advice}") from error


def ensure_private_file(path: str) -> None:
    """Create an empty file if there is none. An existing one is never opened."""
    with file_errors(path):
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, FILE_MODE))
                sync_folder(os.path.dirname(path))
        mode = os.lstat(path).st_mode
        if not stat.S_ISREG(mode):
            raise InputError(
                "symbolic_link" if stat.S_ISLNK(mode) else "not_a_vault",
                f"{path} is a symbolic link or not a plain file. Put the real file there.",
            )
        make_private(path, mode)


def make_private(path: str, mode: int) -> None:
    """Takes permissions away from others, and gives the owner none back."""
    if ON_WINDOWS:
        restrict(path)
    elif mode & OTHERS:
        os.chmod(path, stat.S_IMODE(mode) & ~OTHERS)


def restrict(path: str) -> None:
    """For Windows, which ignores the mode that a file is made with."""
    if ON_WINDOWS:
        from onrecord.files import windows

        windows.make_private(path)


def is_private(path: str) -> bool:
    if ON_WINDOWS:
        from onrecord.files import windows

        return windows.is_private(path)
    return not os.stat(path).st_mode & OTHERS


def require_private_volume(path: str) -> None:
    if ON_WINDOWS:
        from onrecord.files import windows

        windows.require_private_volume(path)


def replace_file(path: str, text: str) -> None:
    """Durably. The caller holds the folder's lock, so one temporary name is enough."""
    temporary = path + UNFINISHED
    descriptor = os.open(temporary, os.O_CREAT | os.O_TRUNC | os.O_WRONLY, FILE_MODE)
    with removed_on_failure(temporary):
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    sync_folder(os.path.dirname(path))


@contextmanager
def removed_on_failure(path: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(OSError):
            (os.rmdir if os.path.isdir(path) else os.unlink)(path)
        raise


def update_file(path: str, text: str) -> None:
    """As `replace_file`, but a power cut may leave the old text, and readers need the lock too.

    A disk writes one sector whole or not at all, so a text of the same short length goes in place.
    That saves all waits for the disk.
    """
    data = text.encode()
    with suppress(FileNotFoundError), open(path, "r+b", buffering=0) as file:
        if len(data) == os.fstat(file.fileno()).st_size <= _SECTOR_BYTES:
            file.write(data)
            return
    replace_file(path, text)


def read_file(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def read_settings_file(path: str) -> bytes:
    """A file that the user may edit. An absent one reads as empty."""
    with file_errors(path), suppress(FileNotFoundError), open(path, "rb") as file:
        if len(data := file.read(SETTINGS_BYTES + 1)) > SETTINGS_BYTES:
            raise InputError("too_large", f"{path} is over 1 MiB. Check that it holds settings.")
        return data
    return b""


def make_folder(folder: str) -> None:
    """With those above it. A power cut that lost one of them would lose all that is inside."""
    if os.path.isdir(folder := os.path.abspath(folder)):
        return
    parent = os.path.dirname(folder)
    if parent != folder:
        make_folder(parent)
    os.makedirs(folder, FOLDER_MODE, exist_ok=True)
    # Left in place after a failure, it would be taken for durable at the next try. And one may be
    # allowed to add to a folder without being allowed to open it.
    with removed_on_failure(folder), suppress(PermissionError):
        sync_folder(parent)


def sync_folder(folder: str) -> None:
    """Make the names in `folder` survive a power cut. Windows and some shares have no such call."""
    if sys.platform != "win32":
        descriptor = os.open(folder or os.curdir, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


@contextmanager
def held_alone(path: str, patience: float) -> Iterator[bool]:
    """Whether this file's lock was got within so many seconds. A crash releases it."""
    with file_errors(path):
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, FILE_MODE)
    try:
        deadline = time.monotonic() + patience
        while not (alone := _try_lock(descriptor)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        yield alone
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Keep other threads and processes from changing the folder's small files."""
    descriptor = os.open(os.path.join(folder, "lock"), os.O_CREAT | os.O_RDWR, FILE_MODE)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
