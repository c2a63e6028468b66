"""Tells the agent's own files from outside content and from the vault's."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

from onrecord.model.actions import ActionCheck, ToolUse
from onrecord.model.digests import name_for
from onrecord.policy.phrases import words
from onrecord.store.folder import LOCATION_VARIABLE
from onrecord.store.marks import Marks
from onrecord.vault.places.projects import repository_root

TAINTED = "tainted"

_EVERYWHERE = ""
_MOST_MATCHES = 2_000
_LONGEST_PATH = 4_096
_NOT_CONTENT = re.compile(r"/(?:dev/(?!shm/)|proc/|sys/)")


class Workspace:
    def __init__(self, vault_folder: str, roots: Iterable[str], current: str | None = None) -> None:
        self._vault_folder = vault_folder
        self._vault = os.path.realpath(vault_folder)
        self._tainted = Marks(vault_folder, TAINTED)
        self.roots = [repository_root(root) or os.path.realpath(root) for root in roots]
        self._current = current or next(iter(self.roots), os.sep)

    def objection(self, use: ToolUse) -> ActionCheck | None:
        """The owner's verbs and the vault's files are not for an agent to use unasked."""
        if use.acts_as_owner:
            what = "this runs onrecord as its owner, or as a hook"
        elif self._touches_vault(use):
            what = "this touches the files of the memory vault"
        else:
            return None
        advice = "The user must decide; agents use the onrecord memory tools instead."
        return ActionCheck(ask=True, reason=f"onrecord: {what}. {advice}")

    def foreign_file(self, paths: Iterable[str]) -> str | None:
        """The first of these that lies outside the workspace, or that an exposed session wrote."""
        for path in self._resolve(paths):
            if os.path.exists(path) and not _NOT_CONTENT.match(path) and self.is_foreign(path):
                return path
        return None

    def is_foreign(self, path: str) -> bool:
        root = self._root_of(path)
        while root and path != root:
            if self._tainted.has(name_for(path)):
                return True
            path = os.path.dirname(path)
        return root is None

    def tainted_file_in(self, output: str) -> str | None:
        """A search names the files that it quotes, as `path:line` or `b/path`."""
        if not self._tainted.names():
            return None
        starts = dict.fromkeys(word.partition(":")[0].removeprefix("b/") for word in output.split())
        named = (word for word in starts if "." in word or "/" in word)
        folders = dict.fromkeys([self._current, *self.roots])
        paths = (os.path.join(folder, word) for word in named for folder in folders)
        inside = (p for p in map(os.path.normpath, paths) if any(_holds(r, p) for r in self.roots))
        return next((p for p in inside if os.path.isfile(p) and self.is_foreign(p)), None)

    def taint(self, paths: Iterable[str]) -> None:
        for path in self._resolve(paths):
            # Copying one file into a folder must not taint all that is in it.
            if os.path.isdir(path) or _NOT_CONTENT.match(path):
                continue
            self._tainted.put(name_for(path))
            for folder in takewhile(self._root_of, _folders_above(path)):
                self._tainted.put(name_for("within", folder))
            if os.path.basename(path).lower() in words("tools", "instruction_files"):
                # A host's memory of a project lies outside it; other such files apply everywhere.
                local = self._root_of(path) or "memory" in path.split(os.sep)
                for scope in self.roots if local else [_EVERYWHERE]:
                    self._tainted.put(name_for("instructions", scope))
        # The file may survive a power cut, and then so must its mark.
        self._tainted.sync()

    def tainted_folder(self, paths: Iterable[str]) -> str | None:
        """The first of these that has a file in it which an exposed session wrote."""
        return next(
            (p for p in self._resolve(paths) if self._tainted.has(name_for("within", p))), None
        )

    def has_tainted_instructions(self) -> bool:
        """A host loads such files into each new session, and no hook reports it."""
        scopes = (*self.roots, _EVERYWHERE)
        return any(self._tainted.has(name_for("instructions", scope)) for scope in scopes)

    def _root_of(self, path: str) -> str | None:
        """What a browser saved is outside content, even for a session in the home folder."""
        downloads = os.path.realpath(os.path.expanduser("~/Downloads"))
        roots = (r for r in self.roots if _holds(downloads, r) or not _holds(downloads, path))
        return next((root for root in roots if _holds(root, path)), None)

    def _touches_vault(self, use: ToolUse) -> bool:
        named = self._resolve((*use.reads, *use.writes, *use.names, *use.destroys))
        under_home = self._vault_folder.removeprefix(os.path.expanduser("~"))
        return (
            any(_holds(self._vault, path) for path in named)
            or any(_holds(path, self._vault) for path in self._resolve(use.destroys))
            or self._vault_folder in use.code
            or f"~{under_home}" in use.code
        )

    def _resolve(self, paths: Iterable[str]) -> Iterator[str]:
        for written in paths:
            if len(written) > _LONGEST_PATH or not written.isprintable():
                continue
            for spelling in (f"${LOCATION_VARIABLE}", f"${{{LOCATION_VARIABLE}}}"):
                written = written.replace(spelling, self._vault)  # noqa: PLW2901
            path = os.path.join(self._current, os.path.expandvars(os.path.expanduser(written)))
            yield from map(os.path.realpath, _matches(path))


def _matches(path: str) -> list[str]:
    # Braces are read as a wildcard, which errs towards matching more.
    path = re.sub(r"(?<!\$)\{[^{}]*,[^{}]*\}", "*", path) if "{" in path else path
    if "*" not in path and "?" not in path:
        return [path]
    import glob

    return list(islice(glob.iglob(path), _MOST_MATCHES)) or [path]


def _folders_above(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path


def _holds(folder: str, path: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))
