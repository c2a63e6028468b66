"""The `HostAdapter` for Gemini CLI."""

import os
import re
from contextlib import suppress
from datetime import datetime

from onrecord.hosts import payloads
from onrecord.hosts.payloads import Payload, Reply, text
from onrecord.model.hooks import SERVER_NAME, HookEvent, Moment, ToolCall

inform = payloads.context_reply

_MOMENTS = {
    "SessionStart": Moment.START,
    "BeforeAgent": Moment.PROMPT,
    "BeforeTool": Moment.BEFORE_TOOL,
    "AfterTool": Moment.AFTER_TOOL,
    "AfterAgent": Moment.STOP,
    "SessionEnd": Moment.END,
}
_ATTACHED = "--- Content from referenced files ---"


def read(payload: Payload) -> HookEvent | None:
    """Parse a Gemini CLI payload into an event, or return None if it is to be ignored."""
    root = os.environ.get("GEMINI_PROJECT_DIR")
    event = payloads.read_event(payload, _MOMENTS, root=root)
    if event is None:
        return None
    if event.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return event.replace(call=_call(payload))
    with suppress(ValueError):
        event = event.replace(at=datetime.fromisoformat(text(payload, "timestamp")).timestamp())
    if event.moment is Moment.PROMPT:
        return _prompt(event, payload)
    return event.replace(text=text(payload, "prompt_response"))


def stop_call(_: HookEvent, reason: str) -> Reply:
    """Return the reply that denies a tool call.

    In Gemini CLI, "ask" hangs a headless run, and lets a trusted server's tool through.
    """
    return {"decision": "deny", "reason": reason}


def _call(payload: Payload) -> ToolCall:
    """Parse a tool call, checking the server's name before treating it as a memory tool.

    By the tool's name alone, the tools of a server called `onrecord_x` would pass for onrecord's.
    """
    call = payloads.read_call(payload, f"mcp_{SERVER_NAME}_")
    server = payload.get("mcp_context")
    other = isinstance(server, dict) and server.get("server_name") != SERVER_NAME
    return call.replace(memory_tool=None) if other else call


def _prompt(event: HookEvent, payload: Payload) -> HookEvent:
    """Return the event with the typed prompt, or with a custom command's expansion.

    Gemini CLI puts the hooks' context before what was typed, and attached files after it.
    """
    from onrecord.hooks.splices import with_splice
    from onrecord.hosts.gemini_commands import read_expansion
    from onrecord.hosts.input_history import gemini_shell_lines, typed_in_gemini

    prompt, transcript = payload.get("prompt"), text(payload, "transcript_path")
    if not isinstance(prompt, str):
        return payloads.with_prompt(event, prompt)
    prompt = re.sub(r"\A(?:\s*<hook_context>.*?</hook_context>)+", "", prompt, flags=re.DOTALL)
    typed = typed_in_gemini(event.session_id, transcript)
    expansion = read_expansion(prompt, "".join(typed[-1:]), event)
    if expansion is None:
        event = payloads.with_prompt(event, prompt.partition(_ATTACHED)[0].strip())
    else:
        event = with_splice(event.replace(text=prompt.strip(), template=True), expansion)
    return with_splice(event, gemini_shell_lines(typed, transcript))
