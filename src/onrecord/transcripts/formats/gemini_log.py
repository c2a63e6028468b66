"""Reads Gemini CLI's logs, `tmp/<project>/chats/session-*.jsonl`, and its subagents' logs.

A message is written again whenever it changes, and so are the calls in it.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from onrecord.hosts.payloads import absolute, text
from onrecord.model.hooks import SERVER_NAME
from onrecord.transcripts.log_lines import Row, SeenIds, joined, part, parts, time_of
from onrecord.transcripts.pending_calls import tool_call
from onrecord.transcripts.steps import Answered, Asked, Called, Delegated, Header, Step, Unseen
from onrecord.vault.workspace.projects import read_small

_ADDED = r"(?s)<(hook_context|session_context|loaded_context)>.*?(?:</\1>|\Z)"
_ATTACHED = "--- Content from referenced files ---"
_NOT_TYPED = ("I ran the following shell command", "<state_snapshot>", "System: ")


class GeminiLog:
    """Turns the rows of one Gemini CLI log into steps."""

    host = "gemini"
    places = ("tmp/*/chats/session-*.jsonl",)

    def __init__(self, path: Path) -> None:
        self._path, self._seen = path, SeenIds()
        self._session = ""

    def header(self, row: Row) -> Header | None:
        """Return the session's header if this row has one, or else None."""
        if not (text(row, "sessionId") and text(row, "projectHash")):
            return None
        return Header(
            session_id=row["sessionId"],
            # The log has only a hash of the folder.
            folder=absolute(read_small(str(self._path.parent.parent / ".project_root")).strip()),
            started=time_of(row, "startTime"),
            by_agent=row.get("kind") == "subagent",
        )

    def steps(self, row: Row) -> Iterator[Step]:
        """Yield a row's steps. Raise `ValueError` if the row is damaged."""
        self._session = self._session or text(row, "sessionId")
        if row.get("type") == "user":
            at = time_of(row)
            if not self._seen.is_repeat(text(row, "id")):
                yield from _to_model(row, at)
        elif row.get("type") == "gemini":
            at, calls = time_of(row), parts(row, "toolCalls")
            for call in calls:
                if call.get("result") and not self._seen.is_repeat(text(call, "id")):
                    yield from self._called(call, at)
            yield Answered(at=at, text="" if calls else joined(row, "content").strip())

    def _called(self, logged: Row, started: datetime) -> Iterator[Step]:
        name = text(logged, "name")
        if name == "invoke_agent" or "agentId" in logged:
            log = f"{Path(text(logged, 'agentId')).name}.jsonl"
            yield Delegated(logs=(str(self._path.parent / Path(self._session).name / log),))
        results = [part(part(r, "functionResponse"), "response") for r in parts(logged, "result")]
        output = "\n".join(text(result, "output") or text(result, "error") for result in results)
        call = tool_call(name, logged.get("args"), text(logged, "id"), f"mcp_{SERVER_NAME}_")
        if call.memory_tool and f"({SERVER_NAME} MCP" not in text(logged, "displayName"):
            call = call.replace(memory_tool=None)  # a tool of a server called `onrecord_x`
        call = call.replace(response={"llmContent": output}, failed=logged.get("status") == "error")
        at = time_of(logged) if "timestamp" in logged else started
        yield Called(at=at, call=call, started=started)


def _to_model(row: Row, at: datetime) -> Iterator[Step]:
    """Yield the steps of a user row, unless it only carries tool results."""
    if any("functionResponse" in item for item in parts(row, "content")):
        return
    sent, typed = (_without_additions(joined(row, key)) for key in ("content", "displayContent"))
    if sent.startswith(_NOT_TYPED):
        yield Unseen()
        yield Asked(at=at, text="", relayed=True)
    elif sent:
        # What is sent for a custom command is its template, with the output of its shell lines.
        yield Asked(at=at, text=sent, foreign=typed.startswith("/") and typed != sent)


def _without_additions(whole: str) -> str:
    return re.sub(_ADDED, "", whole).partition(_ATTACHED)[0].strip()
