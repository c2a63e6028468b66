"""Reads whole files, with a size limit for those that anyone may have written."""

from contextlib import suppress
from typing import BinaryIO

from onrecord.files.os_failures import file_errors
from onrecord.files.sharing import when_free
from onrecord.model.errors import InputError

SETTINGS_BYTES = 1 << 20

_STEP_BYTES = 1 << 16


def read_file(path: str) -> bytes | None:
    """Return a file's bytes, or None if it does not exist."""
    try:
        with when_free(lambda: open(path, "rb")) as file:
            return file.read()
    except FileNotFoundError:
        return None


def read_bounded(file: BinaryIO, most: int, message: str, code: str = "too_large") -> bytes:
    """Return the rest of an open file.

    Raises:
        InputError: With that code and message, if there are over `most` bytes.
    """
    data = bytearray()
    # In steps, since a read first allocates all that it is asked for.
    while chunk := file.read(min(_STEP_BYTES, most + 1 - len(data))):
        data += chunk
        if len(data) > most:
            raise InputError(code, message)
    return bytes(data)


def read_settings_file(path: str) -> bytes:
    """Return the bytes of a user-editable file of up to 1 MiB. A missing one reads as empty."""
    with file_errors(path), suppress(FileNotFoundError), open(path, "rb") as file:
        return read_bounded(
            file, SETTINGS_BYTES, f"{path} is over 1 MiB. Check that it holds settings."
        )
    return b""
