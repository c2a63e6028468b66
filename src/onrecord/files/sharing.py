"""Gives files that several processes use the behaviour on Windows that they have elsewhere.

UNTESTED ON WINDOWS. The tests check it against stand-ins for the system's calls.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")

_ON_WINDOWS = sys.platform == "win32"
_PATIENCE_SECONDS = 1.0
_POLL_SECONDS = 0.005
# A lock on Windows also keeps readers from the locked bytes, so it is put where no file has any.
_LOCKED_BYTE = 1 << 30


def when_free(operation: Callable[[], _Result]) -> _Result:
    """Run an operation on a file, waiting a moment if Windows refuses because it is in use.

    There a file cannot be replaced or removed while a reader, such as a virus scanner, has it open.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return operation()
        except PermissionError:
            if not _ON_WINDOWS or time.monotonic() > deadline:
                raise
        time.sleep(_POLL_SECONDS)


def append(descriptor: int, data: bytes) -> int:
    """Write to a file that is open for appending, and return how many bytes were written.

    Windows seeks to the end and then writes, so without a lock one append could overwrite another.
    """
    if not _ON_WINDOWS:
        return os.write(descriptor, data)
    when_free(lambda: set_windows_lock(descriptor, locked=True))
    try:
        return os.write(descriptor, data)
    finally:
        set_windows_lock(descriptor, locked=False)


def set_windows_lock(descriptor: int, *, locked: bool) -> None:
    """Lock or unlock a file on Windows. Raise `PermissionError` if another has it locked."""
    from importlib import import_module

    msvcrt = import_module("msvcrt")
    os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
    msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)
