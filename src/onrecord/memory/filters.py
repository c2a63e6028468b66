"""Mem0's filter language: which memories a filter matches, and whose they can be."""

import operator
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from onrecord.memory.arguments import ID_FIELDS, plain, read_id
from onrecord.model.errors import InputError
from onrecord.model.value import Value

Fields = Mapping[str, Any]
Test = Callable[[Fields], bool]
Ids = frozenset[tuple[str, str]]  # each a field of `ID_FIELDS` with its value

_ANY = "*"
_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_OPERATORS = ("eq", "ne", "in", "nin", *_ORDERS, "contains", "icontains")


class Filter(Value):
    """A validated filter."""

    matches: Test
    ids: Ids | None = None  # every match has one of these; None if the filter does not say
    fields: frozenset[str] = frozenset()  # all that it looks at


def read_filter(given: object) -> Filter:
    """Return a caller's filter, which must confine itself to some users, agents or runs."""
    found = _read(plain({} if given is None else given, "filters"))
    if found.ids is None:
        raise _invalid("Name a user_id, agent_id or run_id, as in filters={'user_id': 'ana'}.")
    return found


def _read(given: object) -> Filter:
    if not isinstance(given, dict):
        raise _invalid("Give each filter as a mapping, such as {'user_id': 'ana'}.")
    return _all_of([_entry(key, value) for key, value in given.items()])


def _entry(key: str, value: Any) -> Filter:
    if key not in ("AND", "OR", "NOT"):
        return _condition(key, value)
    if not isinstance(value, list) or not (value or key == "AND"):
        raise _invalid(f"Give {key} a list of filters.")
    parts = [_read(part) for part in value]
    if key == "AND":
        return _all_of(parts)
    either = Filter(matches=lambda f: any(p.matches(f) for p in parts), fields=_fields_of(parts))
    if key == "NOT":
        return either.replace(matches=lambda fields: not either.matches(fields))
    ids = [part.ids for part in parts if part.ids is not None]
    return either.replace(ids=frozenset().union(*ids) if len(ids) == len(parts) else None)


def _all_of(parts: list[Filter]) -> Filter:
    """Return the conjunction. It takes the ids of the part that leaves the fewest to look at."""
    ids = min(
        (part.ids for part in parts if part.ids is not None),
        key=lambda ids: [sum(field == name for field, _ in ids) for name in ("agent_id", "run_id")],
        default=None,
    )
    return Filter(
        matches=lambda fields: all(part.matches(fields) for part in parts),
        ids=ids,
        fields=_fields_of(parts),
    )


def _fields_of(parts: Iterable[Filter]) -> frozenset[str]:
    return frozenset().union(*(part.fields for part in parts))


def _condition(key: str, value: Any) -> Filter:
    # An end user may choose any id, so none stands for every user.
    if value == _ANY and key != "user_id":
        return Filter(matches=lambda _: True)
    if not isinstance(value, dict):
        value = {"in" if isinstance(value, list) else "eq": value}
    if not value or not value.keys() <= set(_OPERATORS):
        raise _invalid(f"Use only these operators: {', '.join(_OPERATORS)}.")
    return _all_of([_comparison(key, name, operand) for name, operand in value.items()])


def _comparison(key: str, name: str, operand: Any) -> Filter:
    ids = None
    if name in ("in", "nin") and not isinstance(operand, list):
        raise _invalid(f"Give {name} a list.")
    if name in ("eq", "ne", "in", "nin"):
        operand = operand if name in ("in", "nin") else [operand]
        if key in ID_FIELDS:
            operand = [read_id(each, key) for each in operand]
            ids = frozenset((key, each) for each in operand) if name in ("eq", "in") else None
    elif not isinstance(operand, str | int | float if name in _ORDERS else str):
        raise _invalid(f"Give {name} {'a number or a date' if name in _ORDERS else 'text'}.")
    return Filter(
        matches=lambda fields: any(_holds(name, each, operand) for each in _values(fields, key)),
        ids=ids,
        fields=frozenset([key]),
    )


def _values(fields: Fields, key: str) -> list[Any]:
    """Return a field's value, or its items if it is a list. A dot in the key leads inwards."""
    found: Any = fields
    for step in [key] if key in fields else key.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    return found if isinstance(found, list) else [] if found is None else [found]


def _holds(name: str, value: Any, operand: Any) -> bool:
    if name in _ORDERS:
        one, other = _ordered(value), _ordered(operand)
        return one is not None and type(one) is type(other) and _ORDERS[name](one, other)
    if name == "contains":
        return isinstance(value, str) and operand in value
    if name == "icontains":
        return isinstance(value, str) and operand.casefold() in value.casefold()
    is_among = any(value == o and isinstance(value, bool) == isinstance(o, bool) for o in operand)
    return is_among == (name in ("eq", "in"))


def _ordered(value: Any) -> Any:
    """Return a value in a form that can be ordered, or None. A time without a zone is in UTC."""
    if not isinstance(value, str):
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return (value,) if is_number else None  # so that whole and other numbers are one type
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return value
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _invalid(advice: str) -> InputError:
    return InputError("invalid_filter", advice)
