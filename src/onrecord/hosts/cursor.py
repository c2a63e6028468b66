"""The `HostAdapter` for Cursor, based on its documentation and on the hook runner in its SDK.

A reply without `permission` leaves the decision to Cursor, so no reply ever needs to approve.
"""

from onrecord.hosts import payloads
from onrecord.hosts.payloads import Payload, Reply, text
from onrecord.model.hooks import SERVER_NAME, HookEvent, Moment, ToolCall

_MOMENTS = {
    "sessionStart": Moment.START,
    "beforeSubmitPrompt": Moment.PROMPT,
    "preToolUse": Moment.BEFORE_TOOL,
    "beforeShellExecution": Moment.BEFORE_TOOL,
    "beforeMCPExecution": Moment.BEFORE_TOOL,
    "postToolUse": Moment.AFTER_TOOL,
    "postToolUseFailure": Moment.AFTER_TOOL,
    "afterAgentResponse": Moment.STOP,
    "sessionEnd": Moment.END,
}
_MCP = "MCP:"
# The editor puts the settings' scope before a server's name.
_OUR_SERVERS = (SERVER_NAME, f"user-{SERVER_NAME}")
# Only `beforeMCPExecution` names the server, so a call is also known by its tool and arguments.
_OUR_TOOLS = {
    "remember": "text",
    "recall": "query",
    "revise": "id",
    "request_forget": "id",
    "set_state": "fact",
    "handoff": "",
    "load": "",
    "consolidate": "",
}


def read(payload: Payload) -> HookEvent | None:
    """Parse a Cursor payload into an event, or return None if it is to be ignored."""
    session_id = text(payload, "conversation_id") or text(payload, "session_id")
    known = {"session_id": session_id, "cwd": _folder(text(payload, "cwd"))}
    event = payloads.read_event({**payload, **known}, _MOMENTS)
    # A call that was refused has read and written nothing.
    if event is None or payload.get("failure_type") == "permission_denied":
        return None
    listed = payload.get("workspace_roots")
    roots = filter(None, map(_folder, listed if isinstance(listed, list) else ()))
    event = event.replace(roots=tuple(roots), fresh=event.moment is Moment.START)
    if event.moment is Moment.PROMPT:
        return payloads.with_prompt(event, payload.get("prompt"))
    if event.moment not in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return event.replace(text=text(payload, "text"))
    # Shell and MCP calls also fire hooks of their own, which say more about them.
    name = text(payload, "tool_name")
    twice = event.name == "preToolUse" and (name == "Shell" or name.startswith(_MCP))
    return None if twice else event.replace(call=_call(event, payload))


def inform(event: HookEvent, context: str | None, notice: str | None) -> Reply:
    """Return the reply that gives `context` to the model and `notice` to the user.

    At the start only the model can be addressed, so the notice goes there too. Before a tool call
    only the notice is sent.
    """
    if event.moment is Moment.BEFORE_TOOL:
        return {"user_message": notice} if notice else {}
    combined = payloads.with_notice(context, notice)
    return {"additional_context": combined} if combined else {}


def stop_call(event: HookEvent, reason: str) -> Reply:
    """Return the reply that denies a tool call.

    Cursor accepts "ask", but then runs an MCP call unasked, and in some versions a command too.
    """
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


def _folder(given: object) -> str | None:
    """Return an absolute path, or None. On Windows, Cursor writes `C:/api` as `/C:/api`."""
    if not isinstance(given, str):
        return None
    on_drive = given.startswith("/") and given[2:3] == ":"
    return (on_drive and payloads.absolute(given[1:])) or payloads.absolute(given)


def _call(event: HookEvent, payload: Payload) -> ToolCall:
    if event.name == "beforeShellExecution":
        return ToolCall(name="Shell", arguments={"command": text(payload, "command")})
    name = text(payload, "tool_name")
    call = ToolCall(
        name=name,
        arguments=_decoded(payload.get("tool_input")),
        response=_decoded(payload.get("tool_output", payload.get("error_message"))),
        failed=event.name == "postToolUseFailure",
    )
    if event.name != "beforeMCPExecution" and not name.startswith(_MCP):
        return call
    tool = name.removeprefix(_MCP)
    needed = _OUR_TOOLS.get(tool)
    fits = needed == "" or (isinstance(call.arguments, dict) and needed in call.arguments)
    ours = fits and _may_be_our_server(payload)
    return call.replace(name=f"mcp__{tool}", memory_tool=tool if ours else None)


def _may_be_our_server(payload: Payload) -> bool:
    """Return whether all that the payload says of an MCP server fits onrecord's."""
    return (
        (text(payload, "mcp_server_name") or SERVER_NAME) in _OUR_SERVERS
        and SERVER_NAME in (text(payload, "command") or SERVER_NAME)
        and not payload.get("url")
    )


def _decoded(value: object) -> object:
    """Return a string's parsed JSON, or the value unchanged if it is not JSON text."""
    inner = payloads.decoded(value) if isinstance(value, str) else None
    return value if inner is None else inner
