"""Reserves disk space, so that a vault can still open and forget on a full disk."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from onrecord.files.permissions import FILE_MODE

RESERVE_FILE = "reserve"

_PIECE_BYTES = 64 << 10
# For the databases' shared memory, and the erasure of an ordinary record.
_LEAST_BYTES = 384 << 10
_MOST_BYTES = 4 << 20


def keep_for(folder: str, ledger_bytes: int) -> None:
    """Grow the reserve to suit a ledger of this size, up to a limit.

    An erasure logs each page that it changes, so it may need as much space again as the ledger.
    """
    _fill(os.path.join(folder, RESERVE_FILE), min(_LEAST_BYTES + ledger_bytes, _MOST_BYTES))


@contextmanager
def lent(folder: str) -> Iterator[None]:
    """Free the reserved space for the duration of the block.

    It is reserved again straight afterwards, before other writes or programs use it up.
    """
    path = os.path.join(folder, RESERVE_FILE)
    size = 0
    with suppress(OSError):
        held = _size(path)
        os.unlink(path)
        size = max(held, _LEAST_BYTES)
    try:
        yield
    finally:
        _fill(path, size)


def recover(folder: str) -> None:
    """Top up an existing reserve to its minimum size.

    Call it after closing the databases, which frees any reserved space that their logs took.
    """
    if os.path.exists(path := os.path.join(folder, RESERVE_FILE)):
        _fill(path, _LEAST_BYTES)


def _fill(path: str, wanted: int) -> None:
    """Grow the file to `wanted` bytes, as far as there is room.

    Errors are ignored, since nothing should fail for lack of a reserve.
    """
    if (size := _size(path)) >= wanted:
        return
    flags = os.O_CREAT | os.O_WRONLY | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
    with suppress(OSError), open(os.open(path, flags, FILE_MODE), "ab", buffering=0) as file:
        for start in range(size, wanted, _PIECE_BYTES):
            if sys.platform == "linux":
                os.posix_fallocate(file.fileno(), start, _PIECE_BYTES)
            else:
                file.write(bytes(_PIECE_BYTES))


def _size(path: str) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0
