"""Knows the files in which people write rules for coding agents, and finds a repository's."""

import os
from pathlib import Path

_AT_THE_TOP = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
)
# Below each tool's hidden folder, the files and folders that hold rules.
_IN_TOOL_FOLDERS = {
    ".claude": ("CLAUDE.md", "rules"),
    ".cursor": ("rules",),
    ".github": ("copilot-instructions.md", "instructions"),
    ".windsurf": ("rules",),
}
_NAMES = frozenset(name.lower() for name in _AT_THE_TOP)


def governed_folder(path: Path) -> Path | None:
    """Return the folder that a rules file applies to, or None if it is no rules file."""
    for inner in (path, *path.parents):
        if inner.name in _IN_TOOL_FOLDERS.get(inner.parent.name, ()):
            return inner.parent.parent
        if inner.name == ".clinerules":  # a file, or a folder of them
            return inner.parent
    return path.parent if path.name.lower() in _NAMES else None


def is_rules_file(path: Path) -> bool:
    """Return whether a path is, or lies in, a place for rules."""
    return governed_folder(path) is not None


def is_tool_folder(folder: Path) -> bool:
    """Return whether a folder is a tool's own, in which only the rules are to be read."""
    return folder.name in _IN_TOOL_FOLDERS


def rules_in(folder: Path) -> list[Path]:
    """Return the rules files and folders at the top of a folder.

    Links are left out: one in a cloned repository could lead to any file.
    """
    inner = (folder / tool / name for tool, names in _IN_TOOL_FOLDERS.items() for name in names)
    places = [*(folder / name for name in _AT_THE_TOP), *inner]
    return [
        place
        for place in places
        if os.path.exists(place) and not os.path.islink(place)
        if place.parent == folder or not os.path.islink(place.parent)
    ]
