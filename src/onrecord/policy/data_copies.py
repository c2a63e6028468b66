"""Detects notes that copy data where a pointer to it would do.

The result is only advice: no write is refused because of it.
"""

from collections import Counter

from onrecord.policy.phrases import pattern

_SHORTEST = 120
_DOCUMENT = 4_000
_FEWEST_ROWS = 5
_FEWEST_FIELDS = 6
_FEWEST_HEADERS = 3


def is_copied_data(text: str) -> bool:
    """Return whether a text is a table, a JSON dump, a whole mail or a whole document."""
    if len(text) < _SHORTEST:
        return False
    return (
        len(text) > _DOCUMENT
        or ('":' in text and len(pattern("copies", "field").findall(text)) >= _FEWEST_FIELDS)
        or (text.count("\n") >= _FEWEST_HEADERS and (_is_mail(text) or _is_table(text)))
    )


def _is_mail(text: str) -> bool:
    return len(set(pattern("copies", "header").findall(text))) >= _FEWEST_HEADERS


def _is_table(text: str) -> bool:
    """Return whether many lines have the same number of columns."""
    columns = Counter(len(pattern("copies", "column").findall(line)) for line in text.splitlines())
    return any(count >= 2 and rows >= _FEWEST_ROWS for count, rows in columns.items())
