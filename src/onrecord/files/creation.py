"""Creates a file that appears whole or not at all, and never replaces an existing one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from onrecord.files.folders import sync_file, sync_folder
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import FILE_MODE, restrict
from onrecord.model.errors import InputError


def refuse_existing(path: str) -> None:
    """Raise `InputError` if `path` exists or its folder does not."""
    if os.path.lexists(path):
        raise InputError("output_exists", f"{path} exists. Delete it, or give another name.")
    if not os.path.isdir(os.path.dirname(path)):
        raise InputError("not_found", f"The folder of {path} does not exist. Check the path.")


@contextmanager
def new_private_file(path: str) -> Iterator[BinaryIO]:
    """Yield a private file to write, which appears durably at `path` when the block succeeds."""
    folder = os.path.dirname(path)
    with file_errors(path):
        nameless = _nameless_file(folder)
        with _as_link(nameless, path) if nameless else _by_renaming(path) as file:
            yield file
            file.flush()
            sync_file(file.fileno())
        sync_folder(folder)


def _nameless_file(folder: str) -> BinaryIO | None:
    """Open an unnamed file in a folder, or return None where that is not supported.

    Not even a crash can leave part of such a file behind.
    """
    if sys.platform == "linux" and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, FILE_MODE), "wb")
    return None


@contextmanager
def _as_link(file: BinaryIO, path: str) -> Iterator[BinaryIO]:
    """Yield an unnamed file, and then link it at `path`."""
    with file:
        yield file
        refuse_existing(path)
        # Python follows the link in /proc only if it is given a folder's descriptor.
        descriptors = os.open("/proc/self/fd", os.O_RDONLY)
        try:
            os.link(str(file.fileno()), path, src_dir_fd=descriptors)
        finally:
            os.close(descriptors)


@contextmanager
def _by_renaming(path: str) -> Iterator[BinaryIO]:
    """Yield a `.partial` file, and then rename it to `path`."""
    partial = f"{path}.partial"
    refuse_existing(partial)
    try:
        with open(partial, "xb", opener=lambda name, how: os.open(name, how, FILE_MODE)) as file:
            restrict(partial)
            yield file
        refuse_existing(path)
        os.rename(partial, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial)
