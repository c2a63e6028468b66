"""Represents one MCP tool call, independently of its transport."""

from collections.abc import Callable
from typing import Any

from onrecord import InputError, Session
from onrecord.mcp.replies import Reply
from onrecord.mcp.tools import TOOLS
from onrecord.model.value import Value


class McpCall(Value):
    """A tool's name and arguments, with the host's id for the call."""

    tool: str
    arguments: dict[str, Any]
    id: str | None
    request: Any = None  # the HTTP request that carried it, if one did

    def run(self, find_session: Callable[[str, object, str | None], Session]) -> Reply:
        """Run the tool in the session that `find_session` returns for (tool, arguments, id).

        Raises:
            InputError: If there is no such tool, or its arguments are invalid.
        """
        if self.tool not in TOOLS:
            raise InputError("unknown_tool", f"There is no such tool. Use: {', '.join(TOOLS)}.")
        session = find_session(self.tool, self.arguments, self.id)
        return TOOLS[self.tool].call(session, self.arguments)
