"""Keeps a message that anyone can provoke, or that every request repeats, from filling the log."""

import logging

_QUIET_SECONDS = 60
_MOST_MESSAGES = 1_000


class RepeatFilter(logging.Filter):
    """A filter that passes each message once a minute, with a count of those it left out."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[str, tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        """Return whether to log the record, and add the count to its message if there is one."""
        message = record.getMessage()
        # Different faults can have the same message, and only their tracebacks tell them apart.
        key = f"{message} {record.exc_info and record.exc_info[0]}"
        since, left_out = self._seen.get(key, (float("-inf"), 0))
        if 0 <= record.created - since < _QUIET_SECONDS:
            self._seen[key] = since, left_out + 1
            return False
        if len(self._seen) >= _MOST_MESSAGES:
            self._seen.clear()
        self._seen[key] = record.created, 0
        if left_out:
            record.msg, record.args = f"{message} (and {left_out} more like it since the last)", ()
        return True
