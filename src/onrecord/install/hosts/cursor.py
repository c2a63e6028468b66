"""Describes Cursor's settings to `setup` and `doctor`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from onrecord.install.documents.nested_settings import Keys, NestedSettings
from onrecord.install.hook_entries import TIMEOUT_SECONDS, Hooks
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


class FlatHooks(Hooks):
    """`Hooks` for Cursor, where each event has a flat list of handlers.

    The file must also state its `version`. The overrides are documented on `Hooks`.
    """

    start_event = "sessionStart"
    end_event = "sessionEnd"

    def add(self, settings: NestedSettings, command: str) -> None:
        if settings.get(("version",)) is None:
            settings.set(("version",), 1)
        super().add(settings, command)

    def remove(self, settings: NestedSettings) -> None:
        had_ours = bool(self.everywhere(settings))
        super().remove(settings)
        if had_ours and settings.data == {"version": 1}:
            settings.remove(("version",))

    def handlers(self, settings: NestedSettings, event: str) -> Iterator[Keys]:
        return (("hooks", event, index) for index in range(len(settings.items(("hooks", event)))))

    def empty_session(self, session: str, folder: str) -> tuple[dict[str, Any], dict[str, Any]]:
        start, end = super().empty_session(session, folder)
        shared = {"conversation_id": session, "workspace_roots": [folder]}
        return start | shared, end | shared

    def context(self, reply: dict[str, Any]) -> object:
        return reply.get("additional_context")

    def _handler(self, event: str, command: str) -> dict[str, Any]:
        return {"command": command, "timeout": self.timeouts[event]}

    def _entry(self, handler: dict[str, Any]) -> dict[str, Any]:
        return handler


class Cursor(HostInstaller):
    """The `HostInstaller` for Cursor, whose overrides are documented there."""

    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    hooks = FlatHooks(dict.fromkeys(_EVENTS, TIMEOUT_SECONDS))
    has_unhooked_tools = True

    @property
    def server_file(self) -> Path:
        return self.folder / "mcp.json"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks.json"
