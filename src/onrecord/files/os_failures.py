"""Turns the operating system's file errors into ours."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from onrecord.model.errors import InputError, StoreError

_FAILURES = {
    errno.ENOSPC: ("disk_full", "Free some space and retry."),
    errno.EDQUOT: ("disk_full", "Free some space and retry."),
    errno.EROFS: ("read_only", "Move the vault to a disk that can be written."),
    errno.EACCES: ("read_only", "Check its owner and permissions."),
    errno.EPERM: ("read_only", "Check its owner and permissions."),
}


@contextmanager
def file_errors(path: str) -> Iterator[None]:
    """Turn an `OSError` on one of onrecord's own files into a `StoreError` with advice."""
    try:
        yield
    except OSError as error:
        code, advice = _FAILURES.get(error.errno or 0, ("io_error", "Check the path and the disk."))
        raise StoreError(code, f"Cannot use {path}: {error.strerror}. {advice}") from error


@contextmanager
def input_file_errors(path: "str | os.PathLike[str]") -> Iterator[None]:
    """Turn an `OSError` from reading a file that the user named into an `InputError`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError("not_found", f"{path} does not exist. Check the path.") from None
    except OSError as error:
        message = f"{path} cannot be read ({error.strerror}). Check it and its permissions."
        raise InputError("unreadable", message) from None
