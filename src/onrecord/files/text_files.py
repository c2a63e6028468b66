"""Reads the bytes of a file that a person saved with whatever editor they had."""

import codecs

from onrecord.model.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes, name: str) -> str:
    """UTF-8, or UTF-16 or UTF-32 with a byte order mark, as text with LF line ends."""
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            "invalid_encoding", f"Line {line} of {name} is not UTF-8. Save it as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError("invalid_encoding", f"{name} has NUL bytes. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
