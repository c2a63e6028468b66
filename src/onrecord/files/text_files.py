"""Turns the bytes of a file, as any editor saves it, into text."""

import json

from onrecord.model.errors import InputError

BYTE_ORDER_MARK = "\ufeff"


def encoding_of(data: bytes) -> str:
    """Return the encoding that the byte order mark names, or else UTF-8.

    In the returned encoding the mark is a character like any other, so an edit keeps it.
    """
    found = json.detect_encoding(data)
    if found not in ("utf-16", "utf-32"):
        return "utf-8"  # anything else is UTF-8, or a guess
    return f"{found}-le" if data[0] == 0xFF else f"{found}-be"


def decode(data: bytes, name: str, *, lossy: bool = False) -> str:
    """Return a file's text, with LF line ends and without its byte order mark.

    Args:
        name: What an error calls the file.
        lossy: Replace a byte that is not valid, where the file is not ours to correct.

    Raises:
        InputError: With the code `invalid_encoding`, if it is not text.
    """
    try:
        text = data.decode(encoding_of(data), "replace" if lossy else "strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            "invalid_encoding", f"Line {line} of {name} is not UTF-8. Save it as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError("invalid_encoding", f"{name} has NUL bytes. Save it as UTF-8 text.")
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n")


def byte_order_mark(data: bytes) -> str:
    """Return the byte order mark that a file starts with, or nothing."""
    return BYTE_ORDER_MARK * data.startswith(BYTE_ORDER_MARK.encode(encoding_of(data)))


def truncated(text: str, most_bytes: int) -> str:
    """Return the longest start of a text that fits in `most_bytes` bytes of UTF-8."""
    return text.encode()[:most_bytes].decode(errors="ignore")
