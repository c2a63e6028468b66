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
from langchain_core.tools import StructuredTool
from langgraph.types import Command, interrupt

from onrecord.integrations import tool_guard
from onrecord.integrations.langgraph.sessions import in_tool_call, thread_session
from onrecord.integrations.langgraph.store import VaultStore
from onrecord.integrations.memory_tools import memory_functions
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
    """The agent's state, with the session's id and the id of the last message reported."""

    onrecord_session: NotRequired[Annotated[str, PrivateStateAttr]]
    onrecord_seen: NotRequired[Annotated[str | None, PrivateStateAttr]]  # a message id


class VaultMiddleware(AgentMiddleware[WatchedState, Any]):
    """Middleware that makes each thread a watched session, and guards its tool calls.

    It also gives the agent the tools `remember` and `recall`. LangChain calls its methods, which
    are the hooks of `AgentMiddleware`.

    Args:
        store: The agent's `VaultStore`, which supplies the vault and the principal.
        trusted_tools: The names of the tools whose results are not outside content. Calling any
            other tool, except the two memory tools, exposes the session.
        ask: Whether a call that the guard objects to interrupts the run for the user's decision.
            Only resuming with `True` approves it. By default such a call is refused.

    Raises:
        InputError: `store` is not a `VaultStore`, or another argument has the wrong type.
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
        self.tools = [*map(StructuredTool.from_function, memory_functions(self._sessions.current))]

    def before_agent(self, state: WatchedState, runtime: object) -> dict[str, Any]:
        """Begin or resume the thread's session, and report the messages that are new to it."""
        thread, known = thread_session(), state.get("onrecord_session")
        name = thread or known or os.urandom(16).hex()
        session = self._sessions.resume(name) if known else self._sessions.begin(name)
        if not thread:
            # Without a thread id, the store cannot report other nodes' reads to this session.
            expose(session)
        new = _after(state.get("onrecord_seen"), state["messages"])
        if new and isinstance(new[-1], HumanMessage) and not in_tool_call():
            _hear(session, new.pop())
        for message in new:
            if message.type != "system":
                session.saw(message.text, source=Source.PEER)
        return {"onrecord_session": name}

    def after_model(self, state: WatchedState, runtime: object) -> None:
        """Report the model's reply as web content if it has anything that its provider fetched."""
        for message in state["messages"][-1:]:
            blocks = message.content_blocks if message.type == "ai" else []
            if any(b["type"] not in _OWN_BLOCKS or b.get("annotations") for b in blocks):
                self._session(state).saw(message.text, source=Source.WEB)

    def after_agent(self, state: WatchedState, runtime: object) -> dict[str, Any]:
        """Save the id of the turn's last message, so that the next turn reports only new ones."""
        return {"onrecord_seen": state["messages"][-1].id if state["messages"] else None}

    async def abefore_agent(self, state: WatchedState, runtime: object) -> dict[str, Any]:
        """Run `before_agent` in a worker thread."""
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def aafter_model(self, state: WatchedState, runtime: object) -> None:
        """Run `after_model` in a worker thread."""
        await asyncio.to_thread(self.after_model, state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]
    ) -> Reply:
        """Check a tool call, run it if allowed, and report an untrusted tool's result.

        A refused call returns an error `ToolMessage` with the guard's reason.
        """
        session, check = self._check(request)
        if check.ask and not self._approved(request, check):
            return _refusal(request, check)
        self._expose_if_untrusted(session, request)
        with self._sessions.calling(session):
            reply = handler(request)
        return self._saw(session, request, reply)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        """Do the same as `wrap_tool_call`, with the vault's work in a worker thread."""
        session, check = await asyncio.to_thread(self._check, request)
        if check.ask and not self._approved(request, check):
            return _refusal(request, check)
        await asyncio.to_thread(self._expose_if_untrusted, session, request)
        with self._sessions.calling(session):
            reply = await handler(request)
        return await asyncio.to_thread(self._saw, session, request, reply)

    def _session(self, state: Any) -> Session:
        name = state.get("onrecord_session")
        return self._sessions.resume(name) if name else self._sessions.unwatched()

    def _is_memory_tool(self, request: ToolCallRequest) -> bool:
        return any(request.tool is tool for tool in self.tools)

    def _is_untrusted(self, request: ToolCallRequest) -> bool:
        return not self._is_memory_tool(request) and request.tool_call["name"] not in self._trusted

    def _check(self, request: ToolCallRequest) -> tuple[Session, ActionCheck]:
        session, call = self._session(request.state), request.tool_call
        if self._is_memory_tool(request):
            return session, ActionCheck(ask=False)
        return session, tool_guard.check_call(session, call["name"], call["args"])

    def _approved(self, request: ToolCallRequest, check: ActionCheck) -> bool:
        """Interrupt the run to ask the user, if `ask` is set, and return whether they approved."""
        call = request.tool_call
        question = tool_guard.question(call["name"], call["args"], check)
        return self._ask and interrupt(question) is True

    def _expose_if_untrusted(self, session: Session, request: ToolCallRequest) -> None:
        """Expose the session before an untrusted tool runs.

        The tool may store what it has fetched before it returns, or fail and never return.
        """
        if self._is_untrusted(request):
            expose(session)

    def _saw(self, session: Session, request: ToolCallRequest, reply: Reply) -> Reply:
        """Report an untrusted tool's reply as outside content, and return the reply."""
        if self._is_untrusted(request):
            content = reply.text if isinstance(reply, BaseMessage) else str(reply)
            session.saw(content, source=Source.TOOL, origin=request.tool_call["name"])
        return reply


def _after(seen: str | None, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Return the messages after the one with the id `seen`, or all if it is not among them."""
    ids = [message.id for message in messages]
    return list(messages[ids.index(seen) + 1 :] if seen and seen in ids else messages)


def _hear(session: Session, message: BaseMessage) -> None:
    """Report a message as the user's, and expose the session if it has more than text."""
    if any(block["type"] != "text" for block in message.content_blocks):
        expose(session)
    session.heard(message.text)


def _refusal(request: ToolCallRequest, check: ActionCheck) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(check.reason, tool_call_id=call["id"], name=call["name"], status="error")
