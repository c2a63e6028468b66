"""Validates protocol requests, and fills in their defaults."""

import re
from collections.abc import Callable
from typing import Any

from onrecord.model.errors import InputError
from onrecord.uamp import record_format, trust_metadata
from onrecord.uamp.record_format import Json
from onrecord.uamp.strict_json import fields

SCHEMA = "universal-agent-memory-request/v1"
REQUEST_BYTES = 2 << 20

_QUERY_BYTES = 64 << 10
_REQUEST_ID = re.compile(r"req_[A-Za-z0-9_-]{8,96}")
_SEARCH: Json = {
    "maximum_context_bytes": 8_192,
    "semantic": True,
    "ranking_profile": "default",
    "include_experience": False,
}
# For each operation, the fields that it needs, and the others with their defaults.
OPERATIONS: dict[str, tuple[tuple[str, ...], Json]] = {
    "capabilities": ((), {}),
    "remember": (
        ("kind", "text"),
        {"entities": [], "relations": [], "provenance": {}, "experience": None},
    ),
    "observe": (("user", "assistant"), {"provenance": {}}),
    "recall": (("query",), {"limit": 8, **_SEARCH}),
    "handoff": (("query",), {"limit": 12, **_SEARCH}),
    "get": (("memory_id",), {"include_experience": False}),
    "status": ((), {}),
    "changes": (
        (),
        {
            "after": 0,
            "limit": 100,
            "maximum_bytes": 256 << 10,
            "store_id": None,
            "require_verified": False,
        },
    ),
}


def id_of(request: Any) -> str | None:
    """Return the request's id, or None if it has no valid one."""
    given = request.get("request_id") if isinstance(request, dict) else None
    return given if isinstance(given, str) and _REQUEST_ID.fullmatch(given) else None


def check(request: Any) -> Json:
    """Validate a request's fields and ranges, and return it with its defaults filled in."""
    if not isinstance(request, dict):
        raise InputError("invalid_object", "Send each request as one JSON object.")
    if "request_id" in request and not id_of(request):
        raise InputError("invalid_request_id", f"A request id matches {_REQUEST_ID.pattern}.")
    if request.get("schema_version", SCHEMA) != SCHEMA:
        raise InputError("unsupported_request_schema", f"Only {SCHEMA} is spoken here.")
    operation = request.get("op")
    if not isinstance(operation, str):
        raise InputError("invalid_operation", "Name the operation in `op`.")
    if operation not in OPERATIONS:
        raise InputError("unsupported_operation", f"Use one of: {', '.join(OPERATIONS)}.")
    required, defaults = OPERATIONS[operation]
    fields(request, ("op", *required), ("request_id", "schema_version", *defaults))
    for name, value in request.items():
        _check_field(operation, name, value)
    return defaults | request


def _check_field(operation: str, name: str, value: Any) -> None:
    match name:
        case "kind" if value == "episode":
            raise InputError("invalid_kind", "Store an episode with `observe`.")
        case "limit":
            _number(name, value, 1, 256 if operation == "changes" else 32, "invalid_limit")
        case "experience" if value is not None:
            raise InputError("invalid_option", "The experience extension is not implemented.")
        case _ if name in _CHECKS:
            _CHECKS[name](value)


def _provenance(value: Any) -> None:
    record_format.check_provenance(value, stamped=False)
    if value.get("source_ref", "").startswith(trust_metadata.PREFIX):
        raise InputError(
            "forbidden_provenance_field", f"{trust_metadata.PREFIX} is the vault's own prefix."
        )


def _query(value: Any) -> None:
    if not isinstance(value, str) or not value.strip():
        raise InputError("invalid_text", "The query is blank or not a string.")
    if len(value.encode()) > _QUERY_BYTES:
        raise InputError("query_too_large", f"The query is over {_QUERY_BYTES:,} bytes.")


def _number(name: str, value: Any, lowest: int, highest: int, code: str) -> None:
    if type(value) is not int or not lowest <= value <= highest:
        raise InputError(code, f"Give {name} as a whole number from {lowest:,} to {highest:,}.")


def _option(value: Any, *kinds: type) -> None:
    if not isinstance(value, kinds):
        raise InputError("invalid_option", "An option has a value of the wrong type.")


_CHECKS: dict[str, Callable[[Any], None]] = {
    "kind": record_format.check_kind,
    "text": record_format.check_text,
    "user": record_format.check_text,
    "assistant": record_format.check_text,
    "entities": record_format.check_entities,
    "relations": record_format.check_relations,
    "provenance": _provenance,
    "memory_id": record_format.check_memory_id,
    "query": _query,
    "maximum_context_bytes": lambda v: _number("the size", v, 512, 65_536, "invalid_context_limit"),
    "maximum_bytes": lambda v: _number("maximum_bytes", v, 4 << 10, 3 << 20, "invalid_limit"),
    "after": lambda v: _number("after", v, 0, (1 << 63) - 1, "invalid_option"),
    "semantic": lambda v: _option(v, bool),
    "include_experience": lambda v: _option(v, bool),
    "require_verified": lambda v: _option(v, bool),
    "ranking_profile": lambda v: _option(v, str),
    "store_id": lambda v: _option(v, str, type(None)),
}
