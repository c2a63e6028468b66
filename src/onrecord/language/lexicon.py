"""Loads the word lists and patterns that ship inside the package."""

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__))


def read_data(name: str) -> str:
    """Return the text of a data file, named by its path in the package."""
    with open(os.path.join(_PACKAGE_FOLDER, name), encoding="utf-8") as file:
        return file.read()


@cache
def word_list(name: str) -> frozenset[str]:
    """Return the words of a data file, such as `language/data/stop_words.txt`.

    `#` starts a comment.
    """
    lines = read_data(name).splitlines()
    return frozenset(word for line in lines for word in line.partition("#")[0].split())


@cache
def table(name: str) -> dict[str, Any]:
    """Return the contents of a TOML data file, such as `policy/data/credentials.toml`."""
    source = read_data(name)
    return dict(cached_on_disk(name, source, lambda: _parsed(source)))


def derived(name: str, make: Callable[[str], Any]) -> Any:
    """Return what `make` gives for the text of a file. It is computed once per install."""
    source = read_data(name)
    return cached_on_disk(f"{name}.derived", source, lambda: make(source))


def cached_on_disk(name: str, source: str, make: Callable[[], Any]) -> Any:
    """Return the result of `make`, cached in `__pycache__` for as long as `source` is the same.

    Hooks have no time to parse the data files on every run.
    """
    folder, file = os.path.split(os.path.join(_PACKAGE_FOLDER, name))
    path = os.path.join(folder, "__pycache__", f"{file}.{sys.implementation.cache_tag}")
    with suppress(OSError, EOFError, ValueError, TypeError), open(path, "rb") as cached:
        made_from, made = marshal.loads(cached.read())
        if made_from == source:
            return made
    made = make()
    if not sys.dont_write_bytecode:
        _write_cache(path, marshal.dumps((source, made)))
    return made


def _parsed(source: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(source)


def _write_cache(path: str, data: bytes) -> None:
    """Write a cache file, ignoring errors: a read-only install simply parses each time."""
    from onrecord.files.atomic import atomic_write

    with suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        atomic_write(path, data, mode=0o666, durable=False)
