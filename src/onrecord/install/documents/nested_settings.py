"""Reads and changes nested settings by their keys, whatever the file's syntax."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from onrecord.install.documents.document import EditedDocument, SettingEdit
from onrecord.install.documents.encoded_file import File, read
from onrecord.model.errors import InputError

Keys = tuple[str | int, ...]


class NestedSettings(EditedDocument, ABC):
    """A settings file whose values are addressed by paths of keys and list indexes.

    Subclasses implement the parsing and the text edits for one syntax.
    """

    def __init__(self, file: File) -> None:
        super().__init__(file)
        self.data = self._parse()

    def get(self, keys: Keys) -> Any:
        """Return the value at `keys`, or None if there is none."""
        value = self.data
        for key in keys:
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list) and isinstance(key, int) and key < len(value):
                value = value[key]
            else:
                return None
        return value

    def items(self, keys: Keys) -> list[Any]:
        """Return the list at `keys`, or an empty list if there is no list there."""
        value = self.get(keys)
        return value if isinstance(value, list) else []

    def set(self, keys: Keys, value: Any) -> None:
        """Set the value at `keys`, creating missing parents, unless it is already equal."""
        old = self.get(keys)
        if old == value:
            return
        self._check_parents(keys)
        self.edits.append(
            SettingEdit(
                action="add" if old is None else "change", setting=dotted(keys), value=value
            )
        )
        while self.get(keys[:-1]) is None:
            keys, value = keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value}
        self._load(self._with(keys, value))

    def update(self, keys: Keys, values: dict[str, Any]) -> None:
        """Set each of `values` below `keys`, keeping any other keys that are there."""
        if self.get(keys) is None:
            self.set(keys, values)
        for key, value in values.items():
            self.set((*keys, key), value)

    def append(self, keys: Keys, value: Any) -> None:
        """Append `value` to the list at `keys`, creating the list if needed."""
        self.set((*keys, len(self.items(keys))), value)

    def include(self, keys: Keys, value: str) -> None:
        """Append `value` to the list at `keys`, unless it is already in it."""
        if value not in self.items(keys):
            self.append(keys, value)

    def exclude(self, keys: Keys, value: str) -> None:
        """Remove every occurrence of `value` from the list at `keys`."""
        while value in self.items(keys):
            self.remove((*keys, self.items(keys).index(value)), shown=value)

    def remove(self, keys: Keys, shown: str | None = None) -> None:
        """Remove the value at `keys`, and the parents that existed only to hold it.

        `shown` is the value that the user sees for this edit.
        """
        self.edits.append(SettingEdit(action="remove", setting=dotted(keys), value=shown))
        self._load(self._without(keys))
        while (keys := keys[:-1]) and self._is_leftover(keys):
            self._load(self._without(keys))

    def _is_leftover(self, keys: Keys) -> bool:
        """Return whether a container is empty, has no comment, and was not empty before setup."""
        was_empty = self._original is not None and self._original.get(keys) in ({}, [])
        return self.get(keys) in ({}, []) and not was_empty and not self._has_comment(keys)

    @cached_property
    def _original(self) -> "NestedSettings | None":
        """The settings in the backup made before the first setup, or None if unreadable."""
        try:
            return type(self)(read(self.file.backup))
        except InputError:
            return None

    def _check_parents(self, keys: Keys) -> None:
        """Raise `InputError` if an existing parent of `keys` has the wrong type."""
        for depth, key in enumerate(keys):
            parent = keys[:depth]
            kind, name = (list, "a list") if isinstance(key, int) else (dict, "a set of keys")
            if not isinstance(self.get(parent), kind | None):
                raise self.mistake(self._line_of(parent), f"{dotted(parent)} is not {name}")

    def _load(self, text: str) -> None:
        self.text = text
        self.data = self._parse()

    @abstractmethod
    def _parse(self) -> Any:
        """Parse `self.text`, and return its data."""

    @abstractmethod
    def _with(self, keys: Keys, value: Any) -> str:
        """Return the text with `value` at `keys`, whose parent exists."""

    @abstractmethod
    def _without(self, keys: Keys) -> str:
        """Return the text without the value at `keys`."""

    @abstractmethod
    def _line_of(self, keys: Keys) -> int | None:
        """Return the line number of the value at `keys`, or None if unknown."""

    def _has_comment(self, keys: Keys) -> bool:
        """Return whether removing this empty value would also remove a comment."""
        return False


def dotted(keys: Keys) -> str:
    """Return a key path as `a.b.c`, leaving out list indexes."""
    return ".".join(key for key in keys if isinstance(key, str))
