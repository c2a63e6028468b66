"""Gemini CLI."""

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
    root = os.environ.get("GEMINI_PROJECT_DIR")
    event = payloads.read_event(payload, _MOMENTS, root=root)
    if event is None:
        return None
    if event.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return event.replace(call=_call(payload))
    with suppress(ValueError):
        event = event.replace(at=datetime.fromisoformat(text(payload, "timestamp")).timestamp())
    if event.moment is Moment.PROMPT:
        return payloads.with_prompt(event, _typed(payload.get("prompt")))
    return event.replace(text=text(payload, "prompt_response"))


def stop_call(_: HookEvent, reason: str) -> Reply:
    """Its "ask" hangs a headless run, and lets a trusted server's tool through."""
    return {"decision": "deny", "reason": reason}


def _call(payload: Payload) -> ToolCall:
    """By name alone, the tools of a server called `onrecord_x` would pass for ours."""
    call = payloads.read_call(payload, f"mcp_{SERVER_NAME}_")
    server = payload.get("mcp_context")
    other = isinstance(server, dict) and server.get("server_name") != SERVER_NAME
    return call.replace(memory_tool=None) if other else call


def _typed(prompt: object) -> object:
    """Gemini puts the hooks' context before what was typed, and attached files after it."""
    if not isinstance(prompt, str):
        return prompt
    typed = re.sub(r"\A(?:\s*<hook_context>.*?</hook_context>)+", "", prompt, flags=re.DOTALL)
    return typed.partition(_ATTACHED)[0].strip()
