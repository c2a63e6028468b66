"""File locks between threads and processes. A crash releases them."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import FILE_MODE
from onrecord.files.sharing import set_windows_lock

_POLL_SECONDS = 0.02


@contextmanager
def exclusive_lock(path: str, timeout: float) -> Iterator[bool]:
    """Try to lock a file, and yield whether the lock was acquired within `timeout` seconds."""
    with file_errors(path):
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, FILE_MODE)
    try:
        deadline = time.monotonic() + timeout
        while not (alone := _try_lock(descriptor)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        yield alone
    finally:
        _release(descriptor)


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Keep other threads and processes from changing the folder's small files."""
    with _holding(os.open(os.path.join(folder, "lock"), os.O_CREAT | os.O_RDWR, FILE_MODE)):
        yield


@contextmanager
def folder_locked(folder: str) -> Iterator[None]:
    """Lock one of the user's folders. Unlike `locked`, it leaves no file, except on Windows."""
    with locked(folder) if sys.platform == "win32" else _holding(os.open(folder, os.O_RDONLY)):
        yield


@contextmanager
def _holding(descriptor: int) -> Iterator[None]:
    """Wait for a descriptor's lock, hold it for the block, and close the descriptor."""
    try:
        _lock(descriptor, wait=True)
        yield
    finally:
        _release(descriptor)


def _release(descriptor: int) -> None:
    """Close a descriptor. Windows may take its time over a lock that is not released first."""
    if sys.platform == "win32":
        with suppress(OSError):
            set_windows_lock(descriptor, locked=False)
    os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        _lock(descriptor, wait=False)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _lock(descriptor: int, *, wait: bool) -> None:
    if sys.platform == "win32":
        # Windows' own waiting tries once a second, and gives up after ten.
        while wait and not _try_lock(descriptor):
            time.sleep(_POLL_SECONDS)
        if not wait:
            set_windows_lock(descriptor, locked=True)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
