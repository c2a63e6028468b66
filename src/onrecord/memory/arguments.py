"""Validates the arguments of `Memory`'s calls. No message repeats a value."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from onrecord.model import inputs, limits
from onrecord.model.errors import InputError
from onrecord.vault.adapter_api import without_secrets
from onrecord.vault.writes.names import refuse_credential

ID_FIELDS = ("user_id", "agent_id", "run_id")
METADATA_BYTES = 16_384
DEEPEST = 16
_LONGEST_NAMESPACE = limits.NAME_CHARACTERS - len("app:")


class RequestError(InputError, ValueError):
    """The `InputError` that `Memory` raises. It is a `ValueError` too, as Mem0's errors are."""


@contextmanager
def request_errors() -> Iterator[None]:
    """Raise any `InputError` of the block, or of the decorated function, as a `RequestError`."""
    try:
        yield
    except InputError as error:
        raise RequestError(error.code, error.message) from None


def read_namespace(value: object) -> str:
    """Return an application's name, which becomes part of a principal's."""
    name = refuse_credential(inputs.name(value, "namespace"), "namespace")
    if len(name) > _LONGEST_NAMESPACE:
        raise InputError("invalid_name", f"Keep the namespace to {_LONGEST_NAMESPACE} characters.")
    return name


def read_id(value: object, field: str) -> str:
    """Return a user's, agent's or run's id as stripped text. A number or a UUID will do."""
    is_key = isinstance(value, int | UUID) and not isinstance(value, bool)
    return inputs.text(str(value) if is_key else value, field, limits.LABEL_BYTES).strip()


def read_ids(*values: object) -> dict[str, str]:
    """Return, by field, those of a user's, agent's and run's id that are given. One must be."""
    given = zip(ID_FIELDS, values, strict=True)
    if ids := {field: read_id(value, field) for field, value in given if value is not None}:
        return ids
    raise InputError("invalid_name", "Give at least one of user_id, agent_id and run_id.")


def read_metadata(value: object) -> dict[str, Any]:
    """Return metadata as JSON data without credentials, and without keys that would pose as ids."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError("invalid_type", "Give metadata as a mapping.")
    data = {k: v for k, v in plain(value, "metadata").items() if k not in (*ID_FIELDS, "actor_id")}
    inputs.text(json.dumps(data, ensure_ascii=False), "metadata", METADATA_BYTES)
    clean: dict[str, Any] = without_secrets(data)
    return clean


def plain(value: object, field: str, depth: int = 0) -> Any:
    """Return a copy of a value as JSON data. Dates and UUIDs become text."""
    if depth > DEEPEST:
        raise InputError("too_large", f"Nest the {field} at most {DEEPEST} levels deep.")
    if isinstance(value, Mapping):
        keys = (inputs.string(key, f"keys of the {field}") for key in value)
        return {key: plain(value[key], field, depth + 1) for key in keys}
    if isinstance(value, list | tuple):
        return [plain(item, field, depth + 1) for item in value]
    if isinstance(value, date | UUID):
        return value.isoformat() if isinstance(value, date) else str(value)
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError("invalid_type", f"Give the {field} as JSON data.") from None


def read_time(value: object) -> datetime | None:
    """Return a time that is given as `inputs.moment` takes it, or in seconds since 1970."""
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e11:
        return datetime.fromtimestamp(value, UTC)
    return inputs.moment(value, "timestamp")


def read_day(value: object) -> str | None:
    """Return an expiration date as YYYY-MM-DD, or None if none is given."""
    if inputs.moment(value, "expiration_date") is None:
        return None
    try:
        given = value if isinstance(value, date) else date.fromisoformat(str(value).strip())
    except ValueError:
        raise InputError("invalid_time", "Give expiration_date as a day like 2027-01-15.") from None
    return given.isoformat()[:10]


def read_threshold(value: object) -> float:
    """Return the lowest score to show."""
    if value is None:
        return 0
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError("invalid_number", "Give threshold as a number from 0 to 1.")
    return value
