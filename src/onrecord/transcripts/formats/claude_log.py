"""Reads Claude Code's logs, `projects/<project>/<session>.jsonl`, and its subagents' logs."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from onrecord.hosts.payloads import absolute, text
from onrecord.model.hooks import PLUGIN_TOOLS
from onrecord.transcripts.log_lines import Row, SeenIds, joined, part, parts, time_of
from onrecord.transcripts.pending_calls import PendingCalls, tool_call
from onrecord.transcripts.steps import Answered, Asked, Called, Delegated, Header, Step, Unseen

# What the client or an editor adds to a prompt, and what its own commands print.
_ADDED = r"(?s)<(system-reminder|ide_\w+|local-command-\w+)>.*?(?:</\1>|\Z)"


class ClaudeCodeLog:
    """Turns the rows of one Claude Code log into steps."""

    host = "claude-code"
    places = ("projects/*/*.jsonl",)

    def __init__(self, path: Path) -> None:
        self._path, self._pending, self._seen = path, PendingCalls(), SeenIds()
        self._has_begun = False

    def header(self, row: Row) -> Header | None:
        """Return the session's header if this row has one, or else None."""
        if not (text(row, "sessionId") and text(row, "cwd") and text(row, "uuid")):
            return None
        return Header(
            session_id=row["sessionId"],
            folder=absolute(row["cwd"]),
            started=time_of(row),
            by_agent=row.get("isSidechain") is True,
        )

    def steps(self, row: Row) -> Iterator[Step]:
        """Yield a row's steps. Raise `ValueError` if the row is damaged."""
        kind = row.get("type")
        if kind not in ("user", "assistant", "attachment"):
            return
        at = time_of(row)
        if self._seen.is_repeat(text(row, "uuid")):
            return
        if kind == "attachment":
            yield from _attached(part(row, "attachment"), at)
        elif not isinstance(part(row, "message").get("content"), str | list):
            raise ValueError("a message without content")
        else:
            yield from (self._from_model if kind == "assistant" else self._to_model)(row, at)
            self._has_begun = True

    def _from_model(self, row: Row, at: datetime) -> Iterator[Step]:
        """Yield the steps of an assistant row, and record its tool calls as pending."""
        message = row["message"]
        blocks = parts(message, "content")
        calls = [block for block in blocks if block.get("type") == "tool_use"]
        for block in calls:
            name = text(block, "name")
            ours = [PLUGIN_TOOLS] if name.startswith(PLUGIN_TOOLS) else []
            call = tool_call(name, block.get("input"), text(block, "id"), *ours)
            self._pending.begin(call, at, absolute(text(row, "cwd")))
        if any(text(block, "type").endswith("_tool_result") for block in blocks):
            yield Unseen()  # a tool that ran on the provider's side
        if row.get("isSidechain") or message.get("model") == "<synthetic>":
            return
        if calls or message.get("stop_reason") == "tool_use":
            yield Answered(at=at, text="")
        elif said := joined(message, "content").strip():
            yield Answered(at=at, text=said)

    def _to_model(self, row: Row, at: datetime) -> Iterator[Step]:
        """Yield the steps of a user row: tool results, a compaction summary or typed input."""
        blocks = parts(row["message"], "content")
        if results := [block for block in blocks if block.get("type") == "tool_result"]:
            for result in results:
                yield from self._result(row, result, at)
        elif row.get("isCompactSummary"):
            if not self._has_begun:
                yield Unseen()  # it sums up another log
        elif not (row.get("isMeta") or row.get("isSidechain")):
            if any(block.get("type") == "document" for block in blocks):
                yield Unseen()
            yield from self._typed(joined(row["message"], "content"), at, row)

    def _result(self, row: Row, result: Row, at: datetime) -> Iterator[Step]:
        failed, shown = result.get("is_error") is True, joined(result, "content")
        details = part(row, "toolUseResult")
        # A hook is given the details. Those of a shell or an edit say more than the model saw.
        response = details if not failed and {"stdout", "filePath"} & details.keys() else shown
        step = self._pending.finish(text(result, "tool_use_id"), at, response, failed)
        if isinstance(step, Called) and step.call.name in ("Agent", "Task", "Workflow"):
            name = f"agent-{Path(text(details, 'agentId')).name}.jsonl"
            beside = self._path.parent
            folders = (beside / self._path.stem / "subagents", beside)
            yield Delegated(logs=tuple(str(folder / name) for folder in folders))
        yield step

    def _typed(self, whole: str, at: datetime, row: Row) -> Iterator[Step]:
        """Yield the steps of typed input: a prompt, a command, a shell line or an interruption."""
        said = re.sub(_ADDED, "", whole).strip()
        if said.startswith("[Request interrupted"):
            yield Answered(at=at, text="")
        elif said.startswith("<bash-input>"):
            yield Asked(at=at, text="", relayed=True)
            call = tool_call("Bash", {"command": _inside("bash-input", said)}, "typed")
            self._pending.begin(call, at, absolute(text(row, "cwd")))
        elif said.startswith(("<bash-stdout>", "<bash-stderr>")):
            yield self._pending.finish("typed", at, said, False)
        elif said.startswith("<command-"):
            command = f"{_inside('command-name', said)} {_inside('command-args', said)}"
            yield Asked(at=at, text=command.strip())
        elif said:
            yield _asked(said, at)


def _attached(attachment: Row, at: datetime) -> Iterator[Step]:
    kind = attachment.get("type")
    if kind == "queued_command" and (said := joined(attachment, "prompt").strip()):
        yield _asked(said, at)
    elif kind == "file":
        call = tool_call("Read", {"file_path": text(attachment, "filename")}, "")
        yield Called(at=at, call=call.replace(response=attachment.get("content")))
    elif kind == "mcp_resource":
        yield Unseen()


def _asked(said: str, at: datetime) -> Asked:
    """Return a prompt's step, noting whether a subagent or another sender wrote it.

    The client wraps what others send in a tag that has a hyphen or an attribute.
    """
    relayed = "<task-notification>" in said
    wrapped = re.search(r"\A<\w+-[\w-]+[ >]|(?m:^)\s*<(?:[\w-]+-message|channel source)\b", said)
    return Asked(at=at, text=said, relayed=relayed, foreign=bool(wrapped) and not relayed)


def _inside(tag: str, said: str) -> str:
    return said.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
