"""Claude Code."""

import os

from onrecord.hosts import payloads
from onrecord.hosts.payloads import Payload, Reply, text
from onrecord.model.hooks import HookEvent, Moment

inform = payloads.context_reply


def read(payload: Payload) -> HookEvent | None:
    if _is_cursor(payload):
        return None
    root = os.environ.get("CLAUDE_PROJECT_DIR")
    event = payloads.read_event(payload, payloads.MOMENTS, root=root)
    if event is None:
        return None
    event = event.replace(turn=text(payload, "prompt_id") or None)
    event = event.replace(skips_prompts=text(payload, "permission_mode") == "bypassPermissions")
    if event.moment is Moment.PROMPT:
        # Nothing but its opening tag tells a background subagent's result from a prompt.
        relayed = "<task-notification>" in text(payload, "prompt") or "agent_id" in payload
        return payloads.with_prompt(event, payload.get("prompt")).replace(relayed=relayed)
    if event.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return event.replace(call=payloads.read_call(payload))
    return event.replace(text=text(payload, "last_assistant_message"))


def stop_call(event: HookEvent, reason: str) -> Reply:
    """Without a user to ask, Claude Code refuses the call and gives the model the reason."""
    return payloads.permission_reply(event, "ask", reason)


def _is_cursor(payload: Payload) -> bool:
    """Cursor runs Claude Code's hooks as well as its own."""
    only_cursor = "CURSOR_VERSION" in os.environ and "CLAUDE_CODE_SESSION_ID" not in os.environ
    return only_cursor or "cursor_version" in payload
