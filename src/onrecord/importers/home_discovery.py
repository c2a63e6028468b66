"""Finds the memory that other tools keep in a home folder. It only reads."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from onrecord.importers import file_loader
from onrecord.importers.memory_server_files import memory_server_files
from onrecord.importers.sources import ImportSource
from onrecord.model.hosts import HOSTS


def discover(home: Path, environment: Mapping[str, str]) -> list[ImportSource]:
    """Return the memory files and folders of known tools that exist for this user."""

    def folder(host: str) -> Path:
        return Path(HOSTS[host].folder(str(home), environment))

    candidates = [
        *_claude_code(folder("claude-code"), home),
        *_codex(folder("codex")),
        *_gemini(folder("gemini")),
        *(_source(path, "MCP memory server") for path in memory_server_files(home, environment)),
        _source(home / "basic-memory", "Basic Memory"),
    ]
    # One file may be symlinked into several tools' folders. Keep the first.
    distinct = {os.path.realpath(source.path): source for source in reversed(candidates)}
    kept = (s for s in candidates if distinct[os.path.realpath(s.path)] is s)
    return [source for source in kept if os.path.exists(source.path)]


def _claude_code(root: Path, home: Path) -> Iterator[ImportSource]:
    yield _source(root / "CLAUDE.md", "Claude Code")
    for memory in sorted(root.glob("projects/*/memory")):
        yield _source(memory, "Claude Code", _folder_of_slug(memory.parent.name, Path(home.anchor)))
    moved = file_loader.settings(root / "settings.json").get("autoMemoryDirectory")
    if isinstance(moved, str) and moved.startswith(("~/", home.anchor)):
        yield _source(home / moved.removeprefix("~/"), "Claude Code")


def _codex(root: Path) -> Iterator[ImportSource]:
    yield _source(root / "AGENTS.md", "Codex")
    yield _source(root / "memories", "Codex")


def _gemini(root: Path) -> Iterator[ImportSource]:
    yield _source(root / "GEMINI.md", "Gemini CLI")
    listed = file_loader.settings(root / "projects.json")
    projects = listed["projects"] if isinstance(listed.get("projects"), dict) else listed
    for memory in sorted(root.glob("tmp/*/memory")):
        folders = [Path(path) for path, name in projects.items() if name == memory.parent.name]
        yield _source(memory, "Gemini CLI", _only([f for f in folders if os.path.isdir(f)]))


def _source(path: Path, tool: str, project: Path | None = None) -> ImportSource:
    return ImportSource(path=str(path), tool=tool, project_folder=str(project) if project else None)


def _folder_of_slug(slug: str, root: Path) -> Path | None:
    """Return the one existing folder that a Claude Code project slug names, or None.

    A slug has a dash for every character that is not an ASCII letter or digit, so the original path
    can only be found by searching the disk.
    """
    prefix = _slug(str(root))
    return _only(list(_matches(root, slug[len(prefix) :]))) if slug.startswith(prefix) else None


def _matches(folder: Path, rest: str) -> Iterator[Path]:
    """Yield the folders under `folder` whose relative path has the slug `rest`."""
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        slug, wanted = _slug(name), _slug(rest)
        if wanted == slug and os.path.isdir(folder / name):
            yield folder / name
        elif wanted.startswith(f"{slug}-"):
            yield from _matches(folder / name, rest[len(slug) + 1 :])


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", name)


def _only(folders: list[Path]) -> Path | None:
    return folders[0] if len(folders) == 1 else None
