"""Reads and changes nested settings by their keys, whatever the file's syntax."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from onrecord.install.documents.document import EditedDocument, SettingEdit
from onrecord.install.documents.encoded_file import File, read
from onrecord.model.errors import InputError

Keys = tuple[str | int, ...]


class NestedSettings(EditedDocument, ABC):
    def __init__(self, file: File) -> None:
        super().__init__(file)
        self.data = self._parse()

    def get(self, keys: Keys) -> Any:
        """None for whatever is not there."""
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
        value = self.get(keys)
        return value if isinstance(value, list) else []

    def set(self, keys: Keys, value: Any) -> None:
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
        """Keys that the user has added beside ours stay."""
        if self.get(keys) is None:
            self.set(keys, values)
        for key, value in values.items():
            self.set((*keys, key), value)

    def append(self, keys: Keys, value: Any) -> None:
        self.set((*keys, len(self.items(keys))), value)

    def include(self, keys: Keys, value: str) -> None:
        if value not in self.items(keys):
            self.append(keys, value)

    def exclude(self, keys: Keys, value: str) -> None:
        while value in self.items(keys):
            self.remove((*keys, self.items(keys).index(value)), shown=value)

    def remove(self, keys: Keys, shown: str | None = None) -> None:
        """The parents that were there only to hold it go too."""
        self.edits.append(SettingEdit(action="remove", setting=dotted(keys), value=shown))
        self._load(self._without(keys))
        while (keys := keys[:-1]) and self._is_spent(keys):
            self._load(self._without(keys))

    def _is_spent(self, keys: Keys) -> bool:
        was_empty = self._original is not None and self._original.get(keys) in ({}, [])
        return self.get(keys) in ({}, []) and not was_empty and not self._has_comment(keys)

    @cached_property
    def _original(self) -> "NestedSettings | None":
        try:
            return type(self)(read(self.file.backup))
        except InputError:
            return None

    def _check_parents(self, keys: Keys) -> None:
        for depth, key in enumerate(keys):
            parent = keys[:depth]
            kind, name = (list, "a list") if isinstance(key, int) else (dict, "a set of keys")
            if not isinstance(self.get(parent), kind | None):
                raise self.mistake(self._line_of(parent), f"{dotted(parent)} is not {name}")

    def _load(self, text: str) -> None:
        self.text = text
        self.data = self._parse()

    @abstractmethod
    def _parse(self) -> Any: ...

    @abstractmethod
    def _with(self, keys: Keys, value: Any) -> str:
        """The text with `value` at `keys`, whose parent exists."""

    @abstractmethod
    def _without(self, keys: Keys) -> str: ...

    @abstractmethod
    def _line_of(self, keys: Keys) -> int | None: ...

    def _has_comment(self, keys: Keys) -> bool:
        """Whether removing this empty value would take a comment along."""
        return False


def dotted(keys: Keys) -> str:
    return ".".join(key for key in keys if isinstance(key, str))
