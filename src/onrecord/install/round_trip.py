"""Runs a configured command as a host would. Nothing is written to anyone's memory."""

import json
import os
import subprocess
import tempfile
from typing import Any, TextIO, cast

import anyio
from mcp.client.stdio import get_default_environment, stdio_client
from mcp.types import CallToolResult, TextContent

from mcp import Client, MCPError, StdioServerParameters
from onrecord.install import command_lines
from onrecord.install.hook_entries import TIMEOUT_SECONDS, Hooks
from onrecord.install.launch import ConfiguredCommand
from onrecord.model.display import gist
from onrecord.model.hosts import HOSTS, native_shell
from onrecord.model.recall import FENCE
from onrecord.model.sessions import TRIAL_PREFIX

_SERVER_SECONDS = 30
_QUOTED = 300
_QUIET_POWERSHELL = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "NO_COLOR": "1"}


def hook_fault(call: ConfiguredCommand, hooks: Hooks) -> str | None:
    """Start and end a session through a hook, and return what went wrong.

    The result is None if the start hook returned memory.
    """
    session = f"{TRIAL_PREFIX}{os.urandom(8).hex()}"
    with tempfile.TemporaryDirectory() as folder:
        start, end = hooks.empty_session(session, folder)
        try:
            started = _run_hook(call, start, folder)
            _run_hook(call, end, folder)
        except subprocess.TimeoutExpired:
            return f"It gave no answer within {TIMEOUT_SECONDS} seconds."
        except OSError as error:
            return f"It could not be started: {error.strerror}."
    if started.returncode:
        return f"It ended with status {started.returncode}. {_last_line(started.stderr)}".strip()
    reply = _reply(started.stdout)
    context = hooks.context(reply)
    if f"<{FENCE}>" in str(context):
        return None
    notice = reply.get("systemMessage") or context or started.stderr or started.stdout
    return f"It gave no memory. {_last_line(str(notice))}".strip()


def server_fault(call: ConfiguredCommand) -> str | None:
    """Start an MCP server, call `recall`, and return what went wrong, or None."""
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log,
    ):
        command, *arguments = call.words
        server = StdioServerParameters(command=command, args=arguments, cwd=folder)
        try:
            result = anyio.run(_recall, stdio_client(server, errlog=cast(TextIO, log)))
        except (ExceptionGroup, MCPError, OSError):
            log.seek(0)
            return f"It did not answer. {_last_line(log.read())}".strip()
    said = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
    return f"Recall failed. {_last_line(said)}" if result.is_error else None


async def _recall(transport: Any) -> CallToolResult:
    """Call `recall` with a random query, so that no record is logged as read."""
    with anyio.fail_after(_SERVER_SECONDS):
        async with Client(transport) as client:
            return await client.call_tool("recall", {"query": os.urandom(8).hex()})


def _run_hook(
    call: ConfiguredCommand, payload: object, folder: str
) -> subprocess.CompletedProcess[str]:
    """Run a hook command on one payload, in its host's shell and a minimal environment.

    That keeps out the variables of any host that `doctor` itself is running inside.
    """
    host = HOSTS.get("".join(call.verb[-1:]))
    dialect = call.dialect or (host.shell if host else native_shell())
    return subprocess.run(
        command_lines.in_shell(call.line, dialect) if call.line else call.words,
        input=json.dumps(payload),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        cwd=folder,
        env=get_default_environment() | _QUIET_POWERSHELL,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def _reply(output: str) -> dict[str, Any]:
    """Parse a hook's output as a JSON object, or return {} if it is not one."""
    try:
        reply = json.loads(output)
    except ValueError:
        return {}
    return reply if isinstance(reply, dict) else {}


def _last_line(text: str) -> str:
    return gist(text.strip().rpartition("\n")[2], _QUOTED)
