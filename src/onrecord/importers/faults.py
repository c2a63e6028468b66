"""A fault in a file that is being read."""

from onrecord.model.errors import InputError

MOST_ENTRIES = 200_000
_MOST_LINES = 250_000


class FileError(InputError):
    """It names the line or entry. Whoever opened the file adds its name."""

    def __init__(self, code: str, place: str, message: str) -> None:
        super().__init__(code, f"{place}: {message}")


def refuse_endless(text: str) -> None:
    """Before it is parsed, since a line or a cell of two bytes takes kilobytes."""
    if text.count("\n") + text.count("|") > _MOST_LINES:
        message = f"It has over {_MOST_LINES:,} lines and table cells. Split it."
        raise FileError("too_large", line(1), message)


def too_many_entries(place: str) -> FileError:
    message = f"There are over {MOST_ENTRIES:,} entries. Import them in parts."
    return FileError("too_large", place, message)


def line(number: int) -> str:
    return f"line {number}"
