"""Serves the tools with the official SDK.

The low-level server is used because every reply, even to bad arguments, must carry our notice.
"""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import anyio
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from mcp import types
from onrecord import InputError, OnrecordError, Session
from onrecord.mcp.replies import Reply, error_reply
from onrecord.mcp.tools import INSTRUCTIONS, TOOLS, Tool
from onrecord.model.value import Value
from onrecord.vault.sessions.linking import SessionFinder

# Where Claude Code and Codex put the id under which their hooks saw the call.
CALL_IDS = ("claudecode/toolUseId", "callId")


class Call(Value):
    tool: str
    arguments: dict[str, Any]
    id: str | None
    request: Any = None  # the HTTP request that carried it, if one did

    def run(self, find_session: Callable[[str, object, str | None], Session]) -> Reply:
        if self.tool not in TOOLS:
            raise InputError("unknown_tool", f"There is no such tool. Use: {', '.join(TOOLS)}.")
        session = find_session(self.tool, self.arguments, self.id)
        return TOOLS[self.tool].call(session, self.arguments)


def create_server(session: Session) -> Server[Any]:
    """`session` serves the calls that no hook has announced."""
    sessions = SessionFinder(session)
    return server_of(lambda call: call.run(sessions.for_call))


def server_of(answer: Callable[[Call], Reply]) -> Server[Any]:
    """`answer` runs in a worker thread."""

    async def list_tools(
        _: ServerRequestContext[Any], __: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_declared(name, tool) for name, tool in TOOLS.items()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        meta: Mapping[str, Any] = context.meta or {}
        call_id = next((meta[key] for key in CALL_IDS if isinstance(meta.get(key), str)), None)
        call = Call(
            tool=params.name, arguments=params.arguments or {}, id=call_id, request=context.request
        )
        try:
            reply = await anyio.to_thread.run_sync(answer, call)
        except OnrecordError as error:
            reply = error_reply(error)
        return types.CallToolResult(
            content=[types.TextContent(text=reply.text)],
            structured_content=reply.data,
            is_error=reply.failed,
        )

    return Server(
        "onrecord",
        version=version("onrecord"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(server: Server[Any]) -> None:
    """Returns when the client closes standard input."""

    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)


def _declared(name: str, tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only,
        destructive_hint=None if tool.read_only else False,
        open_world_hint=False,
    )
    return types.Tool(
        name=name, description=tool.description, input_schema=tool.schema, annotations=hints
    )
