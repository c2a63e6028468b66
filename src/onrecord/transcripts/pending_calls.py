"""Pairs a log's tool calls with their results, which come on later lines."""

from datetime import datetime

from onrecord.model.hooks import SERVER_NAME, ToolCall
from onrecord.transcripts.steps import Called, Unseen

_MOST_PENDING = 64


def tool_call(
    name: str, arguments: object, call_id: str, ours: str = f"mcp__{SERVER_NAME}__"
) -> ToolCall:
    """Return a call as a hook would receive it. `ours` is the memory tools' name prefix."""
    memory_tool = name.removeprefix(ours) if name.startswith(ours) else None
    return ToolCall(name=name, arguments=arguments, id=call_id or None, memory_tool=memory_tool)


class PendingCalls:
    """The calls in a log whose results have not been read yet, by id."""

    def __init__(self) -> None:
        self._calls: dict[str | None, Called] = {}

    def __contains__(self, call_id: str) -> bool:
        return call_id in self._calls

    def begin(self, call: ToolCall, at: datetime, folder: str | None) -> None:
        """Record a call's start, dropping the oldest pending call if there are too many."""
        if len(self._calls) >= _MOST_PENDING:
            del self._calls[next(iter(self._calls))]
        self._calls[call.id] = Called(at=at, call=call, started=at, folder=folder)

    def finish(self, call_id: str, at: datetime, response: object, failed: bool) -> Called | Unseen:
        """Return the finished call, or `Unseen` if the result belongs to no pending call."""
        if (begun := self._calls.pop(call_id, None)) is None:
            return Unseen()
        return begun.replace(at=at, call=begun.call.replace(response=response, failed=failed))
