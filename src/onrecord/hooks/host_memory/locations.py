"""Finds where Claude Code and Gemini CLI keep their own memory.

Paths are absolute and resolved.
"""

import json
import os
import re
from contextlib import suppress
from functools import cached_property

from onrecord.files.real_paths import real_path
from onrecord.model.hosts import HostProfile
from onrecord.model.value import Value
from onrecord.vault.workspace.file_flags import holds
from onrecord.vault.workspace.projects import read_small, shared_git_folder

# For each host: its file for all projects, and the folder that has a folder for each project.
_LAYOUTS = {"claude-code": ("CLAUDE.md", "projects"), "gemini": ("GEMINI.md", "tmp")}
_MOVED = "autoMemoryDirectory"
_MOST_FILES = 1_000


class MemoryLocation(Value):
    """A folder of memory files, or one file that stands alone."""

    path: str
    is_folder: bool = True
    personal: bool = False  # the host loads it in every project
    versioned: bool = False  # it is part of the project, so a checkout changes it too

    def files(self) -> list[str]:
        """Return its Markdown files. A link is left out, as it could lead to any file."""
        if not self.is_folder:
            return [self.path] if os.path.isfile(self.path) else []
        found: list[str] = []
        for folder, below, names in os.walk(self.path):
            below[:] = (name for name in below if not name.startswith(".") and name != "skills")
            found += (os.path.join(folder, n) for n in names if n.endswith(".md") and n[0] != ".")
            if len(found) > _MOST_FILES:
                break
        return [path for path in sorted(found)[:_MOST_FILES] if not os.path.islink(path)]


class MemoryPlaces:
    """The memory locations of one host, for one workspace."""

    def __init__(self, host: HostProfile, roots: list[str]) -> None:
        self._host, self._roots = host, roots
        self._home = real_path(host.folder(os.path.expanduser("~"), os.environ))

    @staticmethod
    def exist_for(host: HostProfile) -> bool:
        """Return whether the layout of this host's memory files is known."""
        return host.name in _LAYOUTS

    @cached_property
    def own(self) -> list[MemoryLocation]:
        """The locations that the host loads in this workspace."""
        name, projects = _LAYOUTS[self._host.name]
        everywhere = real_path(os.path.join(self._home, name))
        places = [MemoryLocation(path=everywhere, is_folder=False, personal=True)]
        if self._host.name == "gemini":
            files = (os.path.join(root, name) for root in self._roots)
            places += [MemoryLocation(path=path, is_folder=False, versioned=True) for path in files]
            names = self._gemini_names()
        else:
            places += self._moved()
            # Worktrees share the main one's folder.
            tops = {*self._roots, *(os.path.dirname(shared_git_folder(r)) for r in self._roots)}
            names = [re.sub(r"[^A-Za-z0-9]", "-", top) for top in sorted(tops)]
        folders = (os.path.join(self._home, projects, each, "memory") for each in names)
        return places + [MemoryLocation(path=real_path(folder)) for folder in folders]

    def around(self, path: str) -> list[MemoryLocation]:
        """Return the locations that contain a path, or that lie below it."""
        if found := [p for p in self.own if holds(p.path, path) or holds(path, p.path)]:
            return found
        # A host may name a project's folder in a way that is not known here.
        projects = os.path.join(self._home, _LAYOUTS[self._host.name][1], "")
        parts = path.removeprefix(projects).split(os.sep) if path.startswith(projects) else []
        if parts[1:2] != ["memory"]:
            return []
        return [MemoryLocation(path=os.path.join(projects, *parts[:2]))]

    def may_be_named_in(self, command: str) -> bool:
        """Return whether a command could reach a location by a path that it builds itself."""
        host = self._host
        hints = [host.folder_name, host.folder_variable, host.home_variable, "MEMORY.md"]
        hints += [p.path.removeprefix(os.path.expanduser("~")) for p in self.own]
        return any(hint in command for hint in (*hints, _LAYOUTS[host.name][0]) if hint)

    def _moved(self) -> list[MemoryLocation]:
        """Return the folder that Claude Code's `autoMemoryDirectory` setting names, if any.

        The project's committed settings are not read, since Claude Code ignores this setting there.
        """
        local = [os.path.join(root, ".claude", "settings.local.json") for root in self._roots]
        for path in (*local, os.path.join(self._home, "settings.json")):
            moved = _json(path, _MOVED).get(_MOVED)
            if isinstance(moved, str) and "\0" not in moved:
                folder = os.path.expanduser(moved)
                is_wide = any(holds(real_path(folder), p) for p in (self._home, *self._roots))
                if os.path.isabs(folder) and not is_wide:
                    return [MemoryLocation(path=real_path(folder), personal=path not in local)]
        return []

    def _gemini_names(self) -> list[str]:
        """Return the folder names that Gemini CLI has given to this workspace's roots."""
        listed = _json(os.path.join(self._home, "projects.json"), "projects").get("projects")
        pairs = listed.items() if isinstance(listed, dict) else ()
        return [n for path, n in pairs if isinstance(n, str) and path in self._roots]


def _json(path: str, needed: str) -> dict[str, object]:
    """Return the JSON object in a file, or an empty one if the file lacks the word `needed`."""
    with suppress(ValueError, RecursionError):
        if needed in (text := read_small(path)) and isinstance(found := json.loads(text), dict):
            return found
    return {}
