"""Recognises the templates in a folder of notes."""

import os
import re
from pathlib import Path

from onrecord.importers import file_loader
from onrecord.importers.documents import SourceDocument
from onrecord.importers.note_markup import has_placeholder

_SETTINGS = {
    "templates.json": "folder",
    "daily-notes.json": "template",
    "plugins/templater-obsidian/data.json": "templates_folder",
}
_WORD = r"(?:templates?|templater|vorlagen?|plantillas?|modèles|模板|テンプレート)"
_ONLY_THE_WORD = re.compile(rf"[\W\d_]*(?:[xz]+[\W_]+)?{_WORD}[\W_]*", re.IGNORECASE)
_HAS_THE_WORD = re.compile(_WORD, re.IGNORECASE)


class Templates:
    """Tells templates from notes below one folder, by Obsidian's settings and by their names."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._configured: dict[Path, list[Path]] = {}

    def include(self, document: SourceDocument) -> bool:
        """Return whether a file is a template.

        A note such as "C++ templates.md" has the word in its name, but nothing to fill in.
        """
        path = document.path
        names = (*path.parent.relative_to(self._root).parts, path.stem)
        places = (place for folder in path.parents for place in self._set_in(folder))
        return (
            any(map(_ONLY_THE_WORD.fullmatch, names[:-1]))
            or any(p in (*path.parents, path, path.with_suffix("")) for p in places)
            or (any(map(_HAS_THE_WORD.search, names)) and has_placeholder(document.text))
        )

    def _set_in(self, folder: Path) -> list[Path]:
        """Return the templates that a vault in this folder names, unless they hold the root."""
        if folder not in self._configured:
            found = []
            for name, key in _SETTINGS.items() if os.path.isdir(folder / ".obsidian") else ():
                value = file_loader.settings(folder / ".obsidian" / name).get(key)
                found += [folder / value.strip("/")] if isinstance(value, str) else []
            above = (folder, self._root, *self._root.parents)
            self._configured[folder] = [place for place in found if place not in above]
        return self._configured[folder]
