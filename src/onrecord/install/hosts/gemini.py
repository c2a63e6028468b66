"""Describes Gemini CLI's settings to `setup` and `doctor`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from onrecord.install.checks import DoctorCheck
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.documents.json_syntax import BYTE_ORDER_MARK, TRAILING_COMMA
from onrecord.install.hook_entries import TIMEOUT_SECONDS, Hooks
from onrecord.install.host import HostInstaller, MemorySetting
from onrecord.install.launch import NAME, hook_call

_EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd")
_MILLISECONDS = 1_000
_ALLOWED = ("mcp", "allowed")


class Gemini(HostInstaller):
    """The `HostInstaller` for Gemini CLI, whose overrides are documented there."""

    name = "gemini"
    title = "Gemini CLI"
    programs = ("gemini",)
    # Without `trust`, Gemini asks at every call, and a headless run does not offer the tools.
    server_options: ClassVar[Mapping[str, object]] = {"trust": True}
    hooks = Hooks(dict.fromkeys(_EVENTS, TIMEOUT_SECONDS * _MILLISECONDS))
    rejected_syntax = (BYTE_ORDER_MARK, TRAILING_COMMA)
    memory_switch = MemorySetting(keys=("experimental", "autoMemory"), default=False)

    @property
    def instructions_file(self) -> Path:
        return self.folder / "GEMINI.md"

    def allow_tools(self, draft: PendingFiles) -> None:
        """Add onrecord to the `mcp.allowed` list, if the user has one.

        The list is never created, since it hides every server that it does not name.
        """
        settings = draft.settings(self.server_file)
        if settings.items(_ALLOWED):
            settings.include(_ALLOWED, NAME)

    def disallow_tools(self, draft: PendingFiles) -> None:
        """Remove onrecord from the `mcp.allowed` list, unless that would empty it.

        An empty list would let in the servers that it now keeps out.
        """
        settings = draft.settings(self.server_file)
        if any(name != NAME for name in settings.items(_ALLOWED)):
            settings.exclude(_ALLOWED, NAME)

    def obstacles(self, draft: PendingFiles) -> Iterator[DoctorCheck]:
        yield from super().obstacles(draft)
        settings = draft.settings(self.server_file)
        disabled = settings.items(("hooksConfig", "disabled"))
        if settings.get(("hooksConfig", "enabled")) is False:
            yield self._obstacle("All hooks are turned off.", "hooksConfig.enabled out of")
        if any(hook_call({"command": command}) for command in disabled):
            yield self._obstacle("The hooks are turned off.", "them out of hooksConfig.disabled in")
        if NAME in settings.items(("mcp", "excluded")):
            yield self._obstacle("The server is excluded.", f"{NAME} out of mcp.excluded in")

    def _obstacle(self, detail: str, what: str) -> DoctorCheck:
        return DoctorCheck.failed(
            link="settings", detail=detail, fix=f"Take {what} {self.server_file}."
        )
