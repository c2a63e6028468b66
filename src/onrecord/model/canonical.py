"""The canonical encoding of everything that is hashed or signed.

JSON with sorted keys, no spaces and no escapes beyond the required ones, in UTF-8. Values are
strings, integers, booleans, null, lists and objects; times are strings.
"""

import hashlib
import json
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

# What reading hashed JSON can raise once someone has edited it.
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)

_ENCODER = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False
)


def canonical(value: Any) -> str:
    """Return a value as canonical JSON."""
    return _ENCODER.encode(value)


def sha256(text: str) -> str:
    """Return the SHA-256 of a text's UTF-8 bytes, in hex."""
    return hashlib.sha256(text.encode()).hexdigest()


@lru_cache(maxsize=256)
def timestamp(moment: datetime) -> str:
    """Return a time as fixed-width ISO 8601 in UTC, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")
