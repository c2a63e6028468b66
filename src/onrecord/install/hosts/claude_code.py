"""Describes Claude Code's settings to `setup` and `doctor`."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from onrecord.install.checks import DoctorCheck
from onrecord.install.command_lines import needs_powershell
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.documents.json_syntax import COMMENT, TRAILING_COMMA
from onrecord.install.hook_entries import TIMEOUT_SECONDS, Hooks
from onrecord.install.host import HostInstaller, MemorySetting
from onrecord.install.launch import NAME
from onrecord.model.hosts import HOSTS, Dialect

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")

_ALLOWED = ("permissions", "allow")
_OUR_TOOLS = f"mcp__{NAME}"


class ShellNamingHooks(Hooks):
    """`Hooks` that name PowerShell where a command needs it, as the default is Git Bash.

    The form with `args` needs no shell, but a reader that ignores `args` would start onrecord with
    none, whose exit status of 2 blocks every prompt. Cursor and older versions read this file too.
    """

    def _handler(self, event: str, command: str) -> dict[str, Any]:
        named = {"shell": Dialect.POWERSHELL.value} if needs_powershell(command) else {}
        return super()._handler(event, command) | named


class ClaudeCode(HostInstaller):
    """The `HostInstaller` for Claude Code, whose overrides are documented there."""

    name = "claude-code"
    title = "Claude Code"
    programs = ("claude",)
    # Without alwaysLoad the tools are hidden until the model searches for them.
    server_options: ClassVar[Mapping[str, object]] = {"type": "stdio", "alwaysLoad": True}
    # A command that fails can still have fetched a page.
    hooks = ShellNamingHooks(dict.fromkeys((*EVENTS, "PostToolUseFailure"), TIMEOUT_SECONDS))
    rejected_syntax = (COMMENT, TRAILING_COMMA)
    memory_switch = MemorySetting(keys=("autoMemoryEnabled",), default=True)

    @property
    def server_file(self) -> Path:
        moved = os.environ.get(HOSTS[self.name].folder_variable or "")
        return (self.folder if moved else Path.home()) / ".claude.json"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "settings.json"

    @property
    def memory_switch_file(self) -> Path:
        return self.hooks_file

    @property
    def instructions_file(self) -> Path:
        return self.folder / "CLAUDE.md"

    def allow_tools(self, draft: PendingFiles) -> None:
        draft.settings(self.hooks_file).include(_ALLOWED, _OUR_TOOLS)

    def disallow_tools(self, draft: PendingFiles) -> None:
        draft.settings(self.hooks_file).exclude(_ALLOWED, _OUR_TOOLS)

    def obstacles(self, draft: PendingFiles) -> Iterator[DoctorCheck]:
        yield from super().obstacles(draft)
        settings = draft.settings(self.hooks_file)
        if settings.get(("disableAllHooks",)):
            yield DoctorCheck.failed(
                link="settings",
                detail="All hooks are turned off.",
                fix=f"Take disableAllHooks out of {self.hooks_file}.",
            )
        for rule in (_OUR_TOOLS, f"{_OUR_TOOLS}__*", "mcp__*"):
            if rule in settings.items(("permissions", "deny")):
                yield DoctorCheck.failed(
                    link="settings",
                    detail="The memory tools are denied.",
                    fix=f"Take {rule} out of permissions.deny in {self.hooks_file}.",
                )
