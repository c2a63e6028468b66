"""Loads the word lists and patterns that ship inside the package."""

import os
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
    """The contents of a TOML file, such as `policy/data/secrets.toml`."""
    import tomllib

    return tomllib.loads(_read(name))
