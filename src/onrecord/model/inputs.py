"""Checks on what callers pass in. Each gives back a clean value or raises `InputError`.

No message repeats a value, which may be a credential.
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
    if not isinstance(value, str):
        raise InputError("invalid_type", f"Give the {field} as text, not {type(value).__name__}.")
    return value


def strings(value: object, field: str) -> tuple[str, ...]:
    """One string or several, each once."""
    if not isinstance(value, Iterable) or isinstance(value, Mapping):
        raise InputError("invalid_type", f"Give {field} as a list of record ids.")
    several = [value] if isinstance(value, str) else value
    return tuple(dict.fromkeys(string(item, "id") for item in several))


def text(value: object, field: str = "text", limit: int = limits.TEXT_BYTES) -> str:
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
    """An optional short text. Agents often send an empty string for "none"."""
    if value is None or not string(value, field).strip():
        return None
    return text(value, field, limits.LABEL_BYTES).strip()


def name(value: object, field: str) -> str:
    checked = string(value, field)
    if len(checked) > limits.NAME_CHARACTERS or not _NAME.fullmatch(checked):
        raise InputError(
            "invalid_name",
            f"Give the {field} as 1 to {limits.NAME_CHARACTERS} letters, digits, spaces or "
            "any of _.@:+/- and start it with a letter or digit.",
        )
    return checked


def pack(value: object) -> str | None:
    """Narrower than other names, because an agent chooses it and it can never be erased."""
    if value is None or value == "":
        return None
    if not _PACK.fullmatch(string(value, "pack")):
        raise InputError(
            "invalid_name",
            f"Give the pack as 1 to {limits.PACK_CHARACTERS} letters, digits, _, : or -.",
        )
    return str(value).lower()


def choice(value: object, options: type[Choice], field: str) -> Choice:
    try:
        return options(string(value, field))
    except ValueError:
        raise InputError(
            f"invalid_{field}", f"Give the {field} as one of: {', '.join(options)}."
        ) from None


def choices(value: object, options: type[Choice], field: str) -> tuple[Choice, ...]:
    """One choice, or several."""
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(choice(item, options, field) for item in several)


def storable(text: str) -> str:
    """For text that the caller only passes on, and so cannot be asked to correct."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def flag(value: object, field: str) -> bool:
    if not isinstance(value, bool):
        raise InputError("invalid_type", f"Give {field} as true or false.")
    return value


def number(value: object, field: str, lowest: int, highest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not lowest <= value <= highest:
        raise InputError(
            "invalid_number", f"Give {field} as a whole number from {lowest} to {highest:,}."
        )
    return value


def id_prefix(value: object) -> str | None:
    """A record's id, or the start of one. None if no id could start that way."""
    prefix = string(value, "id").strip().lower()
    return prefix if _ID.fullmatch(prefix) else None


def moment(value: object, field: str, *, time_of_day: time = time.min) -> datetime | None:
    """A time in UTC. A bare date gets `time_of_day`, and a time without a zone is local."""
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
