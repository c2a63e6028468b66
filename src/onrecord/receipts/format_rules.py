"""The rules of the Pluribus receipt format, in the order in which its own checker reports them.

That checker takes any value that JavaScript finds truthy and compares words by case, so it passes
some receipts that prove nothing. Each rule marked "Stricter" closes such a gap. None of them
reports a fault that an upstream rule has reported already.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, TypeGuard

from onrecord.model.receipts import SAFE, SCHEMA
from onrecord.model.value import Value

Json = Mapping[str, Any]

_HASH = re.compile(r"sha256:[0-9a-fA-F]{64}")
_OUTDATED = ("stale", "superseded")


class CheckReport(Value):
    """The result of checking a receipt, with the fields of the upstream checker's report."""

    ok: bool
    receipt_id: object
    task_id: object
    authority_home_count: int
    memory_event_count: int
    used_as_authority_count: int
    suppressed_count: int
    decision_status: object
    errors: tuple[str, ...]
    warnings: tuple[str, ...]


def check(document: object) -> CheckReport:
    """Check parsed JSON against the format's rules, and return all errors and warnings."""
    receipt = _object(document)
    homes, events = entries(receipt, "authority_homes"), entries(receipt, "memory_events")
    omissions = entries(receipt, "privacy_omissions")
    errors = list(_errors(receipt, homes, events, omissions))
    status = _object(receipt.get("decision")).get("status")
    if errors and status == SAFE:
        errors.append(f"decision.status is {SAFE}, although the receipt has errors.")
    return CheckReport(
        ok=not errors,
        receipt_id=receipt.get("receipt_id"),
        task_id=receipt.get("task_id"),
        authority_home_count=len(homes),
        memory_event_count=len(events),
        used_as_authority_count=sum(event.get("used_as_authority") is True for event in events),
        suppressed_count=sum(event.get("used_as_authority") is False for event in events),
        decision_status=status,
        errors=tuple(errors),
        warnings=tuple(_warnings(homes, events, omissions)),
    )


def entries(receipt: Json, field: str) -> list[Json]:
    """Return a receipt's list field as objects.

    A field that is not a list becomes [], and an entry that is not an object becomes {}.
    """
    value = receipt.get(field)
    return list(map(_object, value)) if isinstance(value, list) else []


def _errors(
    receipt: Json, homes: list[Json], events: list[Json], omissions: list[Json]
) -> Iterator[str]:
    if receipt.get("schema") != SCHEMA:
        yield f"schema is not {SCHEMA}."
    if not homes:
        yield "authority_homes lists no home."
    if not events:
        yield "memory_events lists no event."
    yield from _at("authority_homes", [_home_errors(home) for home in homes])
    home_ids, event_ids = _ids(homes), _ids(events)
    known = home_ids + event_ids
    yield from _at("memory_events", [_event_errors(event, home_ids, known) for event in events])
    if not omissions:
        yield "privacy_omissions lists nothing. Give one entry, if only with a count of 0."
    yield from _at("privacy_omissions", [_omission_errors(omission) for omission in omissions])
    # Stricter: a repeated id is ambiguous.
    for field, ids in (("authority_homes", home_ids), ("memory_events", event_ids)):
        if any(count > 1 for count in ids.values()):
            yield f"{field} has the same id more than once."


def _home_errors(home: Json) -> Iterator[str]:
    yield from _required(home, "id", "kind", "path_hash")


def _event_errors(event: Json, homes: Counter[str], known: Counter[str]) -> Iterator[str]:
    """Yield an event's errors. `homes` has the ids of homes, and `known` also those of events."""
    yield from _required(event, "operation", "source_hash", "claim")
    used, freshness = event.get("used_as_authority"), event.get("freshness")
    if used is True:
        yield from _authority_errors(event, homes)
    if freshness in _OUTDATED and used is not False:
        yield f"is {freshness}, so used_as_authority must be false."
    # Stricter, from here on.
    elif _text(freshness).strip().lower() in _OUTDATED and not isinstance(used, bool):
        yield "is out of date, so used_as_authority must be false."
    yield from _required(event, "id")
    if used is not None and not isinstance(used, bool):
        yield "has a used_as_authority that is neither true nor false."
    successor = event.get("superseded_by")
    if _is_js_truthy(successor) and (_text(successor) not in known or successor == event.get("id")):
        yield "has a superseded_by that names no home and no other event."


def _authority_errors(event: Json, homes: Counter[str]) -> Iterator[str]:
    """Yield the errors of an event that is used as authority."""
    home = event.get("authority_home")
    if not _is_js_truthy(home):
        yield "is used as authority, but has no authority_home."
    elif _text(home) not in homes:
        yield "has an authority_home that authority_homes does not list."
    yield from _required(event, "verification_path")
    # Stricter: upstream refuses only stale, superseded and unknown.
    if event.get("freshness") != "current":
        yield "is used as authority, but its freshness is not current."
    elif _is_js_truthy(event.get("superseded_by")):
        yield "is used as authority, but has a superseded_by."


def _omission_errors(omission: Json) -> Iterator[str]:
    yield from _required(omission, "category")
    # Stricter.
    if _is_number(count := omission.get("count")) and (count < 0 or count % 1):
        yield "has a count that is negative or not whole."


def _required(entry: Json, *fields: str) -> Iterator[str]:
    """Yield an error for each of these fields that is missing or malformed."""
    for field in fields:
        value = entry.get(field)
        if not _is_js_truthy(value):
            yield f"has no {field}."
        # Stricter: both checks below.
        elif not _text(value).strip():
            yield f"must give its {field} as text."
        elif field.endswith("_hash") and not _HASH.fullmatch(_text(value)):
            yield f"must give its {field} as sha256: and 64 hex digits."


def _warnings(homes: list[Json], events: list[Json], omissions: list[Json]) -> Iterator[str]:
    for place, home in enumerate(homes):
        if not _is_js_truthy(home.get("git_ref")):
            yield f"authority_homes[{place}] has no git_ref."
    for place, event in enumerate(events):
        if event.get("used_as_authority") is False and not _is_js_truthy(
            event.get("suppressed_reason")
        ):
            yield f"memory_events[{place}] is set aside, but has no suppressed_reason."
    for place, omission in enumerate(omissions):
        if not _is_number(omission.get("count")):
            yield f"privacy_omissions[{place}] has no number as its count."


def _at(field: str, faults: list[Iterator[str]]) -> Iterator[str]:
    """Yield each entry's errors, prefixed with `field[index]`."""
    for place, own in enumerate(faults):
        yield from (f"{field}[{place}] {fault}" for fault in own)


def _ids(entries: list[Json]) -> Counter[str]:
    return Counter(filter(None, (_text(entry.get("id")) for entry in entries)))


def _is_js_truthy(value: object) -> bool:
    """Return whether JavaScript finds a value truthy, as it does an empty list or object."""
    return isinstance(value, list | dict) or bool(value)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
