"""The `HostAdapter` for Codex.

Codex drops a whole reply if it has a key that Codex does not know.
"""

import os

from onrecord.hosts import payloads
from onrecord.hosts.payloads import Payload, Reply, text
from onrecord.model.hooks import HookEvent, Moment

inform = payloads.context_reply


def read(payload: Payload) -> HookEvent | None:
    """Parse a Codex payload into an event, or return None if it is to be ignored."""
    event = payloads.read_event(payload, payloads.MOMENTS)
    if event is None:
        return None
    if event.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return event.replace(call=payloads.read_call(payload))
    if _is_memory_agent(payload):
        return None
    if event.moment is Moment.PROMPT:
        prompted = payloads.with_prompt(event, payload.get("prompt"))
        return prompted.replace(relayed=bool(payload.get("agent_id")))
    return event.replace(text=text(payload, "last_assistant_message"))


def stop_call(event: HookEvent, reason: str) -> Reply:
    """Return the reply that denies a tool call.

    Codex takes "ask" for a failed hook, and runs the tool.
    """
    return payloads.permission_reply(event, "deny", reason)


def _is_memory_agent(payload: Payload) -> bool:
    """Return whether the payload is from Codex's own memory consolidation agent.

    That agent would copy onrecord's memory into Codex's files.
    """
    in_memories = os.path.basename(text(payload, "cwd").rstrip("/\\")) == "memories"
    return in_memories and not payload.get("transcript_path")
