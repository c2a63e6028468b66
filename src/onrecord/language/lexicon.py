"""Loads the word lists and patterns that ship inside the package."""

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__))


def _read(name: str) -> str:
    with open(os.path.join(_PACKAGE_FOLDER, name), encoding="utf-8") as file:
        return file.read()


@cache
def word_list(name: str) -> frozenset[str]:
    """The words of a text file, such as `language/data/stop_words.txt`; `#` opens a comment."""
    lines = _read(name).splitlines()
    return frozenset(word for line in lines for word in line.partition("#")[0].split())


@cache
def table(name: str) -> dict[str, Any]:
    """The contents of a TOML file, such as `policy/data/credentials.toml`."""
    source = _read(name)
    return dict(kept(name, source, lambda: _parsed(source)))


def derived(name: str, make: Callable[[str], Any]) -> Any:
    """Return what `make` gives for the text of a file. It is computed once per install."""
    source = _read(name)
    return kept(f"{name}.derived", source, lambda: make(source))


def kept(name: str, source: str, make: Callable[[], Any]) -> Any:
    """What `make` gives for `source`, kept in `__pycache__` like bytecode: hooks have no time."""
    folder, file = os.path.split(os.path.join(_PACKAGE_FOLDER, name))
    path = os.path.join(folder, "__pycache__", f"{file}.{sys.implementation.cache_tag}")
    with suppress(OSError, EOFError, ValueError, TypeError), open(path, "rb") as cached:
        made_from, made = marshal.loads(cached.read())
        if made_from == source:
            return made
    made = make()
    if not sys.dont_write_bytecode:
        _keep(path, marshal.dumps((source, made)))
    return made


def _parsed(source: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(source)


def _keep(path: str, data: bytes) -> None:
    """An install that cannot be written to simply parses each time."""
    from onrecord.files.atomic import atomic_write

    with suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        atomic_write(path, data, mode=0o666, durable=False)
