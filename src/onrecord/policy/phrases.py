"""Named patterns from the data files, compiled when first used."""

import re
from functools import cache

from onrecord.language.lexicon import table

_FIRST_UNSPACED = "\u3040"


@cache
def phrase(file: str, name: str) -> re.Pattern[str]:
    """Return a case-insensitive pattern for any of the alternatives listed under `name`."""
    alternatives = table(f"policy/data/{file}.toml")[name]
    return re.compile("|".join(f"(?:{item})" for item in alternatives), re.IGNORECASE)


@cache
def words(file: str, name: str) -> frozenset[str]:
    """Return the space-separated words under `name`."""
    return frozenset(table(f"policy/data/{file}.toml")[name].split())


@cache
def pattern(file: str, name: str) -> re.Pattern[str]:
    """Return the single, case-sensitive pattern under `name`."""
    return re.compile(table(f"policy/data/{file}.toml")[name])


def occurs(file: str, name: str, text: str) -> bool:
    """Return whether any alternative listed under `name` is in `text`.

    The Chinese and Japanese alternatives are compiled only for text that is not ASCII.
    """
    return (_latin(file, name) if text.isascii() else phrase(file, name)).search(text) is not None


@cache
def _latin(file: str, name: str) -> re.Pattern[str]:
    """Return the pattern of `phrase` without its Chinese and Japanese alternatives."""
    alternatives = table(f"policy/data/{file}.toml")[name]
    latin = (item for item in alternatives if max(item) < _FIRST_UNSPACED)
    return re.compile("|".join(f"(?:{item})" for item in latin) or "(?!)", re.IGNORECASE)
