"""Pairs a log's tool calls with their results, which come on later lines."""

from datetime import datetime

from onrecord.model.hooks import SERVER_NAME, ToolCall
from onrecord.transcripts.steps import Called, Unseen

_MOST_PENDING = 64


def tool_call(
    name: str, arguments: object, call_id: str, ours: str = f"mcp__{SERVER_NAME}__"
) -> ToolCall:
    """Return a call as a hook would be told of it. `ours` opens the names of the memory tools."""
    memory_tool = name.removeprefix(ours) if name.startswith(ours) else None
    return ToolCall(name=name, arguments=arguments, id=call_id or None, memory_tool=memory_tool)


class PendingCalls:
    def __init__(self) -> None:
        self._calls: dict[str | None, Called] = {}

    def __contains__(self, call_id: str) -> bool:
        return call_id in self._calls

    def begin(self, call: ToolCall, at: datetime, folder: str | None) -> None:
        if len(self._calls) >= _MOST_PENDING:
            del self._calls[next(iter(self._calls))]
        self._calls[call.id] = Called(at=at, call=call, started=at, folder=folder)

    def finish(self, call_id: str, at: datetime, response: object, failed: bool) -> Called | Unseen:
        """Return the finished call. A result without one has an unknown source."""
        if (begun := self._calls.pop(call_id, None)) is None:
            return Unseen()
        return begun.replace(at=at, call=begun.call.replace(response=response, failed=failed))
