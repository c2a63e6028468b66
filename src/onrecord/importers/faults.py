"""The error type and the size limits for files that are being imported."""

from onrecord.model.errors import InputError

MOST_ENTRIES = 200_000
_MOST_LINES = 250_000


class FileError(InputError):
    """An error at a line or entry of a file. The code that opened the file adds its name."""

    def __init__(self, code: str, place: str, message: str) -> None:
        super().__init__(code, f"{place}: {message}")


def check_line_count(text: str) -> None:
    """Raise `FileError` if a text has too many lines and table cells.

    Call it before parsing: a line or cell of two bytes takes kilobytes once parsed.
    """
    if text.count("\n") + text.count("|") > _MOST_LINES:
        message = f"It has over {_MOST_LINES:,} lines and table cells. Split it."
        raise FileError("too_large", line(1), message)


def too_many_entries(place: str) -> FileError:
    """Return the error for a source with more than `MOST_ENTRIES` entries."""
    message = f"There are over {MOST_ENTRIES:,} entries. Import them in parts."
    return FileError("too_large", place, message)


def line(number: int) -> str:
    """Return a line number in the form in which messages name a place."""
    return f"line {number}"
