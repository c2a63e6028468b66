"""Holds the files of one run in memory until every edit is known to succeed."""

import os
from pathlib import Path
from typing import TypeVar

from onrecord.install.documents import encoded_file
from onrecord.install.documents.document import EditedDocument
from onrecord.install.documents.instructions import Instructions
from onrecord.install.documents.json_settings import JsonSettings
from onrecord.install.documents.nested_settings import NestedSettings
from onrecord.install.documents.plugin_file import PluginFile
from onrecord.install.documents.toml_settings import TomlSettings
from onrecord.model.errors import InputError

Kind = TypeVar("Kind", bound=EditedDocument)


class PendingFiles:
    """The documents opened in one run, each read once and edited only in memory."""

    def __init__(self) -> None:
        self._documents: dict[str, EditedDocument] = {}

    def settings(self, path: Path) -> NestedSettings:
        """Return the settings at `path`, as TOML for a `.toml` file and else as JSON."""
        if path.suffix == ".toml":
            return self._open(path, TomlSettings)
        return self._open(path, JsonSettings)

    def instructions(self, path: Path) -> Instructions:
        """Return the Markdown instructions at `path`."""
        return self._open(path, Instructions)

    def plugin(self, path: Path) -> PluginFile:
        """Return the plugin at `path`."""
        return self._open(path, PluginFile)

    def changed(self) -> list[EditedDocument]:
        """Return the documents that have edits."""
        return [document for document in self._documents.values() if document.edits]

    def _open(self, path: Path, kind: type[Kind]) -> Kind:
        """Return the document at `path`, reading it on first use.

        Documents are keyed by real path, since people link one instructions file into several
        hosts.
        """
        real = os.path.realpath(path)
        if real not in self._documents:
            self._documents[real] = kind(encoded_file.read(path))
        document = self._documents[real]
        if not isinstance(document, kind):
            raise InputError(
                "invalid_settings", f"{path} is a link to {real}, of another format. Unlink it."
            )
        return document
