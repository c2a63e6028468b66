"""Wraps a runner's tools, so that the guard checks each call and the watch knows its result."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from anthropic.lib.tools import (
    BetaAsyncBuiltinFunctionTool,
    BetaAsyncRunnableToolset,
    BetaBuiltinFunctionTool,
    BetaRunnableToolset,
    ToolError,
)
from anyio import to_thread

from onrecord.integrations import tool_guard
from onrecord.integrations.anthropic.request_watch import RequestWatch
from onrecord.integrations.tool_guard import Ask


class CallGuard:
    """The checks around the tool calls of one run."""

    def __init__(self, watch: RequestWatch, ask: Ask | None) -> None:
        self._watch, self._ask = watch, ask

    def run(self, tool: str, arguments: object, call: Callable[[], Any], *, own: bool) -> Any:
        """Check a call unless it is to a memory tool (`own`), run it, and return its result.

        Raises:
            ToolError: The guard objects and the user has not approved, or the tool raised it.
        """
        question = None if own else self._question(tool, arguments)
        if question and not (self._ask and self._ask(question) is True):
            raise self._refusal(question)
        try:
            with tool_guard.inside_agent():
                return self._noted(tool, call(), own=own)
        except ToolError as error:
            self._noted(tool, error.content, own=own)
            raise

    async def run_async(
        self, tool: str, arguments: object, call: Callable[[], Awaitable[Any]], *, own: bool
    ) -> Any:
        """Do the same as `run`, with the vault's work in a worker thread."""
        question = None if own else await to_thread.run_sync(self._question, tool, arguments)
        if question and not await tool_guard.approves(self._ask, question):
            raise self._refusal(question)
        try:
            with tool_guard.inside_agent():
                return self._noted(tool, await call(), own=own)
        except ToolError as error:
            self._noted(tool, error.content, own=own)
            raise

    def _question(self, tool: str, arguments: object) -> tool_guard.Question | None:
        check = self._watch.conversation.check(tool, arguments)
        return tool_guard.question(tool, arguments, check) if check.ask else None

    def _refusal(self, question: tool_guard.Question) -> ToolError:
        return ToolError(self._noted(question["tool"], question["reason"], own=True))

    def _noted(self, tool: str, content: Any, *, own: bool) -> Any:
        # An iterator of blocks could be read only once.
        content = content if isinstance(content, str | None) else list(content)
        self._watch.expect(tool, content, own=own)
        return content


class _Wrapper:
    def __init__(self, inner: Any, guard: CallGuard, *, own: bool = False) -> None:
        self._inner, self._guard, self._own = inner, guard, own
        if family := getattr(inner, "toolset_name", None):
            self.__dict__["toolset_name"] = family

    def to_dict(self) -> Any:
        return self._inner.to_dict()


class _GuardedTool(_Wrapper, BetaBuiltinFunctionTool):
    def call(self, input: object) -> Any:
        return self._guard.run(self.name, input, partial(self._inner.call, input), own=self._own)


class _AsyncGuardedTool(_Wrapper, BetaAsyncBuiltinFunctionTool):
    async def call(self, input: object) -> Any:
        call = partial(self._inner.call, input)
        return await self._guard.run_async(self.name, input, call, own=self._own)


class _GuardedToolset(_Wrapper, BetaRunnableToolset):
    def call(self, context: Any, name: str, input: Mapping[str, object]) -> Any:
        self._inner._toolset_refuse_if_closed()
        call = partial(self._inner.call, context, name, input)
        return self._guard.run(name, input, call, own=False)


class _AsyncGuardedToolset(_Wrapper, BetaAsyncRunnableToolset):
    async def call(self, context: Any, name: str, input: Mapping[str, object]) -> Any:
        self._inner._toolset_refuse_if_closed()
        call = partial(self._inner.call, context, name, input)
        return await self._guard.run_async(name, input, call, own=False)


def guarded(tool: Any, guard: CallGuard, *, own: bool = False) -> Any:
    """Return a tool or toolset behind the guard. A bare definition is returned as it is."""
    if isinstance(tool, Mapping):
        return tool
    is_async = inspect.iscoroutinefunction(tool.call)
    if isinstance(tool, BetaRunnableToolset | BetaAsyncRunnableToolset):
        return (_AsyncGuardedToolset if is_async else _GuardedToolset)(tool, guard)
    return (_AsyncGuardedTool if is_async else _GuardedTool)(tool, guard, own=own)
