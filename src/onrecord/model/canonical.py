"""The one byte form of everything that is hashed or signed.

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
    return _ENCODER.encode(value)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@lru_cache(maxsize=256)
def timestamp(moment: datetime) -> str:
    """A fixed-width UTC time, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")
