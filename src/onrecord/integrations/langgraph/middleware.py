"""Reports to the vault what a LangChain agent hears and sees, and checks its tool calls.

It fails closed. A message counts as the user's only if it opens a turn, and history that this
middleware did not watch being made counts as outside content.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    PrivateStateAttr,
    ToolCallRequest,
)
from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.types import Command, interrupt

from onrecord.integrations.langgraph.sessions import in_tool_call, thread_session
from onrecord.integrations.langgraph.store import VaultStore
from onrecord.integrations.langgraph.tools import memory_tools
from onrecord.model import inputs
from onrecord.model.actions import ActionCheck
from onrecord.model.errors import InputError
from onrecord.model.vocabulary import Source
from onrecord.vault.adapter_api import expose
from onrecord.vault.session import Session

Reply = ToolMessage | Command[Any]

# What a model writes by itself. Any other block is something that its provider fetched.
_OWN_BLOCKS = ("text", "reasoning", "tool_call", "invalid_tool_call")


class WatchedState(AgentState[Any]):
    onrecord_session: NotRequired[Annotated[str, PrivateStateAttr]]
    onrecord_seen: NotRequired[Annotated[str | None, PrivateStateAttr]]  # the last turn's end


class VaultMiddleware(AgentMiddleware[WatchedState, Any]):
    """Makes each thread a watched session, and gives the agent `remember` and `recall`.

    The result of every tool is outside content, unless it is among `trusted_tools`. A call that
    the guard objects to is refused or, with `ask`, interrupts the run for the user's decision.
    """

    state_schema = WatchedState

    def __init__(
        self, store: VaultStore, *, trusted_tools: Iterable[str] = (), ask: bool = False
    ) -> None:
        if not isinstance(store, VaultStore):
            raise InputError("invalid_type", "Give the middleware the agent's VaultStore.")
        self._sessions = store._sessions
        self._trusted = inputs.strings(trusted_tools, "trusted_tools")
        self._ask = inputs.flag(ask, "ask")
        self.tools = memory_tools(self._sessions.current)

    def before_agent(self, state: WatchedState, runtime: object) -> dict[str, Any]:
        thread, known = thread_session(), state.get("onrecord_session")
        name = thread or known or os.urandom(16).hex()
        session = self._sessions.resume(name) if known else self._sessions.begin(name)
        if not thread:
            # The store could not tell this session of what other nodes read from it.
            expose(session)
        new = _after(state.get("onrecord_seen"), state["messages"])
        if new and isinstance(new[-1], HumanMessage) and not in_tool_call():
            _hear(session, new.pop())
        for message in new:
            if message.type != "system":
                session.saw(message.text, source=Source.PEER)
        return {"onrecord_session": name}

    def after_model(self, state: WatchedState, runtime: object) -> None:
        for message in state["messages"][-1:]:
            blocks = message.content_blocks if message.type == "ai" else []
            if any(b["type"] not in _OWN_BLOCKS or b.get("annotations") for b in blocks):
                self._session(state).saw(message.text, source=Source.WEB)

    def after_agent(self, state: WatchedState, runtime: object) -> dict[str, Any]:
        return {"onrecord_seen": state["messages"][-1].id if state["messages"] else None}

    async def abefore_agent(self, state: WatchedState, runtime: object) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def aafter_model(self, state: WatchedState, runtime: object) -> None:
        await asyncio.to_thread(self.after_model, state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]
    ) -> Reply:
        session, check = self._check(request)
        if check.ask and not self._approved(request, check):
            return _refusal(request, check)
        self._before(session, request)
        with self._sessions.calling(session):
            reply = handler(request)
        return self._saw(session, request, reply)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        session, check = await asyncio.to_thread(self._check, request)
        if check.ask and not self._approved(request, check):
            return _refusal(request, check)
        await asyncio.to_thread(self._before, session, request)
        with self._sessions.calling(session):
            reply = await handler(request)
        return await asyncio.to_thread(self._saw, session, request, reply)

    def _session(self, state: Any) -> Session:
        name = state.get("onrecord_session")
        return self._sessions.resume(name) if name else self._sessions.unwatched()

    def _is_own(self, request: ToolCallRequest) -> bool:
        return any(request.tool is tool for tool in self.tools)

    def _brings_in(self, request: ToolCallRequest) -> bool:
        return not self._is_own(request) and request.tool_call["name"] not in self._trusted

    def _check(self, request: ToolCallRequest) -> tuple[Session, ActionCheck]:
        session, call = self._session(request.state), request.tool_call
        if self._is_own(request):
            return session, ActionCheck(ask=False)
        return session, session.check_action(call["name"], call["args"])

    def _approved(self, request: ToolCallRequest, check: ActionCheck) -> bool:
        call = request.tool_call
        question = {"tool": call["name"], "arguments": call["args"], "reason": check.reason}
        return self._ask and interrupt(question | {"records": list(check.records)}) is True

    def _before(self, session: Session, request: ToolCallRequest) -> None:
        """A tool may store what it has fetched before it returns, or fail and never return."""
        if self._brings_in(request):
            expose(session)

    def _saw(self, session: Session, request: ToolCallRequest, reply: Reply) -> Reply:
        if self._brings_in(request):
            content = reply.text if isinstance(reply, BaseMessage) else str(reply)
            session.saw(content, source=Source.TOOL, origin=request.tool_call["name"])
        return reply


def _after(seen: str | None, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    ids = [message.id for message in messages]
    return list(messages[ids.index(seen) + 1 :] if seen and seen in ids else messages)


def _hear(session: Session, message: BaseMessage) -> None:
    if any(block["type"] != "text" for block in message.content_blocks):
        expose(session)
    session.heard(message.text)


def _refusal(request: ToolCallRequest, check: ActionCheck) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(check.reason, tool_call_id=call["id"], name=call["name"], status="error")
