"""The `HostAdapter` for Cursor, based on Cursor's documentation."""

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
    "afterAgentResponse": Moment.STOP,
    "sessionEnd": Moment.END,
}
_MCP = "MCP:"
# Cursor does not name the server, so a call is taken for ours by its tool and arguments.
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
    event = payloads.read_event({**payload, "session_id": session_id}, _MOMENTS)
    if event is None:
        return None
    listed = payload.get("workspace_roots")
    roots = (
        [r for r in listed if isinstance(r, str) and payloads.absolute(r)]
        if isinstance(listed, list)
        else []
    )
    event = event.replace(roots=tuple(roots), fresh=event.moment is Moment.START)
    if event.moment is Moment.PROMPT:
        return payloads.with_prompt(event, payload.get("prompt"))
    if event.moment not in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return event.replace(text=text(payload, "text"))
    # Shell and MCP calls also fire hooks of their own, which can ask the user.
    name = text(payload, "tool_name")
    twice = event.name == "preToolUse" and (name == "Shell" or name.startswith(_MCP))
    return None if twice else event.replace(call=_call(event, payload))


def inform(event: HookEvent, context: str | None, notice: str | None) -> Reply:
    """Return the reply that gives `context` to the model and `notice` to the user.

    At the start only the model can be addressed, so the notice goes there too. Before a tool call
    only
    the notice is sent.
    """
    if event.moment is Moment.BEFORE_TOOL:
        return {"user_message": notice} if notice else {}
    combined = "\n".join(filter(None, (context, notice and f"For the user: {notice}")))
    return {"additional_context": combined} if combined else {}


def stop_call(event: HookEvent, reason: str) -> Reply:
    """Return the reply that asks about a tool call, or denies it in a hook that cannot ask."""
    permission = "deny" if event.name == "preToolUse" else "ask"
    return {"permission": permission, "user_message": reason, "agent_message": reason}


def _call(event: HookEvent, payload: Payload) -> ToolCall:
    if event.name == "beforeShellExecution":
        return ToolCall(name="Shell", arguments={"command": text(payload, "command")})
    name, arguments = text(payload, "tool_name"), _decoded(payload.get("tool_input"))
    tool = name.removeprefix(_MCP)
    if event.name != "beforeMCPExecution" and tool == name:
        return ToolCall(
            name=name, arguments=arguments, response=_decoded(payload.get("tool_output"))
        )
    needed = _OUR_TOOLS.get(tool)
    ours = needed == "" or (isinstance(arguments, dict) and needed in arguments)
    # Where the payload says how the server is reached, that settles it.
    ours = (
        ours and not payload.get("url") and SERVER_NAME in (text(payload, "command") or SERVER_NAME)
    )
    return ToolCall(
        name=f"mcp__{tool}",
        arguments=arguments,
        memory_tool=tool if ours else None,
        response=_decoded(payload.get("tool_output")),
    )


def _decoded(value: object) -> object:
    """Return a string's parsed JSON, or the value unchanged if it is not JSON text."""
    inner = payloads.decoded(value) if isinstance(value, str) else None
    return value if inner is None else inner
