"""A fault in a file that is being read."""

from onrecord.model.errors import InputError


class FileError(InputError):
    """It names the line or entry. Whoever opened the file adds its name."""

    def __init__(self, code: str, place: str, message: str) -> None:
        super().__init__(code, f"{place}: {message}")


def line(number: int) -> str:
    return f"line {number}"
