"""Makes folders, and makes files and their names survive a power cut."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

FOLDER_MODE = 0o700


@contextmanager
def removed_on_failure(path: str) -> Iterator[None]:
    """Remove a file or empty folder if the block raises."""
    try:
        yield
    except BaseException:
        with suppress(OSError):
            (os.rmdir if os.path.isdir(path) else os.unlink)(path)
        raise


def make_folder(folder: str, *, inside: str | None = None) -> None:
    """Create a private folder and its missing parents, durably.

    A power cut that lost one of them would lose everything inside.

    Args:
        inside: A parent that is never created. If it is missing, `FileNotFoundError` is raised.
    """
    if os.path.isdir(folder := os.path.abspath(folder)):
        return
    parent = os.path.dirname(folder)
    if parent not in (folder, inside and os.path.abspath(inside)):
        make_folder(parent, inside=inside)
    try:
        os.mkdir(folder, FOLDER_MODE)
    except FileExistsError:
        if not os.path.isdir(folder):
            raise
    # If the sync fails, remove the folder, or the next try would assume it durable. A user may be
    # allowed to add to a folder without being allowed to open it.
    with removed_on_failure(folder), suppress(PermissionError):
        sync_folder(parent)


def sync_file(descriptor: int) -> None:
    """Wait until an open file's content would survive a power cut.

    On macOS, `fsync` leaves it in the drive's cache. Some shares there have only `fsync`.
    """
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY):
                raise
    os.fsync(descriptor)


def sync_folder(folder: str) -> None:
    """Make the names in `folder` survive a power cut. Windows and some shares have no such call."""
    if sys.platform != "win32":
        descriptor = os.open(folder or os.curdir, os.O_RDONLY)
        try:
            sync_file(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)
