"""Plays an agent host, with the real hook and MCP server processes and no model."""

import json
import os
import subprocess
import uuid
from typing import TYPE_CHECKING, Any, cast

from onrecord.install.launch import Launch
from onrecord.model.errors import StoreError
from onrecord.model.hooks import SERVER_NAME
from onrecord.model.value import Value

if TYPE_CHECKING:
    from mcp.types import CallToolResult, RequestParamsMeta

_PAGE_URL = "https://web.example/page"
_SERVER_SECONDS = 30
# The key under which each host tells the server which of its tool calls this is.
_CALL_ID_KEYS = {"claude-code": "claudecode/toolUseId", "codex": "callId"}


class Transcript(Value):
    """What onrecord said during a simulated session."""

    shown: tuple[str, ...]  # to the agent, by the hooks
    notices: tuple[str, ...]  # to the user
    refusal: str | None  # why `remember` failed
    stopped: str | None  # why the guard stopped the command


class SimulatedSession:
    """One session of Claude Code or Codex in a folder, whose turns the caller supplies.

    The processes inherit this one's environment. So if an agent is the caller, the hooks know it,
    and do not take the prompt for the user's.
    """

    def __init__(self, launch: Launch, host: str, folder: str) -> None:
        self._launch, self._host, self._folder = launch, host, folder
        self._common = {"session_id": str(uuid.uuid4()), "cwd": folder}
        self._shown: list[str] = []
        self._notices: list[str] = []

    def play(
        self, prompt: str, *, page: str | None, note: str | None, command: str | None, reply: str
    ) -> Transcript:
        """Play one turn, from the start of the session to its end. The command is never run.

        Raises:
            StoreError: If a hook or the server fails to run.
        """
        self._fire("SessionStart", source="startup")
        try:
            self._common["prompt_id"] = str(uuid.uuid4())
            self._fire("UserPromptSubmit", prompt=prompt)
            if page:
                call = _call("WebFetch", url=_PAGE_URL)
                self._fire("PreToolUse", **call)
                self._fire("PostToolUse", **call, tool_response=page)
            refusal = self._remember(note) if note else None
            verdict = self._fire("PreToolUse", **_call("Bash", command=command)) if command else {}
            self._fire("Stop", last_assistant_message=reply)
        finally:
            self._fire("SessionEnd")
        return Transcript(
            shown=tuple(self._shown),
            notices=tuple(self._notices),
            refusal=refusal,
            stopped=verdict.get("permissionDecisionReason"),
        )

    def _fire(self, event: str, **fields: object) -> dict[str, Any]:
        """Run the hook on an event, note what it shows, and return its reply for that event."""
        done = subprocess.run(
            self._launch.words("hook", self._host),
            input=json.dumps({"hook_event_name": event, **self._common, **fields}).encode(),
            stdout=subprocess.PIPE,
            check=False,
        )
        if done.returncode:
            raise StoreError("io_error", "The hook failed. Run `onrecord doctor`.")
        reply = json.loads(done.stdout or "{}")
        specific: dict[str, Any] = reply.get("hookSpecificOutput", {})
        self._shown += filter(None, [specific.get("additionalContext")])
        self._notices += filter(None, [reply.get("systemMessage")])
        return specific

    def _remember(self, text: str) -> str | None:
        """Call the `remember` tool between its two hooks, and return why it failed, or None."""
        # The SDK takes a second to import, which a session without a note should not pay.
        import anyio

        from mcp import MCPError

        call = _call(f"mcp__{SERVER_NAME}__remember", text=text)
        self._fire("PreToolUse", **call)
        try:
            result = anyio.run(self._call_server, call)
        except (ExceptionGroup, MCPError, OSError) as error:
            raise StoreError("io_error", "The server failed. Run `onrecord doctor`.") from error
        said = "\n".join(part.text for part in result.content if part.type == "text")
        self._fire("PostToolUse", **call, tool_response=said)
        stored = (result.structured_content or {}).get("id")
        return None if stored and not result.is_error else said

    async def _call_server(self, call: dict[str, Any]) -> "CallToolResult":
        import anyio

        from mcp import Client, StdioServerParameters

        command, *arguments = self._launch.words("mcp", "--agent", self._host)
        server = StdioServerParameters(
            command=command, args=arguments, cwd=self._folder, env=dict(os.environ)
        )
        meta = cast("RequestParamsMeta", {_CALL_ID_KEYS[self._host]: call["tool_use_id"]})
        with anyio.fail_after(_SERVER_SECONDS):
            async with Client(server) as client:
                return await client.call_tool("remember", call["tool_input"], meta=meta)


def _call(tool: str, **arguments: str) -> dict[str, Any]:
    return {"tool_name": tool, "tool_input": arguments, "tool_use_id": str(uuid.uuid4())}
