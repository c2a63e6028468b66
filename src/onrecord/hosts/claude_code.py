"""The `HostAdapter` for Claude Code."""

import os
import re

from onrecord.hooks.splices import UNKNOWN, with_splice
from onrecord.hosts import input_history, payloads
from onrecord.hosts.payloads import Payload, Reply, text
from onrecord.model.hooks import (
    PLUGIN_SERVER,
    PLUGIN_TOOLS,
    SERVER_NAME,
    HookEvent,
    Moment,
    ToolCall,
)

inform = payloads.context_reply

# In the other modes a classifier takes part in the decision, or the user has said not to be asked.
_USER_DECIDES = ("", "default", "acceptEdits")
_FROM_ELSEWHERE = r"(?m)^\s*<(?:(?:agent|cross-session|teammate)-message|channel source)\b"


def read(payload: Payload) -> HookEvent | None:
    """Parse a Claude Code payload into an event, or return None if it is to be ignored."""
    if _is_another_host(payload):
        return None
    root = os.environ.get("CLAUDE_PROJECT_DIR")
    event = payloads.read_event(payload, payloads.MOMENTS, root=root)
    if event is None:
        return None
    event = event.replace(turn=text(payload, "prompt_id") or None)
    event = event.replace(skips_prompts=text(payload, "permission_mode") == "bypassPermissions")
    if event.moment is Moment.PROMPT:
        return _prompt(event, payload)
    if event.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return _tool(event, payload)
    if event.moment is Moment.STOP:
        # The model answers a `!` line in a turn of its own, for which no prompt hook fires.
        typed = input_history.typed_in_claude_code(event.session_id)
        event = with_splice(
            event, input_history.claude_code_shell_lines(typed) if typed else UNKNOWN
        )
    return event.replace(text=text(payload, "last_assistant_message"))


def stop_call(event: HookEvent, reason: str) -> Reply:
    """Return the reply that asks the user about a tool call.

    Without a user to ask, Claude Code refuses the call and gives the model the reason.
    """
    return payloads.permission_reply(event, "ask", reason)


def _prompt(event: HookEvent, payload: Payload) -> HookEvent:
    """Return the event with its prompt, who sent it, and what commands and shell lines added."""
    event = payloads.with_prompt(event, payload.get("prompt"))
    # Nothing but its opening tag tells a background subagent's result from a prompt.
    if "<task-notification>" in event.text or "agent_id" in payload:
        return event.replace(relayed=True)
    if "<" in event.text and re.search(_FROM_ELSEWHERE, event.text):
        return event.replace(template=True, splices_outside=True)
    if event.text.lstrip().startswith("/"):
        from onrecord.hosts.claude_commands import from_prompt

        event = with_splice(event, from_prompt(event.text, event))
    typed = input_history.typed_in_claude_code(event.session_id)
    return with_splice(event, input_history.claude_code_shell_lines(typed or ()))


def _tool(event: HookEvent, payload: Payload) -> HookEvent:
    """Return the event with its tool call, and with what a skill adds to the context."""
    call = _call(payload)
    event = event.replace(
        call=call,
        user_decides=text(payload, "permission_mode") in _USER_DECIDES,
        # A plan that is pasted into a cleared context fires no prompt hook. Its turn has no id,
        # which is also so in old versions, but there the user has typed something.
        by_model=not event.turn and input_history.typed_in_claude_code(event.session_id) == [],
    )
    if call.name != "Skill":
        return event
    from onrecord.hosts.claude_commands import from_skill

    given = call.arguments if isinstance(call.arguments, dict) else {}
    return with_splice(event, from_skill(text(given, "skill"), text(given, "args"), event))


def _call(payload: Payload) -> ToolCall:
    """Parse a tool call, checking its server, if that is named, before taking it for ours.

    A project's server can be so named that its tools are spelled like ours, or like our plugin's.
    """
    in_plugin = text(payload, "tool_name").startswith(PLUGIN_TOOLS)
    call = payloads.read_call(payload, PLUGIN_TOOLS) if in_plugin else payloads.read_call(payload)
    ours = {"name": PLUGIN_SERVER, "source": "plugin"} if in_plugin else {"name": SERVER_NAME}
    server = payload.get("mcp_server")
    other = isinstance(server, dict) and any(server.get(key) != ours[key] for key in ours)
    return call.replace(memory_tool=None) if other else call


def _is_another_host(payload: Payload) -> bool:
    """Return whether Cursor or Copilot CLI ran this hook. They run Claude Code's hooks too."""
    other = "CURSOR_VERSION" in os.environ or "COPILOT_PROJECT_DIR" in os.environ
    return (other and "CLAUDE_CODE_SESSION_ID" not in os.environ) or "cursor_version" in payload
