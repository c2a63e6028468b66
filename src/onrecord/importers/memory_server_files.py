"""Finds the files of the MCP memory server: beside its program, or where settings send them."""

import os
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from onrecord.importers import file_loader
from onrecord.model.errors import InputError
from onrecord.model.hosts import HOSTS

_VARIABLE = "MEMORY_FILE_PATH"
_PROGRAM = "mcp-server-memory"
_PACKAGE = "node_modules/@modelcontextprotocol/server-memory/dist"
# Below the home folder.
_PACKAGE_PLACES = (".npm/_npx/*", "AppData/Local/npm-cache/_npx/*", "AppData/Roaming/npm")
_DESKTOP_PLACES = (
    ".config",
    "Library/Application Support",
    "AppData/Roaming",
    "AppData/Local/Packages/Claude_*/LocalCache/Roaming",
)


def memory_server_files(home: Path, environment: Mapping[str, str]) -> Iterator[Path]:
    """Yield the files that the server may have written. Some may not exist."""
    folders = list(_program_folders(home, environment))
    for folder in folders:
        yield from sorted(folder.glob("memory.json*"))
    for variables in (environment, *_servers_variables(home, environment)):
        if isinstance(name := variables.get(_VARIABLE), str) and name:
            # The server takes a relative path from its own folder.
            places = [home] if name.startswith("~/") or os.path.isabs(name) else folders
            yield from filter(os.path.isfile, (each / name.removeprefix("~/") for each in places))


def _program_folders(home: Path, environment: Mapping[str, str]) -> Iterator[Path]:
    """Yield the folder of each copy of the server: in npx's cache, or installed globally."""
    for place in _PACKAGE_PLACES:
        yield from sorted(home.glob(f"{place}/{_PACKAGE}"))
    if cache := environment.get("npm_config_cache") or environment.get("NPM_CONFIG_CACHE"):
        yield from sorted(Path(cache).glob(f"_npx/*/{_PACKAGE}"))
    if program := shutil.which(_PROGRAM, path=environment.get("PATH", "")):
        yield Path(os.path.realpath(program)).parent


def _servers_variables(home: Path, environment: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """Yield the `env` of each MCP server in the hosts' user-level settings."""

    def folder(host: str) -> Path:
        return Path(HOSTS[host].folder(str(home), environment))

    desktop = (f"{place}/Claude/claude_desktop_config.json" for place in _DESKTOP_PLACES)
    paths = [
        *(place / ".claude.json" for place in (home, folder("claude-code"))),
        folder("gemini") / "settings.json",
        folder("cursor") / "mcp.json",
        *(path for pattern in desktop for path in sorted(home.glob(pattern))),
    ]
    tables = [file_loader.settings(path).get("mcpServers") for path in paths]
    with suppress(InputError, ValueError, RecursionError):
        codex = tomllib.loads(file_loader.load(folder("codex") / "config.toml").text)
        tables.append(codex.get("mcp_servers"))
    for table in tables:
        for server in table.values() if isinstance(table, dict) else ():
            if isinstance(server, dict) and isinstance(server.get("env"), dict):
                yield server["env"]
