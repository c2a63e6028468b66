"""The `HostAdapter` for GitHub Copilot CLI, whose hooks are registered under Claude Code's names.

No hook is given the final reply, and none can address the user.
"""

import os
import re
from contextlib import suppress
from datetime import datetime

from onrecord.hosts import payloads
from onrecord.hosts.payloads import Payload, Reply, text
from onrecord.model.hooks import SERVER_NAME, HookEvent, Moment, ToolCall

_MOMENTS = payloads.MOMENTS | {"PreCompact": Moment.COMPACT}
# The tools that it does not rename, each with the name that `tools.toml` knows its like by.
_RENAMED = {
    **{
        f"{verb}_{shell}": "bashoutput"
        for verb in ("list", "read", "stop")
        for shell in ("bash", "powershell")
    },
    "fetch_copilot_cli_documentation": "get_internal_docs",
    "manage_schedule": "croncreate",
    "read_agent": "wait_agent",
    "sql": "todowrite",  # the session's own scratch tables
    "task_complete": "complete_task",
    "write_agent": "send_message",
}
_EXIT_LINE = r"<shellId: [^<>\n]* exit code (-?\d+)>\s*\Z"


def read(payload: Payload) -> HookEvent | None:
    """Parse a Copilot CLI payload into an event, or return None if it is to be ignored."""
    if "VSCODE_PID" in os.environ and "COPILOT_CLI" not in os.environ:
        return None  # VS Code's own agent, which may run these hooks too
    # A subagent has a session id of its own.
    session_id = text(payload, "parent_agent_id") or text(payload, "session_id")
    root = os.environ.get("COPILOT_PROJECT_DIR")
    event = payloads.read_event({**payload, "session_id": session_id}, _MOMENTS, root=root)
    if event is None:
        return None
    if event.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return event.replace(call=_call(payload))
    if event.subagent:
        return None  # its prompt and its end lie within the user's turn
    with suppress(ValueError):
        event = event.replace(at=datetime.fromisoformat(text(payload, "timestamp")).timestamp())
    if event.moment is Moment.PROMPT:
        from onrecord.hosts.copilot_prompts import read_prompt

        return read_prompt(event, payload.get("prompt"))
    return event.replace(fresh=event.fresh or text(payload, "source") == "new")


def inform(_: HookEvent, context: str | None, notice: str | None) -> Reply:
    """Return the reply that gives the model `context`, and `notice` to pass on to the user."""
    combined = payloads.with_notice(context, notice)
    return {"additionalContext": combined} if combined else {}


def stop_call(_: HookEvent, reason: str) -> Reply:
    """Return the reply that asks the user about a tool call, even if all tools are allowed.

    Without a user to ask, Copilot CLI refuses the call and gives the model the reason.
    """
    return {"permissionDecision": "ask", "permissionDecisionReason": reason}


def _call(payload: Payload) -> ToolCall:
    """Parse a tool call. A command that fails is a success to the host, but for its last line."""
    call = payloads.read_call(payload, f"{SERVER_NAME}-")
    result = payload.get("tool_result")
    if isinstance(result, dict):
        output = text(result, "text_result_for_llm")
        if call.name == "Bash" and (ending := re.search(_EXIT_LINE, output)):
            output, call = output[: ending.start()], call.replace(failed=ending[1] != "0")
        call = call.replace(response=output)
    return call.replace(name=_RENAMED.get(call.name, call.name))
