"""The base of every immutable value.

It stands in for a frozen dataclass, which generates code for each class at import: about a
millisecond apiece, paid by every short-lived process that opens the vault.
"""

from typing import Any, ClassVar, Self, dataclass_transform

_set = object.__setattr__


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Value:
    """An immutable value. Subclasses declare fields as annotations and are built by keyword.

    A field whose name starts with an underscore is private: `as_dict`, equality, hashing and `repr`
    ignore it.
    """

    _fields: ClassVar[tuple[str, ...]] = ()
    _defaults: ClassVar[dict[str, Any]] = {}  # of every public field, in order
    _names: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *cls.__annotations__)
        cls._defaults = {n: getattr(cls, n, None) for n in cls._fields if n[0] != "_"}
        cls._names = frozenset(cls._fields)

    def __init__(self, **fields: Any) -> None:
        if not self._names.issuperset(fields):
            raise self._unknown_field(fields)
        _set(self, "__dict__", fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        return hash(tuple(self.as_dict().values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.as_dict().items())
        return f"{type(self).__name__}({fields})"

    def as_dict(self) -> dict[str, Any]:
        """Return the public fields by name. Nested values are not converted."""
        fields = self._defaults | self.__dict__
        if len(fields) > len(self._defaults):
            return {name: fields[name] for name in self._defaults}
        return fields

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        Args:
            **changes: The new values, by field name.

        Raises:
            TypeError: A name is not that of a field.
        """
        if not self._names.issuperset(changes):
            raise self._unknown_field(changes)
        copy = object.__new__(type(self))
        _set(copy, "__dict__", self.__dict__ | changes)
        return copy

    def _unknown_field(self, given: dict[str, Any]) -> TypeError:
        return TypeError(f"{type(self).__name__} has no field {min(given.keys() - self._names)!r}")
