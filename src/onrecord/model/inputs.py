"""Validates what callers pass in. Each check returns a clean value or raises `InputError`.

`field` is the argument's name in the error message. No message repeats a value, which may be a
credential.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time
from enum import StrEnum
from typing import TypeVar

from onrecord.model import limits
from onrecord.model.errors import InputError

Moment = datetime | date | str
Choice = TypeVar("Choice", bound=StrEnum)

_NAME = re.compile(r"\w([\w .@:+/-]*[\w.+-])?")
_PACK = re.compile(rf"\w[\w:-]{{0,{limits.PACK_CHARACTERS - 1}}}")
_ID = re.compile(rf"[0-9a-f]{{{limits.SHORTEST_ID},64}}")
_INVISIBLE = "\ufeff\u200b\u200c\u200d\u2060"
_YEARS = range(1000, 9999)


def string(value: object, field: str) -> str:
    """Return the value, which must be a string."""
    if not isinstance(value, str):
        raise InputError("invalid_type", f"Give the {field} as text, not {type(value).__name__}.")
    return value


def strings(value: object, field: str) -> tuple[str, ...]:
    """Return one string or an iterable of strings as a tuple without duplicates."""
    if not isinstance(value, Iterable) or isinstance(value, Mapping):
        raise InputError("invalid_type", f"Give {field} as a list of record ids.")
    several = [value] if isinstance(value, str) else value
    return tuple(dict.fromkeys(string(item, "id") for item in several))


def text(value: object, field: str = "text", limit: int = limits.TEXT_BYTES) -> str:
    """Return the value, which must be valid, non-blank text of at most `limit` bytes."""
    checked = string(value, field)
    try:
        size = len(checked.encode())
    except UnicodeEncodeError:
        raise InputError(
            "invalid_text",
            f"The {field} is not valid Unicode (it has a lone surrogate). Encode it as UTF-8.",
        ) from None
    if size > limit:
        raise InputError(
            "too_large", f"The {field} has {size:,} bytes; the limit is {limit:,}. Shorten it."
        )
    if "\0" in checked:
        raise InputError("invalid_text", f"The {field} has a NUL character. Remove it.")
    if not "".join(checked.split()).strip(_INVISIBLE):
        raise InputError("blank_text", f"The {field} is blank. Give some words.")
    return checked


def label(value: object, field: str) -> str | None:
    """Return an optional short text, stripped, or None if it is missing or blank.

    Agents often send an empty string for "none".
    """
    if value is None or not string(value, field).strip():
        return None
    return text(value, field, limits.LABEL_BYTES).strip()


def name(value: object, field: str) -> str:
    """Return the value, which must be a valid name for a principal, an agent or the like."""
    checked = string(value, field)
    if len(checked) > limits.NAME_CHARACTERS or not _NAME.fullmatch(checked):
        raise InputError(
            "invalid_name",
            f"Give the {field} as 1 to {limits.NAME_CHARACTERS} letters, digits, spaces or "
            "any of _.@:+/- and start it with a letter or digit.",
        )
    return checked


def pack(value: object) -> str | None:
    """Return a pack's name in lower case, or None if none is given.

    The rule is stricter than for other names, because an agent chooses this one and it can never be
    erased.
    """
    if value is None or value == "":
        return None
    if not _PACK.fullmatch(string(value, "pack")):
        raise InputError(
            "invalid_name",
            f"Give the pack as 1 to {limits.PACK_CHARACTERS} letters, digits, _, : or -.",
        )
    return str(value).lower()


def choice(value: object, options: type[Choice], field: str) -> Choice:
    """Return the member of `options` that has this value."""
    try:
        return options(string(value, field))
    except ValueError:
        raise InputError(
            f"invalid_{field}", f"Give the {field} as one of: {', '.join(options)}."
        ) from None


def choices(value: object, options: type[Choice], field: str) -> tuple[Choice, ...]:
    """Return the members of `options` for one value or an iterable of values."""
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(choice(item, options, field) for item in several)


def storable(text: str) -> str:
    """Return the text with lone surrogates and NUL characters replaced.

    This is for text that the caller only passes on, and so cannot be asked to correct.
    """
    return text.encode(errors="replace").decode().replace("\0", " ")


def flag(value: object, field: str) -> bool:
    """Return the value, which must be a bool."""
    if not isinstance(value, bool):
        raise InputError("invalid_type", f"Give {field} as true or false.")
    return value


def number(value: object, field: str, lowest: int, highest: int) -> int:
    """Return the value, which must be an integer from `lowest` to `highest` inclusive."""
    if isinstance(value, bool) or not isinstance(value, int) or not lowest <= value <= highest:
        raise InputError(
            "invalid_number", f"Give {field} as a whole number from {lowest} to {highest:,}."
        )
    return value


def id_prefix(value: object) -> str | None:
    """Return an id or id prefix in lower case, or None if it is too short or not an id."""
    prefix = string(value, "id").strip().lower()
    return prefix if _ID.fullmatch(prefix) else None


def moment(value: object, field: str, *, time_of_day: time = time.min) -> datetime | None:
    """Return a datetime, date or ISO 8601 text as a time in UTC, or None if none is given.

    A bare date gets `time_of_day`, and a time without a zone is local.
    """
    if value is None or value == "":
        return None
    parsed = _parse_moment(value.strip()) if isinstance(value, str) else value
    if not isinstance(parsed, date) or parsed.year not in _YEARS:
        raise InputError(
            "invalid_time", f"Give {field} as a date or time like 2027-01-15 or 2027-01-15T09:30Z."
        )
    if not isinstance(parsed, datetime):
        parsed = datetime.combine(parsed, time_of_day)
    return parsed.astimezone(UTC)


def _parse_moment(written: str) -> date | None:
    for parse in (date.fromisoformat, datetime.fromisoformat):
        try:
            return parse(written)
        except ValueError:
            continue
    return None
