"""Implements `canonical-json+sha256/v1`: JSON limited to values with one byte encoding."""

import json
import re
from collections.abc import Collection
from typing import Any, NoReturn

from onrecord.files import text_files
from onrecord.model.canonical import canonical, sha256
from onrecord.model.errors import InputError

HASH_PROFILE = "canonical-json+sha256/v1"
DEEPEST = 12
MOST_VALUES = 16_384

_KEY = re.compile(r"[A-Za-z][A-Za-z0-9_.:-]{0,127}")
_NO_BYTE_FORM = re.compile("[\0\ud800-\udfff]")
_INTEGERS = range(-(1 << 63), 1 << 63)
_LONGEST_INTEGER = 20


def parse(data: bytes) -> Any:
    """Parse UTF-8 JSON, raising `InputError` for anything that the profile forbids."""
    if text_files.byte_order_mark(data):
        raise InputError(
            "json_bom_forbidden", "It has a byte order mark. Save it as UTF-8 without one."
        )
    if not data.strip():
        raise InputError("empty_input", "It is blank, where JSON has to be.")
    try:
        value = _DECODER.decode(data.decode())
    except RecursionError:
        raise _too_large() from None
    except ValueError:
        raise InputError("invalid_json", "It is not JSON in UTF-8. Get a fresh copy.") from None
    _check(value)
    return value


def encode(value: Any) -> bytes:
    """Return the value's canonical JSON as bytes."""
    return canonical(value).encode()


def digest(value: Any) -> str:
    """Return the SHA-256 of the value's canonical JSON, in hex."""
    return sha256(canonical(value))


def fields(
    value: Any,
    required: Collection[str],
    optional: Collection[str] = (),
    code: str = "invalid_shape",
) -> dict[str, Any]:
    """Return `value` if it is an object with all required fields and no unknown ones.

    Raises:
        InputError: With `code`, if it is not.
    """
    if not isinstance(value, dict) or value.keys() - optional != set(required):
        raise InputError(code, f"It needs exactly the fields {', '.join(sorted(required))}.")
    return value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise InputError("duplicate_json_key", "An object has the same key twice.")
    if not all(map(_KEY.fullmatch, found)):
        raise InputError("invalid_key", "A key is not 1 to 128 ASCII letters, digits or _.:-")
    return found


def _integer(written: str) -> int:
    if len(written) > _LONGEST_INTEGER or int(written) not in _INTEGERS:
        raise InputError("integer_out_of_range", "A number does not fit in 64 bits.")
    return int(written)


def _fraction(_: str) -> NoReturn:
    raise InputError("floating_point_forbidden", "A number has a point or an exponent.")


def _constant(_: str) -> NoReturn:
    raise InputError("non_finite_json_number", "NaN and Infinity are not JSON.")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_integer, parse_float=_fraction, parse_constant=_constant
)


def _check(value: Any) -> None:
    """Enforce the limits on depth and size, and refuse NULs and lone surrogates."""
    level, count = [value], 0
    for _ in range(DEEPEST + 1):
        count += len(level)
        if count > MOST_VALUES:
            break
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                if _NO_BYTE_FORM.search(item):
                    raise InputError("invalid_text", "A string has a NUL or a lone surrogate.")
            elif isinstance(item, dict | list):
                below += item.values() if isinstance(item, dict) else item
        if not (level := below):
            return
    raise _too_large()


def _too_large() -> InputError:
    return InputError(
        "structure_too_large", f"It has over {MOST_VALUES:,} values or {DEEPEST} levels."
    )
