"""Describes Claude Desktop's settings to `setup` and `doctor`."""

from pathlib import Path

import platformdirs

from onrecord.install.host import HostInstaller


class ClaudeDesktop(HostInstaller):
    """The `HostInstaller` for Claude Desktop, which has no hooks."""

    name = "claude-desktop"
    title = "Claude Desktop"
    programs = ("claude-desktop",)

    @property
    def folder(self) -> Path:
        return platformdirs.user_config_path("Claude", appauthor=False, roaming=True)

    @property
    def server_file(self) -> Path:
        return self.folder / "claude_desktop_config.json"
