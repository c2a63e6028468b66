"""Named patterns from the data files, compiled when first used."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from onrecord.language.lexicon import cached_on_disk, table

if TYPE_CHECKING:
    from onrecord.policy.required_text import Required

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

    The Chinese and Japanese alternatives are tried only on text that is not ASCII.
    """
    if not text.isascii():
        return phrase(file, name).search(text) is not None
    latin = filter(None, map(_latin, _possible(file, name, text)))
    return any(each.search(text) for each in latin)


def first_match(file: str, name: str, text: str) -> re.Match[str] | None:
    """Return the first match of `phrase`, which is compiled only if the text may have one."""
    return phrase(file, name).search(text) if _may_match(file, name, text) else None


def replaced(file: str, name: str, text: str, by: str = "") -> tuple[str, int]:
    """Return `text` with each match of `phrase` replaced, and the number of matches."""
    return phrase(file, name).subn(by, text) if _may_match(file, name, text) else (text, 0)


def _may_match(file: str, name: str, text: str) -> bool:
    return not text.isascii() or any(_possible(file, name, text))


def _possible(file: str, name: str, text: str) -> Iterator[str]:
    """Yield the alternatives whose required strings an ASCII text has.

    Compiling all of them would be much of a hook's work.
    """
    has = text.lower().__contains__
    for alternative, required in _requirements(file, name):
        for strings in required:
            if not any(map(has, strings)):
                break
        else:
            yield alternative


@cache
def _requirements(file: str, name: str) -> list[tuple[str, "Required"]]:
    """Return each alternative listed under `name`, with the strings that it requires."""
    alternatives = table(f"policy/data/{file}.toml")[name]

    def read() -> list[tuple[str, "Required"]]:
        from onrecord.policy.required_text import required_in

        return [(item, required_in(item)) for item in alternatives]

    return list(cached_on_disk(f"policy/data/{file}.{name}", "\n".join(alternatives), read))


@cache
def _latin(alternative: str) -> re.Pattern[str] | None:
    """Return an alternative's own pattern, or None if it has Chinese or Japanese."""
    return re.compile(alternative, re.IGNORECASE) if max(alternative) < _FIRST_UNSPACED else None
