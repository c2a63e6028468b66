"""Parses the payload fields, and builds the replies, that several hosts share."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from onrecord.model.errors import InputError
from onrecord.model.hooks import SERVER_NAME, HookEvent, Moment, ToolCall
from onrecord.model.hosts import HOSTS

Payload = Mapping[str, Any]
Reply = dict[str, Any]

# The names that Claude Code and Codex share.
MOMENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "PostToolUseFailure": Moment.AFTER_TOOL,
    "Stop": Moment.STOP,
    "SessionEnd": Moment.END,
}

# The prefix is not enough, since another server's name may start with that of ours.
MEMORY_TOOLS = frozenset(
    (
        "consolidate",
        "handoff",
        "load",
        "recall",
        "remember",
        "request_forget",
        "revise",
        "set_state",
    )
)

# How Claude Code and Codex open the prompt that hands an approved plan to a fresh context.
_PASTED_PLANS = (
    "Implement the following plan:",
    "Read the approved plan at ",
    "A previous agent produced the plan below",
)
_MOST_DIGITS = 640  # the lowest that Python's own limit can be set to


def decoded(written: str) -> object:
    """Parse JSON, or return None if it is invalid.

    An integer too long for Python stays a string, so that it cannot keep a call from being checked.
    """
    try:
        return json.loads(written, parse_int=lambda n: int(n) if len(n) < _MOST_DIGITS else n)
    except (ValueError, RecursionError):
        return None


def text(payload: Payload, key: str) -> str:
    """Return the string under a key, or an empty string if there is none."""
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def read_event(
    payload: Payload, moments: Mapping[str, Moment], *, root: str | None = None
) -> HookEvent | None:
    """Parse the fields that every event has, or return None for an event not in `moments`.

    Raises:
        InputError: If the payload has no session id.
    """
    name = text(payload, "hook_event_name")
    if name not in moments:
        return None
    if not (session_id := text(payload, "session_id")):
        raise InputError("strange_payload", "The host sent no session id. Run `onrecord doctor`.")
    folder = absolute(text(payload, "cwd"))
    root = absolute(root or "") or folder
    return HookEvent(
        moment=moments[name],
        name=name,
        session_id=session_id,
        roots=(root,) if root else (),
        folder=folder,
        by_agent=any(os.environ.get(host.shell_variable) for host in HOSTS.values()),
        fresh=moments[name] is Moment.START and text(payload, "source") in ("startup", "clear"),
        compacted=moments[name] is Moment.START and text(payload, "source") == "compact",
        subagent=text(payload, "agent_id") or None,
    )


def read_call(payload: Payload, our_prefix: str = f"mcp__{SERVER_NAME}__") -> ToolCall:
    """Parse a payload's tool call. `our_prefix` starts the names of onrecord's own tools."""
    name = text(payload, "tool_name")
    ours = name.removeprefix(our_prefix) if name.startswith(our_prefix) else None
    return ToolCall(
        name=name,
        arguments=payload.get("tool_input"),
        id=text(payload, "tool_use_id") or None,
        memory_tool=ours if ours in MEMORY_TOOLS else None,
        response=payload.get("tool_response", payload.get("error")),
        failed=text(payload, "hook_event_name") == "PostToolUseFailure",
    )


def with_prompt(event: HookEvent, prompt: object) -> HookEvent:
    """Return the event with a prompt's text and the files that the prompt mentions.

    A host reads a file mentioned as `@path` by itself, and no tool hook fires.
    """
    if not isinstance(prompt, str):
        return event.replace(attaches_resource=True)
    paths = mentioned(prompt)
    return event.replace(
        text=prompt,
        by_model=prompt.lstrip().startswith(_PASTED_PLANS),
        attachments=paths,
        attaches_resource=any("://" in path for path in paths),
    )


def mentioned(prompt: str) -> tuple[str, ...]:
    """Return the paths and resources that are named as `@path`."""
    mentions = re.findall(r'(?<!\S)@(?:"([^"\n]+)"|((?:\\ |\S)+))', prompt) if "@" in prompt else []
    paths = (quoted or bare.replace("\\ ", " ").partition("#")[0] for quoted, bare in mentions)
    return tuple(path.rstrip(".,;:!?)") for path in paths)


def absolute(path: str) -> str | None:
    """Return the path if it is absolute and a file could have that name, or else None."""
    try:
        return path if os.path.isabs(path) and b"\0" not in os.fsencode(path) else None
    except UnicodeEncodeError:
        return None


def context_reply(event: HookEvent, context: str | None, notice: str | None) -> Reply:
    """Return the reply that gives `context` to the model and `notice` to the user."""
    specific = {"hookEventName": event.name, "additionalContext": context}
    return ({"hookSpecificOutput": specific} if context else {}) | (
        {"systemMessage": notice} if notice else {}
    )


def with_notice(context: str | None, notice: str | None) -> str:
    """Return `context` and a notice to pass on, for a hook that can address only the model."""
    return "\n".join(filter(None, (context, notice and f"For the user: {notice}")))


def permission_reply(event: HookEvent, decision: str, reason: str) -> Reply:
    """Return the reply that gives a decision on a tool call, such as "ask" or "deny"."""
    verdict = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event.name, **verdict}}
