"""Keeps files readable by their owner alone."""

import os
import stat
import sys
from contextlib import suppress

from onrecord.files.folders import sync_folder
from onrecord.files.os_failures import file_errors
from onrecord.model.errors import InputError

FILE_MODE = 0o600
OTHERS = 0o077
ON_WINDOWS = sys.platform == "win32"


def ensure_private_file(path: str) -> None:
    """Create an empty file if there is none, and make it private.

    An existing file is never opened.

    Raises:
        InputError: If the path is a symbolic link or not a regular file.
    """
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
    """Remove all permissions of group and others, leaving the owner's as `mode` has them."""
    if ON_WINDOWS:
        restrict(path)
    elif mode & OTHERS:
        os.chmod(path, stat.S_IMODE(mode) & ~OTHERS)


def restrict(path: str) -> None:
    """Make a path private on Windows, which ignores creation modes. Elsewhere do nothing."""
    if ON_WINDOWS:
        from onrecord.files import windows

        windows.make_private(path)


def is_private(path: str) -> bool:
    """Return whether only the owner has access to a path."""
    if ON_WINDOWS:
        from onrecord.files import windows

        return windows.is_private(path)
    return not os.stat(path).st_mode & OTHERS


def require_private_volume(path: str) -> None:
    """On Windows, raise `InputError` unless the path is on a local NTFS volume."""
    if ON_WINDOWS:
        from onrecord.files import windows

        windows.require_private_volume(path)
