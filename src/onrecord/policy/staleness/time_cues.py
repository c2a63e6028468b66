"""The vocabulary of time, and a cheap test that spares most texts any closer reading."""

import re
from functools import cache
from types import SimpleNamespace

from onrecord.language.lexicon import table

# As in 2030, Q3, 5/6 and 3rd. A search is several times faster if each starts at the digit.
_DIGITS = re.compile(r"\d(?:(?<=2)0\d\d|(?<=[qQ].)|/\d|[snrteSNRTE][tdhrTDHR])")
_WORD = re.compile(r"[^\W\d_]+")
_TO_SPACES = bytes(code if chr(code).isalpha() else 32 for code in range(256))


@cache
def time_words() -> SimpleNamespace:
    """Return the contents of `time_words.toml` as attributes, with words as sets or mappings."""
    data = table("policy/data/time_words.toml")
    numbered = {
        name: {word: n for n, spellings in enumerate(rows) for word in spellings.split()}
        for name, rows in data["calendar"].items()
    }
    sets = {name: frozenset(text.split()) for name, text in data["words"].items()}
    tables = {name: data[name] for name in ("days", "counts", "holidays")}
    return SimpleNamespace(**numbered, **sets, **tables)


def may_name_time(text: str) -> bool:
    """Return False only for a text in which `time_limits.read_times` would find nothing."""
    lower = text.lower()
    plain = lower.isascii()
    words = lower.encode().translate(_TO_SPACES).decode().split() if plain else _WORD.findall(lower)
    return not _cues().isdisjoint(words) or _DIGITS.search(text) is not None


@cache
def _cues() -> frozenset[str]:
    words = time_words()
    return frozenset((*words.cues, *words.months, *words.weekdays, *words.days, *words.holidays))
