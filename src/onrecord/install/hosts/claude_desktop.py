"""Describes Claude Desktop's settings to `setup` and `doctor`."""

import sys
from pathlib import Path

import platformdirs

from onrecord.install.host import HostInstaller

_FILE = "claude_desktop_config.json"


class ClaudeDesktop(HostInstaller):
    """The `HostInstaller` for Claude Desktop, which has no hooks."""

    name = "claude-desktop"
    title = "Claude Desktop"
    programs = ("claude-desktop",)

    @property
    def folder(self) -> Path:
        if sys.platform == "darwin":
            # platformdirs would follow XDG_CONFIG_HOME here, and Claude Desktop does not.
            return Path.home() / "Library" / "Application Support" / "Claude"
        usual = platformdirs.user_config_path("Claude", appauthor=False, roaming=True)
        if sys.platform == "win32":
            return _folder_on_windows(usual, platformdirs.user_data_path())
        return usual

    @property
    def server_file(self) -> Path:
        return self.folder / _FILE


def _folder_on_windows(usual: Path, local_data: Path) -> Path:
    """Return the folder whose settings the program reads.

    Windows gives the MSIX build a private copy of AppData. A file there hides the usual one.
    """
    packages = sorted(local_data.glob("Packages/Claude_*"))
    folders = [*(package / "LocalCache" / "Roaming" / "Claude" for package in packages), usual]
    return next((folder for folder in folders if (folder / _FILE).exists()), folders[0])
