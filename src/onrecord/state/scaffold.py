"""Creates the files that shared state starts from. Whatever exists is left as it is."""

import os
from importlib.resources import files as package_files

from onrecord.files import text_files
from onrecord.model.shared_state import StateConfig
from onrecord.state import shared_files
from onrecord.vault.staleness.state_config import read_bytes

_SKILL = "skills/restore-stale-notes/SKILL.md"


def scaffold(config: StateConfig, *, guides: bool) -> dict[str, bool]:
    """Create the table file, and return each path with whether it was written.

    With `guides`, also create GOVERNANCE.md and the skill files, and add a section to AGENTS.md.
    """
    wanted = {config.state_file: "SHARED_STATE.md"}
    if guides:
        wanted[os.path.join(config.out_dir, "GOVERNANCE.md")] = "GOVERNANCE.md"
        wanted |= {
            os.path.join(config.root, host, _SKILL): "SKILL.md" for host in (".agents", ".claude")
        }
    written = {path: _create(path, template) for path, template in wanted.items()}
    if guides:
        instructions = os.path.join(config.root, "AGENTS.md")
        written[instructions] = _add_section(os.path.realpath(instructions))
    return written


def create_config(path: str) -> dict[str, bool]:
    """Create a settings file if there is none, and return its path with whether it was written."""
    path = os.path.abspath(os.path.expanduser(path))
    return {path: _create(path, "memgov.toml")}


def _create(path: str, template: str) -> bool:
    """Write a template to `path` unless it exists, and return whether it was written."""
    with shared_files.writing_in(os.path.dirname(path)):
        if absent := not os.path.lexists(path):
            shared_files.replace(path, _guide(template).encode())
    return absent


def _add_section(path: str) -> bool:
    """Append our section to an instructions file if it is absent, and return whether it was."""
    section = _guide("agents_section.md").strip()
    with shared_files.writing_in(os.path.dirname(path)):
        text = text_files.decode(read_bytes(path), path) if os.path.exists(path) else ""
        if absent := section.partition("\n")[0] not in text:
            shared_files.append(path, f"\n{section}" if text.strip() else section)
    return absent


def _guide(name: str) -> str:
    return package_files("onrecord.state").joinpath("guides", name).read_text(encoding="utf-8")
