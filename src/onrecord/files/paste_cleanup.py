"""Cleans up text copied from a web page, a chat or a terminal. Lines keep their numbers."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LINE_END = re.compile(r"\r\n?")
_FENCED_JSON = re.compile(r"(\s*)```json[l5c]?[ \t]*(\n[^`]*+(?:`(?!``)[^`]*+)*+)```\s*")
_PLAIN = str.maketrans("\u00a0\u202f", "  ", "\ufeff\x1a")


def clean(text: str) -> str:
    """Remove colour codes, stray control marks and a JSON code fence around the whole text.

    Line ends become LF, and no-break spaces become plain ones.
    """
    plain = _COLOUR.sub("", _LINE_END.sub("\n", text)).translate(_PLAIN)
    fenced = _FENCED_JSON.fullmatch(plain)
    return fenced[1] + fenced[2] if fenced else plain
