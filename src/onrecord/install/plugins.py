"""Finds onrecord's plugin in Claude Code, and its extension in Gemini CLI."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from onrecord.hooks.splices import read_file
from onrecord.hosts.payloads import decoded
from onrecord.install.host import HostInstaller
from onrecord.install.launch import NAME
from onrecord.model.value import Value

_PLUGIN_ID = f"{NAME}@{NAME}"


class Plugin(Value):
    """A plugin of ours that is installed and turned on, with the host's commands for it."""

    kind: str  # the host's word for it
    version: str
    update: str
    uninstall: str


def installed_plugin(host: HostInstaller) -> Plugin | None:
    """Return our plugin in a host, if it is on in the working folder."""
    find = {"claude-code": _in_claude_code, "gemini": _in_gemini}.get(host.name)
    return find(host.folder) if find else None


def plugin_program() -> str | None:
    """Return the onrecord that a plugin's script would start, given this environment."""
    folders = [*filter(os.path.isabs, os.get_exec_path()), str(Path.home() / ".local" / "bin")]
    paths = (os.path.join(folder, NAME + ".exe" * (os.name == "nt")) for folder in folders)
    return next(filter(shutil.which, paths), None)


def _in_claude_code(folder: Path) -> Plugin | None:
    listed = _read(folder / "plugins" / "installed_plugins.json", "plugins", _PLUGIN_ID)
    installs = (
        [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    )
    switches = (_read(path, "enabledPlugins", _PLUGIN_ID) for path in _claude_settings(folder))
    if not installs or next((on for on in switches if on is not None), None) is not True:
        return None
    return Plugin(
        kind="plugin",
        version=str(installs[0].get("version")),
        update=f"claude plugin update {_PLUGIN_ID}",
        uninstall=f"claude plugin uninstall {_PLUGIN_ID}",
    )


def _claude_settings(folder: Path) -> Iterator[Path]:
    """Yield the files that can turn a plugin on or off, the strongest first."""
    yield from (Path(".claude", name) for name in ("settings.local.json", "settings.json"))
    yield folder / "settings.json"


def _in_gemini(folder: Path) -> Plugin | None:
    root = folder / "extensions" / NAME
    record = root / ".gemini-extension-install.json"
    if _read(record, "type") == "link":
        root = Path(str(_read(record, "source")))
    version = _read(root / "gemini-extension.json", "version")
    rules = _read(folder / "extensions" / "extension-enablement.json", NAME, "overrides")
    if version is None or _is_disabled(list(map(str, rules)) if isinstance(rules, list) else []):
        return None
    return Plugin(
        kind="extension",
        version=str(version),
        update=f"gemini extensions update {NAME}",
        uninstall=f"gemini extensions uninstall {NAME}",
    )


def _is_disabled(rules: list[str]) -> bool:
    """Return whether the last of Gemini CLI's rules that covers the working folder is a `!` one."""
    here = f"/{Path.cwd().as_posix().strip('/')}/"
    for rule in reversed(rules):
        path = rule.removeprefix("!")
        if here == path or (path.endswith("*") and here.startswith(path[:-1])):
            return rule != path
    return False


def _read(path: Path, *keys: str) -> object:
    """Return the value under `keys` in a host's JSON file, or None if there is none."""
    value: Any = decoded(read_file(str(path)) or "")
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
