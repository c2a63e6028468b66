"""Serves the tools with the official SDK.

The low-level server is used because every reply, even to bad arguments, must carry our notice.
"""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Any

import anyio
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from mcp import types
from onrecord import OnrecordError, Session
from onrecord.mcp.calls import McpCall
from onrecord.mcp.elicitation import Elicitor
from onrecord.mcp.replies import Reply, error_reply
from onrecord.mcp.tools import INSTRUCTIONS, TOOLS, Tool
from onrecord.vault.workspace.off_switch import off_refusal

# Where Claude Code and Codex put the id under which their hooks saw the call.
CALL_IDS = ("claudecode/toolUseId", "callId")

_Respond = Callable[
    [McpCall, ServerRequestContext[Any], types.CallToolRequestParams],
    Awaitable[Reply | types.InputRequiredResult],
]


def create_server(session: Session, is_off: Callable[[], bool] = bool) -> Server[Any]:
    """Return the MCP server for a local vault.

    Args:
        session: The session that serves the calls that no hook has announced.
        is_off: Called before each tool call, which is refused if it returns True.
    """
    return _server(Elicitor(session).answer, is_off)


def server_of(
    answer: Callable[[McpCall], Reply],
    is_off: Callable[[], bool] = bool,
    in_thread: Callable[..., Awaitable[Reply]] = anyio.to_thread.run_sync,
) -> Server[Any]:
    """Return a server that never asks the user anything. `in_thread` runs `answer` on a call."""
    return _server(lambda call, *_: in_thread(answer, call), is_off)


def _server(respond: _Respond, is_off: Callable[[], bool]) -> Server[Any]:
    async def list_tools(
        _: ServerRequestContext[Any], __: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_declared(name, tool) for name, tool in TOOLS.items()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        meta: Mapping[str, Any] = context.meta or {}
        call_id = next((meta[key] for key in CALL_IDS if isinstance(meta.get(key), str)), None)
        call = McpCall(
            tool=params.name, arguments=params.arguments or {}, id=call_id, request=context.request
        )
        try:
            reply = error_reply(off_refusal()) if is_off() else await respond(call, context, params)
        except OnrecordError as error:
            reply = error_reply(error)
        if not isinstance(reply, Reply):
            return reply
        return types.CallToolResult(
            content=[types.TextContent(text=reply.text)],
            structured_content=reply.data,
            is_error=reply.failed,
        )

    return Server(
        "onrecord",
        version=version("onrecord"),
        instructions=INSTRUCTIONS,
        # Otherwise the SDK lists all the tools for each call over HTTP, to check its headers.
        get_tool_input_schema=lambda name: TOOLS[name].schema if name in TOOLS else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(server: Server[Any]) -> None:
    """Run a server over stdio until the client closes standard input."""

    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)


def _declared(name: str, tool: Tool) -> types.Tool:
    """Return a tool's declaration for `tools/list`."""
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only,
        destructive_hint=None if tool.read_only else False,
        open_world_hint=False,
    )
    return types.Tool(
        name=name, description=tool.description, input_schema=tool.schema, annotations=hints
    )
