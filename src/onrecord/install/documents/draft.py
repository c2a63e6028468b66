"""All the files of one run, edited in memory until everything is known to fit."""

import os
from pathlib import Path
from typing import TypeVar

from onrecord.install.documents import encoded_file
from onrecord.install.documents.document import EditedDocument
from onrecord.install.documents.instructions import Instructions
from onrecord.install.documents.json_settings import JsonSettings
from onrecord.install.documents.nested_settings import NestedSettings
from onrecord.install.documents.toml_settings import TomlSettings
from onrecord.model.errors import InputError

Kind = TypeVar("Kind", bound=EditedDocument)


class PendingFiles:
    def __init__(self) -> None:
        self._documents: dict[str, EditedDocument] = {}

    def settings(self, path: Path) -> NestedSettings:
        if path.suffix == ".toml":
            return self._open(path, TomlSettings)
        return self._open(path, JsonSettings)

    def instructions(self, path: Path) -> Instructions:
        return self._open(path, Instructions)

    def changed(self) -> list[EditedDocument]:
        return [document for document in self._documents.values() if document.edits]

    def _open(self, path: Path, kind: type[Kind]) -> Kind:
        """By real path: people link one instructions file into several hosts."""
        real = os.path.realpath(path)
        if real not in self._documents:
            self._documents[real] = kind(encoded_file.read(path))
        document = self._documents[real]
        if not isinstance(document, kind):
            raise InputError(
                "invalid_settings", f"{path} is a link to {real}, of another format. Unlink it."
            )
        return document
