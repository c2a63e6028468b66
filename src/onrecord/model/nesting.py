"""Bounds how deeply a document may nest, since anyone may have written it."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

# tomllib's time and memory are quadratic in the length of a dotted key.
_ENDLESS_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){64}"""
_LONG_MIDDLE = r"(?<=^.{100}).+(?=.{50})"  # of a message that quotes a key
_PASTED = {
    "\u00a0": "A no-break space",
    "`": "A code fence",
    **dict.fromkeys("“”‘’„", "A curly quote"),
}
_DEEPEST = 64


def parse_toml(text: str, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    """Parse TOML that nests no deeper than a fixed limit.

    Raises:
        ValueError: For every fault, with a message that says what is wrong.
    """
    try:
        if text.count(".") >= _DEEPEST and re.search(_ENDLESS_KEY, text):
            raise RecursionError
        table = tomllib.loads(text, parse_float=parse_float)
        limit_depth(table, _DEEPEST)
    except RecursionError:
        raise ValueError(f"It nests over {_DEEPEST} levels") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(_paste_hint(text, error) + re.sub(_LONG_MIDDLE, "…", str(error))) from None
    except ValueError:
        raise ValueError("A number is too long") from None
    return table


def _paste_hint(text: str, error: Exception) -> str:
    """Return a message prefix naming the character at the error, if it is a paste artefact.

    Such characters come along when settings are copied from a page, and are hard to see.
    """
    place = re.search(r"line (\d+), column (\d+)\)$", str(error))
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return f"{_PASTED[found]}: " if found in _PASTED else ""


def limit_depth(value: object, levels: int) -> None:
    """Raise `RecursionError` if lists and dicts nest more than `levels` deep.

    A parser raises the same error by itself on input that is deeper still.
    """
    if isinstance(value, dict | list):
        if not levels:
            raise RecursionError
        for inner in value.values() if isinstance(value, dict) else value:
            limit_depth(inner, levels - 1)
