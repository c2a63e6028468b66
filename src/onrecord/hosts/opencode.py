"""The `HostAdapter` for OpenCode. Its payloads come from the plugin that `setup` writes."""

import os

from onrecord.hooks.splices import Splice, from_definition, with_splice
from onrecord.hosts import payloads
from onrecord.hosts.payloads import Payload, Reply, text
from onrecord.model.hooks import SERVER_NAME, HookEvent, Moment, ToolCall

inform = payloads.context_reply

# OpenCode's own tools, each with the name that `tools.toml` knows it by.
_BUILT_IN = {
    **{name: name for name in ("apply_patch", "bash", "edit", "glob", "grep", "lsp", "read")},
    **{name: name for name in ("skill", "task", "todowrite", "webfetch", "websearch", "write")},
    "question": "ask_user",
    "plan_exit": "exit_plan_mode",
    "invalid": "tool_search",  # stands in for a malformed call, and lists the tools
}


def read(payload: Payload) -> HookEvent | None:
    """Parse a payload of the plugin into an event, or return None if it is to be ignored."""
    event = payloads.read_event(payload, payloads.MOMENTS)
    if event is None:
        return None
    event = event.replace(splices_outside=payload.get("unseen") is True)
    if event.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return _tool(event, payload)
    if isinstance(at := payload.get("at"), int | float):
        event = event.replace(at=at)  # other plugins answer the end of a turn with a prompt
    if event.moment is Moment.PROMPT:
        from onrecord.hosts.opencode_prompts import read_prompt

        return read_prompt(event, payload)
    return event.replace(text=text(payload, "last_assistant_message"))


def stop_call(event: HookEvent, reason: str) -> Reply:
    """Return the reply that denies a tool call. A plugin has no way to ask the user."""
    return payloads.permission_reply(event, "deny", reason)


def _tool(event: HookEvent, payload: Payload) -> HookEvent:
    """Return the event with its tool call, and with the instructions that the call loaded."""
    given = payload.get("metadata")
    metadata = given if isinstance(given, dict) else {}
    call = _call(payload)
    event = event.replace(call=call.replace(failed=call.failed or bool(metadata.get("exit"))))
    if call.name == "skill" and (folder := text(metadata, "dir")):
        return with_splice(event, from_definition(os.path.join(folder, "SKILL.md"), event))
    loaded = metadata.get("loaded") if call.name == "read" else None
    files = tuple(map(str, loaded)) if isinstance(loaded, list) else ()
    return with_splice(event, Splice(files=files))


def _call(payload: Payload) -> ToolCall:
    """Parse a tool call, so that no server's tool passes for a built-in one or for onrecord's.

    OpenCode joins the names of a server and its tool with one underscore.
    """
    call = payloads.read_call(payload, f"{SERVER_NAME}_")
    return call.replace(name=_BUILT_IN.get(call.name, f"mcp__{call.name}"))
