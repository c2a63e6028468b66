"""Checks that parsed JSON has the shape that its reader goes on to assume."""

from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, is_typeddict


def fits(value: Any, shape: Any) -> bool:
    """A shape is a type hint, a dict of the fields that must be there, or a tuple of alternatives.

    An `Annotated` hint carries a test of the value, which may raise `ValueError`.
    """
    if is_typeddict(shape):
        shape = shape.__annotations__
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(
            name in value and fits(value[name], field) for name, field in shape.items()
        )
    origin, parts = (
        (Union, shape) if isinstance(shape, tuple) else (get_origin(shape), get_args(shape))
    )
    if origin in (Union, UnionType):
        return any(fits(value, part) for part in parts)
    if origin is Annotated:
        return fits(value, parts[0]) and bool(parts[1](value))
    if origin in (list, dict) and isinstance(value, origin):
        return all(fits(item, parts[-1]) for item in (value.values() if origin is dict else value))
    return shape is Any or type(value) is shape
