"""Describes Cursor's settings to `setup` and `doctor`."""

from pathlib import Path
from typing import Any

from onrecord.install.hook_entries import TIMEOUT_SECONDS, FlatHooks
from onrecord.install.host import HostInstaller

_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "beforeShellExecution",
    "beforeMCPExecution",
    "postToolUse",
    "postToolUseFailure",
    "afterAgentResponse",
    "sessionEnd",
)


class CursorHooks(FlatHooks):
    """`FlatHooks` with Cursor's events, payloads and replies."""

    start_event = "sessionStart"
    end_event = "sessionEnd"

    def empty_session(self, session: str, folder: str) -> tuple[dict[str, Any], dict[str, Any]]:
        start, end = super().empty_session(session, folder)
        shared = {"conversation_id": session, "workspace_roots": [folder]}
        return start | shared, end | shared

    def context(self, reply: dict[str, Any]) -> object:
        return reply.get("additional_context")

    def _handler(self, event: str, command: str) -> dict[str, Any]:
        return {"command": command, "timeout": self.timeouts[event]}


class Cursor(HostInstaller):
    """The `HostInstaller` for Cursor, whose overrides are documented there."""

    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    hooks = CursorHooks(dict.fromkeys(_EVENTS, TIMEOUT_SECONDS))
    has_unhooked_tools = True

    @property
    def server_file(self) -> Path:
        return self.folder / "mcp.json"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks.json"
