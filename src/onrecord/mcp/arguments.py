"""Reads a tool's arguments as models send them, which is often not as the schema says.

A value is converted only if it has one possible meaning. Any other is passed on, for the tool to
refuse with the reason.
"""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from onrecord import InputError

# How a missing value comes out when a model, or its host, turns every argument into text.
_NOTHING = ("", "null", "None", "undefined")
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,18})(?:\.0*)?")
# A route's file can be called [id].tsx or [slug]/page.tsx.
_BRACKETED_NAME = re.compile(r"""\[[^"',\s]+\][./]""")
_LONGEST_LIST = 1 << 16


def is_left_out(value: object) -> bool:
    """Return whether the value of an optional argument stands for no value."""
    return value is None or (isinstance(value, str) and value.strip() in _NOTHING)


def converted(name: str, value: object, schema: Mapping[str, Any]) -> object:
    """Return an argument's value in the type that its schema gives, if it can be read as that.

    Raises:
        InputError: If the value starts as a list written out, but is not one.
    """
    if schema["type"] == "array":
        items = _items(name, value) if isinstance(value, str | int) else value
        return list(map(_as_text, items)) if isinstance(items, list) else items
    if schema["type"] == "string":
        return value.strip().lower() if "enum" in schema and type(value) is str else _as_text(value)
    written = str(value).strip().lower() if isinstance(value, str | int | float) else ""
    if schema["type"] == "boolean":
        return _FLAGS.get(written, value)
    return int(number[1]) if (number := _WHOLE_NUMBER.fullmatch(written)) else value


def _as_text(value: object) -> object:
    """Return a whole number as its digits, since an id or a query can look like one."""
    return str(value) if type(value) is int else value


def _items(name: str, value: str | int) -> object:
    """Return the items of a list that is written as JSON, as Python, or with commas."""
    written = str(value).strip()
    if written.startswith("[") and not _BRACKETED_NAME.match(written):
        if not written.endswith("]") or len(written) > _LONGEST_LIST:
            raise _unreadable(name)
        if '"' in written or "'" in written:
            return _quoted_items(name, written)
        written = written[1:-1]
    # A comma alone may be part of a file's name, but not of an id.
    only_ids = re.fullmatch(r"[0-9a-fA-F,\s]*", written)
    pieces = re.split(r"[,\s]" if only_ids else r",\s|\n", written)
    return [piece.strip() for piece in pieces if piece.strip()]


def _quoted_items(name: str, written: str) -> object:
    try:
        # Python would read a backslash in a Windows path as an escape.
        is_json = "\\" in written
        return json.loads(written) if is_json else ast.literal_eval(written)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise _unreadable(name) from None


def _unreadable(name: str) -> InputError:
    return InputError(
        "invalid_type",
        f"{name} is text that starts like a list but is not a valid one. Give it as a JSON array "
        "of strings.",
    )
