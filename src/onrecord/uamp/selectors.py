"""`universal-memory-selection/v1`: a share's own account of which records it was made for."""

from typing import Any

from onrecord.model.errors import InputError
from onrecord.uamp import record_format
from onrecord.uamp.record_format import Json
from onrecord.uamp.strict_json import fields

_LISTS = ("memory_ids", "claim_keys", "concepts", "entities", "kinds")
_TIMES = ("captured_after", "captured_before")
_MOST_LISTED = 64

EVERYTHING: Json = {
    "schema_version": "universal-memory-selection/v1",
    **{name: [] for name in _LISTS},
    **dict.fromkeys(_TIMES),
    "all_records": True,
}


def check(value: Any) -> Json:
    selector = fields(value, EVERYTHING, code="invalid_share")
    for name in _TIMES:
        if selector[name] is not None:
            record_format.check_time(selector[name])
    if (
        selector["schema_version"] != EVERYTHING["schema_version"]
        or not all(_is_sorted_list(selector[name]) for name in _LISTS)
        or not all(map(record_format.is_memory_id, selector["memory_ids"]))
        or not isinstance(selector["all_records"], bool)
        or (selector["all_records"] and selector != EVERYTHING)
    ):
        raise InputError("invalid_share", "The selector is malformed. Get a fresh copy.")
    return selector


def _is_sorted_list(value: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) <= _MOST_LISTED
        and all(record_format.is_label(item, record_format.REFERENCE_BYTES) for item in value)
        and value == sorted(set(value))
    )
