"""Checks that parsed JSON has the shape that its reader goes on to assume."""

from collections.abc import Callable
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, is_typeddict

Typed = TypeVar("Typed")
_Test = Callable[[Any], bool]


def fits(value: Any, shape: Any) -> bool:
    """Return whether a parsed JSON value has the given shape.

    A shape is a type hint, a dict of the required fields and their shapes, or a tuple of
    alternatives. An `Annotated` hint carries a test of the value, which may raise `ValueError`.
    """
    return _test_for(shape)(value)


def typed(value: object, kind: type[Typed]) -> Typed:
    """Return the value if its type is exactly `kind`.

    Raises:
        TypeError: It has another type.
        UnicodeEncodeError: It is a string with a lone surrogate.
    """
    if type(value) is not kind:
        raise TypeError(f"not {kind.__name__}")
    if isinstance(value, str):
        value.encode()  # JSON can spell a lone surrogate, which no store takes
    return value


def optional(value: object, kind: type[Typed]) -> Typed | None:
    """Return None for None, and otherwise check the value as `typed` does."""
    return None if value is None else typed(value, kind)


def strings_by_name(value: object) -> dict[str, str]:
    """Return the value as a dict from strings to strings, checked as `typed` does."""
    return {typed(name, str): typed(each, str) for name, each in typed(value, dict).items()}


def _test_for(shape: Any) -> _Test:
    """Compile a shape into a function that tests a value."""
    # Reading a hint is slow, so it is done once and not for each of a journal's entries.
    if is_typeddict(shape):
        shape = shape.__annotations__
    if isinstance(shape, dict):
        return _test_for_fields({name: _test_for(field) for name, field in shape.items()})
    origin, parts = (
        (Union, shape) if isinstance(shape, tuple) else (get_origin(shape), get_args(shape))
    )
    if origin in (Union, UnionType):
        alternatives = [_test_for(part) for part in parts]
        return lambda value: any(test(value) for test in alternatives)
    if origin is Annotated:
        base = _test_for(parts[0])
        return lambda value: base(value) and bool(parts[1](value))
    if origin is list:
        item = _test_for(parts[0])
        return lambda value: isinstance(value, list) and all(map(item, value))
    if origin is dict:
        entry = _test_for(parts[1])
        return lambda value: isinstance(value, dict) and all(map(entry, value.values()))
    return lambda value: type(value) is shape or shape is Any


def _test_for_fields(tests: dict[str, _Test]) -> _Test:
    return lambda value: (
        isinstance(value, dict)
        and all(name in value and test(value[name]) for name, test in tests.items())
    )
