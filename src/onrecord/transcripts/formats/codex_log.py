"""Reads Codex's logs, `sessions/<year>/<month>/<day>/rollout-*.jsonl`, one for each thread.

Prompts and replies are read from the log's events, because its messages to the model also hold all
that the client injects in the user's role.
"""

import glob
import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from onrecord.hosts.payloads import absolute, decoded, text
from onrecord.model.hooks import ToolCall
from onrecord.transcripts.log_lines import Row, joined, part, time_of
from onrecord.transcripts.pending_calls import PendingCalls, tool_call
from onrecord.transcripts.steps import Answered, Asked, Called, Delegated, Header, Step

# In code mode these run a script, and each call that it makes is logged as an item.
_SCRIPTS = ("exec", "wait")
_EDITORS_REQUEST = "## My request for Codex:"
_FAILED = r"(?m)^(?:Process exited with code|Exit code:) [1-9]"


class CodexLog:
    """Turns the rows of one Codex log into steps."""

    host = "codex"
    places = ("sessions/*/*/*/rollout-*.jsonl", "archived_sessions/rollout-*.jsonl")

    def __init__(self, path: Path) -> None:
        self._path, self._pending = path, PendingCalls()
        self._folder: str | None = None

    def header(self, row: Row) -> Header | None:
        """Return the session's header if this row has one, or else None."""
        meta = part(row, "payload")
        if row.get("type") != "session_meta" or not text(meta, "id"):
            return None
        folder = absolute(text(meta, "cwd"))
        consolidates = bool(folder) and Path(str(folder)).parts[-2:] == (".codex", "memories")
        return Header(
            session_id=meta["id"],
            folder=folder,
            started=time_of(row),
            by_agent=consolidates or isinstance(meta.get("source"), dict),
        )

    def steps(self, row: Row) -> Iterator[Step]:
        """Yield a row's steps. Raise `ValueError` if the row is damaged."""
        kind, payload = row.get("type"), part(row, "payload")
        if kind == "turn_context":
            self._folder = absolute(text(payload, "cwd"))
        elif kind == "event_msg":
            yield from self._event(payload, time_of(row))
        elif kind == "response_item":
            yield from self._exchange(payload, time_of(row))

    def _event(self, event: Row, at: datetime) -> Iterator[Step]:
        kind = event.get("type")
        if kind == "item_completed":
            yield from self._item(part(event, "item"), at)
        elif kind == "user_message":
            yield _asked(text(event, "message"), at)
        elif kind == "agent_message" and event.get("phase") != "commentary":
            yield Answered(at=at, text=text(event, "message"))
        elif kind == "task_complete":
            yield Answered(at=at, text=text(event, "last_agent_message"))
        elif kind == "turn_aborted":
            yield Answered(at=at, text="")

    def _item(self, item: Row, at: datetime) -> Iterator[Step]:
        """Yield the steps of a completed item: a prompt, a subagent, or a call made by a script."""
        if item.get("type") == "UserMessage":
            yield _asked(joined(item, "content"), at)
        elif item.get("tool") == "spawn_agent":
            for thread in part(item, "agents_states"):
                name = f"rollout-*-{glob.escape(os.path.basename(thread))}.jsonl"
                yield Delegated(logs=tuple(map(str, self._path.parent.glob(name))))
        elif text(item, "id") not in self._pending and (call := _inner_call(item)):
            folder = absolute(unquote(text(item, "cwd").removeprefix("file://")))
            call = call.replace(failed=item.get("status") == "failed")
            yield Called(at=at, call=call, folder=folder or self._folder)

    def _exchange(self, item: Row, at: datetime) -> Iterator[Step]:
        """Record a tool call as pending, or yield the finished call when its output comes."""
        kind, call_id = item.get("type"), text(item, "call_id")
        if kind in ("function_call", "custom_tool_call"):
            group = text(item, "namespace")
            name = f"{group}__" * bool(group) + text(item, "name")
            arguments = decoded(text(item, "arguments")) or {"command": item.get("input")}
            self._pending.begin(tool_call(name, arguments, call_id), at, self._folder)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            output = joined(item, "output")
            status, found, shown = output.partition("\nOutput:\n")
            failed = re.search(_FAILED, status) is not None
            step = self._pending.finish(call_id, at, shown if found else output, failed)
            if not (isinstance(step, Called) and step.call.name in _SCRIPTS):
                yield step


def _asked(said: str, at: datetime) -> Asked:
    """Return a prompt's step, without the open files and selection that the editor prepends."""
    if said.lstrip().startswith("# Context from my IDE"):
        said = said.rpartition(_EDITORS_REQUEST)[2]
    return Asked(at=at, text=said.strip())


def _inner_call(item: Row) -> ToolCall | None:
    """Return the call that an item tells of, if it is a command, a patch or a server's tool."""
    kind, call_id = item.get("type"), text(item, "id")
    if kind == "CommandExecution":
        command = item.get("command")
        if isinstance(command, list) and len(command) == 3 and command[1] in ("-c", "-lc"):
            command = command[2]
        call = tool_call("Bash", {"command": command}, call_id)
        return call.replace(response=text(item, "aggregated_output"))
    if kind == "McpToolCall":
        name = f"mcp__{text(item, 'server')}__{text(item, 'tool')}"
        return tool_call(name, item.get("arguments"), call_id).replace(response=item.get("result"))
    if kind == "FileChange":
        return tool_call("apply_patch", {"command": _patch(part(item, "changes"))}, call_id)
    return None


def _patch(changes: Row) -> str:
    """Rebuild the text of an `apply_patch` call from a logged file change."""
    lines = ["*** Begin Patch"]
    for path in changes:
        change = part(changes, path)
        added = text(change, "content").splitlines() if change.get("type") == "add" else []
        lines += [f"*** Update File: {path}", text(change, "unified_diff")]
        lines += [f"+{line}" for line in added]
    return "\n".join([*lines, "*** End Patch"])
