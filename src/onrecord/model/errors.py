"""Errors, grouped by what the caller can do about them.

A message is one line, says what to do next, and never repeats stored text.
"""

# The codes for a disk that takes no more. SQLite reports some full disks as `io_error`.
DISK_FAULTS = frozenset({"disk_full", "io_error", "read_only"})


class OnrecordError(Exception):
    """The base of every error that onrecord raises.

    Args:
        code: A stable identifier for programs to match, such as `not_found`.
        message: One line for people, whose wording may change. `str(error)` returns it.

    Both arguments are also attributes.
    """

    code: str
    message: str

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class InputError(OnrecordError):
    """The request was wrong, and nothing was changed. Correct it and call again."""


class StoreError(OnrecordError):
    """The vault could not be read or written.

    The step that failed was either rolled back or applied in full, never in part.
    """
