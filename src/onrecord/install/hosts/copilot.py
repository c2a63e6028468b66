"""Describes GitHub Copilot CLI's settings to `setup` and `doctor`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from onrecord.install.checks import DoctorCheck
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.hook_entries import TIMEOUT_SECONDS, FlatHooks
from onrecord.install.host import HostInstaller, MemorySetting
from onrecord.install.hosts.claude_code import EVENTS
from onrecord.install.launch import NAME, NEVER_FAIL, SHELL_FIELDS, Launch
from onrecord.model.hosts import native_shell


class ShellFieldHooks(FlatHooks):
    """`FlatHooks` whose command is under the name of its shell, and cannot fail.

    Copilot CLI denies every tool call whose hook fails, as it would if onrecord were uninstalled.
    """

    def context(self, reply: dict[str, Any]) -> object:
        return reply.get("additionalContext")

    def _handler(self, event: str, command: str) -> dict[str, Any]:
        field, timeout = SHELL_FIELDS[native_shell()], self.timeouts[event]
        return {"type": "command", field: command + NEVER_FAIL, "timeoutSec": timeout}


# Only under Claude Code's names does a payload say which event it is.
_EVENTS = (*EVENTS, "PostToolUseFailure", "PreCompact")
_HOOKS = ShellFieldHooks(dict.fromkeys(_EVENTS, TIMEOUT_SECONDS))


class Copilot(HostInstaller):
    """The `HostInstaller` for GitHub Copilot CLI, whose overrides are documented there."""

    name = "copilot"
    title = "Copilot CLI"
    programs = ("copilot",)
    # Without deferTools the tools may be hidden until the model searches for them.
    server_options: ClassVar[Mapping[str, object]] = {
        "type": "local",
        "tools": ["*"],
        "deferTools": "never",
    }
    hooks = _HOOKS
    memory_switch = MemorySetting(keys=("memory",), default=True)
    has_unhooked_tools = True
    note = (
        "It asks in each repository before an agent saves a note. With -p, give it "
        f"--allow-tool={NAME}. It tells hooks no replies, so capture keeps no journal there."
    )

    @property
    def server_file(self) -> Path:
        return self.folder / "mcp-config.json"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks" / f"{NAME}.json"

    @property
    def memory_switch_file(self) -> Path:
        return self.folder / "settings.json"

    @property
    def instructions_file(self) -> Path:
        return self.folder / "copilot-instructions.md"

    def add_hooks(self, draft: PendingFiles, launch: Launch) -> None:
        _HOOKS.add(draft.settings(self.hooks_file), launch.hook(self.name, native_shell()))

    def obstacles(self, draft: PendingFiles) -> Iterator[DoctorCheck]:
        yield from super().obstacles(draft)
        settings = self.memory_switch_file
        for path in (settings, self.hooks_file):
            if draft.settings(path).get(("disableAllHooks",)):
                fix = f"Take disableAllHooks out of {path}."
                yield DoctorCheck.failed("settings", "The hooks are turned off.", fix)
        if NAME in draft.settings(settings).items(("disabledMcpServers",)):
            fix = f"Take {NAME} out of disabledMcpServers in {settings}."
            yield DoctorCheck.failed("settings", "The server is turned off.", fix)
