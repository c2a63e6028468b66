"""Serves the tools over stdio, and relays each call to a team server.

This way no host's settings hold a token, and a host starts as usual while the server is down.
"""

from collections.abc import Callable
from contextlib import closing
from typing import Annotated, Any, TypedDict

from mcp.server.lowlevel import Server

from onrecord import Basis, InputError, Outcome, Reason, Status, Trust
from onrecord.mcp.calls import McpCall
from onrecord.mcp.replies import Reply, outcome_reply
from onrecord.mcp.server import CALL_IDS, server_of
from onrecord.mcp.tools import TOOLS
from onrecord.model.tokens import TokenKind
from onrecord.team.exclusions import LaptopExclusions
from onrecord.team.server_connection import MCP_PATH, ServerConnection
from onrecord.team.server_link import read_link

_TIMEOUT_SECONDS = 30.0


class _Text(TypedDict):
    text: str


class _Result(TypedDict):
    content: Annotated[list[_Text], len]
    structuredContent: dict[str, Any]


def create_relay(folder: str, agent: str, is_off: Callable[[], bool] = bool) -> Server[Any]:
    """Return an MCP server that relays an agent's calls to the folder's team server.

    Args:
        is_off: Called before each tool call, which is refused if it returns True.
    """
    return server_of(lambda call: _relayed(folder, agent, call), is_off)


def _relayed(folder: str, agent: str, call: McpCall) -> Reply:
    """Send one call to the team server, and return its reply.

    The link is read each time, so that renewing its tokens needs no restart.
    """
    exclusions = LaptopExclusions(folder)
    if exclusions.mistake:
        raise exclusions.mistake
    if exclusions.match(call.arguments):
        return _excluded(call.tool)
    link = read_link(folder)
    meta = {"_meta": {CALL_IDS[0]: call.id}} if call.id else {}
    params = {"name": call.tool, "arguments": call.arguments, **meta}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    with closing(
        ServerConnection(link, link.token(agent, TokenKind.AGENT), _TIMEOUT_SECONDS)
    ) as server:
        result = server.expect(server.post(MCP_PATH, request), {"result": _Result})["result"]
    text, data = result["content"][0]["text"], result["structuredContent"]
    return Reply(text=text, data=data, failed=bool(result.get("isError")))


def _excluded(tool: str) -> Reply:
    """Refuse a call that holds excluded text. A write gets the reply that a local vault gives."""
    if tool not in TOOLS or TOOLS[tool].read_only:
        raise InputError(
            "excluded",
            "This matches one of the owner's exclusion patterns, so it was not sent to the team "
            "server. Leave that part out.",
        )
    refusal = Outcome(
        id=None,
        status=Status.REJECTED,
        trust=Trust.REPORTED,
        basis=Basis.UNWATCHED,
        reasons=(Reason.EXCLUDED,),
    )
    return outcome_reply(refusal)
