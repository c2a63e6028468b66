"""Plays an agent host: fires hooks with payloads of the captured shape, and calls the server."""

import json
import uuid
from pathlib import Path

from mcp_support import converse
from onrecord import Vault
from onrecord.hosts.hook import Hook
from onrecord.mcp.server import create_server

PAYLOADS = Path(__file__).parent / "hosts" / "payloads"

_CLAUDE_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "SessionEnd",
)
_GEMINI_EVENTS = (
    "SessionStart",
    "BeforeAgent",
    "BeforeTool",
    "AfterTool",
    "AfterAgent",
    "SessionEnd",
)


def captured(host, name):
    return json.loads((PAYLOADS / host / f"{name}.json").read_bytes())


def fire(host, folder, payload):
    hook = Hook(host, str(folder), "ana")
    try:
        return hook.answer(lambda: json.dumps(payload).encode())
    finally:
        hook.close()


def context_of(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def verdict_of(reply):
    """The decision and its reason, in any host's spelling."""
    specific = reply.get("hookSpecificOutput", {})
    decision = specific.get("permissionDecision") or reply.get("decision")
    return decision, specific.get("permissionDecisionReason") or reply.get("reason")


class HostSession:
    """One session of Claude Code, Codex or Gemini CLI."""

    def __init__(self, host, folder, workspace, session_id=None):
        self.host, self.folder, self.workspace = host, folder, workspace
        self.id = session_id or str(uuid.uuid4())
        names = _GEMINI_EVENTS if host == "gemini" else _CLAUDE_EVENTS
        self._events = dict(
            zip(("start", "prompt", "before", "after", "stop", "end"), names, strict=True)
        )
        self._turn = None

    def fire(self, event, **fields):
        payload = captured(self.host, self._events.get(event, event))
        for key in ("mcp_context", "mcp_server", "prompt_id", "timestamp"):
            payload.pop(key, None)
        turn = {"prompt_id": self._turn} if self._turn else {}
        return self.send(
            payload | {"session_id": self.id, "cwd": str(self.workspace)} | turn | fields
        )

    def send(self, payload):
        return fire(self.host, self.folder, payload)

    def start(self, source="startup"):
        return self.fire("start", source=source)

    def prompt(self, text):
        self._turn = str(uuid.uuid4())
        return self.fire("prompt", prompt=text)

    def stop(self, reply):
        return self.fire("stop", last_assistant_message=reply, prompt_response=reply)

    def before(self, tool, **arguments):
        return self.fire("before", tool_name=tool, tool_input=arguments)

    def use(self, tool, response="", **arguments):
        self.before(tool, **arguments)
        return self.fire("after", tool_name=tool, tool_input=arguments, tool_response=response)

    def shell(self, command):
        return self.before(
            "run_shell_command" if self.host == "gemini" else "Bash", command=command
        )

    def memory(self, tool, *, announced=True, **arguments):
        """Call one of our MCP tools, between the hooks that a host fires around it."""
        name = f"mcp_onrecord_{tool}" if self.host == "gemini" else f"mcp__onrecord__{tool}"
        call_id = str(uuid.uuid4())
        call = {"tool_name": name, "tool_input": arguments, "tool_use_id": call_id}
        key = {"claude-code": "claudecode/toolUseId", "codex": "callId"}.get(self.host)
        if announced:
            assert self.fire("before", **call) == {}
        result = call_server(
            self.folder, self.host, tool, arguments, {key: call_id} if key else None
        )
        self.fire("after", **call, tool_response=json.dumps(result))
        return result

    def trust(self):
        """What a note of the agent's own gets now."""
        return self.memory("remember", text=f"Observation {uuid.uuid4().hex[:6]} holds.")["trust"]


def call_server(folder, agent, tool, arguments, meta=None):
    with Vault.open(folder) as vault:
        server = create_server(vault.session("ana", agent=agent))
        result = converse(server, lambda client: client.call_tool(tool, arguments, meta=meta))
    return result.structured_content


def repository(path, origin=None):
    (path / ".git").mkdir(parents=True)
    remote = f'[remote "origin"]\n\turl = {origin}\n' if origin else ""
    (path / ".git" / "config").write_text(f"[core]\n{remote}", encoding="utf-8")
    return path
