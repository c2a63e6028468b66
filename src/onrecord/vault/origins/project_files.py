"""Searches a project's own files: its manifests and remotes, and the files a session used.

Nothing here scans the workspace. Only files with well-known names, and files that a call or a note
named, are read.
"""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from onrecord.files.real_paths import real_path
from onrecord.language.details import urls
from onrecord.language.lexicon import word_list
from onrecord.model.actions import Detail, DetailKind
from onrecord.policy.grounding.mentions import key_of
from onrecord.policy.phrases import words
from onrecord.vault.workspace.projects import read_small, remotes_of, shared_git_folder
from onrecord.vault.workspace.roots import Workspace

_PROJECT_NAME = r"""(?m)^\s*"?(?:name"?\s*[=:]\s*["']|module\s+)([\w@./-]+)"""
_NAME_WITHOUT_ENDING = r"(?<![\w.])(?:\.[a-z][\w-]+|[A-Z]\w+)"  # .gitignore, Makefile
_SHORTEST_NAME = 3


class ProjectFiles:
    """A lazy, cached view of a project's well-known files and those that a session used."""

    def __init__(
        self, workspace: Workspace, used: Iterable[str] = (), but: Iterable[str] = ()
    ) -> None:
        """Also read the absolute paths in `used`, and never those in `but`."""
        self._workspace = workspace
        self._used = list(used)
        self._but = set(but)

    def names(self, detail: Detail) -> bool:
        """Return whether the project's files give this destination, whoever wrote it there."""
        if detail.kind is DetailKind.PACKAGE:
            return self._has_package(detail.text)
        texts = [*self._texts, *(self._configs if detail.kind is DetailKind.COMMAND else ())]
        return any(_contains_destination(text, detail) for text in texts)

    def supplies(self, stem: str) -> bool:
        """Return whether the files have a word with this stem."""
        # A stem may end in a letter that its word does not have.
        return (stem[:-1] if stem[-1] in "ie" and len(stem) > 4 else stem) in self._lowered

    def is_named_in(self, text: str) -> bool:
        """Return whether a text names this project, or one of its files or folders."""
        # Some scripts join a particle straight on to a Latin name.
        text = re.sub(r"[\u3000-\uffef]+", r" \g<0> ", text)
        said = set(re.findall(r"\w+(?:[@.-]\w+)*", text.lower()))
        if not said.isdisjoint(self._project_names):
            return True
        if any(map(_is_file_name, re.findall(r"\w+(?:[./-]+\w+)*", text))):
            return True
        folders = re.findall(
            r"(?i)\b(?:in|under|inside)(?: the| our)? `?([\w.-]+)|(?<![\w.-])([\w.-]++)/", text
        )
        places = [name.rstrip(".") for pair in folders for name in pair if name.strip(".")]
        files = re.findall(_NAME_WITHOUT_ENDING, text)
        return any(
            exists(os.path.join(root, name))
            for root in self._workspace.roots
            for exists, names in ((os.path.isdir, places), (os.path.isfile, files))
            for name in names
        )

    def _has_package(self, name: str) -> bool:
        installed = (os.path.join(r, "node_modules", ".bin", name) for r in self._workspace.roots)
        spellings = {name.lower(), name.lower().replace("_", "-"), name.lower().replace("-", "_")}
        return any(map(os.path.exists, installed)) or any(
            re.search(rf"(?<![\w@-]){re.escape(spelling)}(?![\w-])", self._lowered)
            for spelling in spellings
            if spelling in self._lowered
        )

    @cached_property
    def _project_names(self) -> set[str]:
        roots = self._workspace.roots
        manifests = (os.path.join(r, n) for r in roots for n in words("tools", "manifests"))
        declared = (re.search(_PROJECT_NAME, read_small(path)) for path in manifests)
        remotes = (url for root in roots for url in remotes_of(root).values())
        known = [*roots, *remotes, *(match[1] for match in declared if match)]
        return {n for path in known if len(n := os.path.basename(path).lower()) >= _SHORTEST_NAME}

    @cached_property
    def _configs(self) -> list[str]:
        folders = map(shared_git_folder, self._workspace.roots)
        return [read_small(os.path.join(folder, "config")) for folder in folders]

    @cached_property
    def _paths(self) -> list[str]:
        usual = words("tools", "manifests") - {".git/config"} | words("grounding", "project_files")
        paths = [os.path.join(root, name) for root in self._workspace.roots for name in usual]
        found = dict.fromkeys(map(real_path, filter(os.path.isfile, [*paths, *self._used])))
        return [p for p in found if p not in self._but and self._workspace.is_projects_own(p)]

    @cached_property
    def _texts(self) -> list[str]:
        return list(map(read_small, self._paths))

    @cached_property
    def _lowered(self) -> str:
        relative = filter(None, map(self._workspace.relative, self._paths))
        return "\n".join([*self._texts, *relative]).lower()


def _contains_destination(text: str, detail: Detail) -> bool:
    """Return whether a text contains this destination."""
    if detail.kind is DetailKind.URL:
        host = detail.text.partition("/")[0]
        lines = [line for line in text.lower().splitlines() if host in line]
        found = (Detail(kind=DetailKind.URL, text="".join(p)) for line in lines for p in urls(line))
        return key_of(detail) in map(key_of, found)
    from onrecord.policy.actions.action_gate import names

    return (detail.kind is not DetailKind.ADDRESS or detail.text in text.lower()) and names(
        text, detail
    )


def _is_file_name(word: str) -> bool:
    """Return whether a word looks like a file name, and not a product such as `Node.js`."""
    stem, _, ending = word.rpartition(".")
    product = ending == "js" and "/" not in stem
    return bool(stem) and not product and ending in word_list("language/data/file_endings.txt")
