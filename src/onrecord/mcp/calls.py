"""One call of a tool, whichever transport brought it."""

from collections.abc import Callable
from typing import Any

from onrecord import InputError, Session
from onrecord.mcp.replies import Reply
from onrecord.mcp.tools import TOOLS
from onrecord.model.value import Value


class McpCall(Value):
    tool: str
    arguments: dict[str, Any]
    id: str | None
    request: Any = None  # the HTTP request that carried it, if one did

    def run(self, find_session: Callable[[str, object, str | None], Session]) -> Reply:
        if self.tool not in TOOLS:
            raise InputError("unknown_tool", f"There is no such tool. Use: {', '.join(TOOLS)}.")
        session = find_session(self.tool, self.arguments, self.id)
        return TOOLS[self.tool].call(session, self.arguments)
