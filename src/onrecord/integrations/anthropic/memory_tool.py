"""Implements Anthropic's memory tool on one principal's memory."""

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from typing import Any

from anthropic import beta_async_tool, beta_tool
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anthropic.types import beta
from anyio import to_thread

from onrecord.integrations import tool_guard
from onrecord.integrations.anthropic.guarded_tools import CallGuard, guarded
from onrecord.integrations.anthropic.request_watch import RequestWatch
from onrecord.integrations.conversations import WatchedConversations
from onrecord.integrations.memory_files.commands import Command, perform
from onrecord.integrations.memory_files.paths import ROOT, read_path
from onrecord.integrations.memory_files.versions import PACK
from onrecord.integrations.memory_tools import memory_functions
from onrecord.integrations.tool_guard import Ask
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.vault import adapter_api
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault


class _MemoryBackend:
    """What the synchronous and the asynchronous tool have in common."""

    _watch: RequestWatch | None = None  # set on the copy that `tool_runner` makes for each run

    def __init__(
        self,
        vault: Vault,
        principal: str,
        *,
        agent: str = "anthropic",
        trusted_tools: Iterable[str] = (),
        ask: Ask | None = None,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)  # type: ignore[call-arg]
        self._conversations = WatchedConversations(vault, agent, trusted_tools)
        self._principal = inputs.name(principal, "principal")
        self._ask = tool_guard.read_ask(ask)

    def tool_runner(
        self,
        client: Any,
        *,
        conversation: str | None = None,
        tools: Iterable[Any] = (),
        **params: Any,
    ) -> Any:
        """Return `client.beta.messages.tool_runner(...)`, with memory, watched and guarded.

        Args:
            client: An `Anthropic` client or, for the asynchronous tool, an `AsyncAnthropic`.
            conversation: The application's id for the conversation. Without one, each run is a new
                session.
            tools: The application's tools. The memory tool, `remember` and `recall` are added.
            params: The tool runner's other arguments. `messages` ends with the user's prompt.
        """
        others = [tool for tool in tools if tool is not self]
        watch = RequestWatch(
            partial(self._conversations.open, self._principal, conversation),
            opens_turn=not tool_guard.is_inside_agent(),
            server_tools=any(isinstance(tool, Mapping) for tool in others)
            or bool(params.get("mcp_servers")),
        )
        bound, guard = copy.copy(self), CallGuard(watch, self._ask)
        bound._watch = watch
        own = [bound, *map(self._as_tool, memory_functions(bound._session))]
        runnable = [guarded(tool, guard, own=True) for tool in own]
        runnable += [guarded(tool, guard) for tool in others]
        return client.with_middleware(watch).beta.messages.tool_runner(tools=runnable, **params)

    def _as_tool(self, function: Callable[..., str]) -> Any:
        raise NotImplementedError

    def _session(self) -> Session:
        if self._watch:
            return self._watch.conversation.session
        return self._conversations.unwatched(self._principal)

    def _perform(self, command: object) -> str:
        """Carry out a command. The run's first listing of /memories also brings other records."""
        fields: Command = (
            command if isinstance(command, Mapping) else getattr(command, "__dict__", {})
        )
        try:
            reply = perform(self._session(), fields)
        except InputError as error:
            raise ToolError(str(error)) from None
        lists_root = fields["command"] == "view" and read_path(fields["path"]) == ROOT
        memory = self._watch.briefing() if self._watch and lists_root else ""
        return f"{reply}\n{memory}".rstrip()

    def _clear(self) -> str:
        erasure = adapter_api.forget_pack(self._conversations.vault.owner(self._principal), PACK)
        if erasure.status != "erased":
            return "The files are gone. Erasing their bytes is pending until other readers finish."
        return "All memory files are erased."


class VaultMemoryTool(_MemoryBackend, BetaAbstractMemoryTool):
    """A memory tool whose files are records: gated, labelled, versioned and erasable.

    Start runs with `tool_runner`. Given to any other runner it works too, but nothing is watched or
    guarded, and all that it stores is `reported`.

    Args:
        vault: The open vault.
        principal: The person whose memory it is.
        agent: The agent name under which reads and writes are recorded.
        trusted_tools: The names of the tools whose results are not outside content.
        ask: A function that puts the guard's objection to the user. Only True lets the call run.
            By default such a call is refused.
        cache_control: As for `BetaAbstractMemoryTool`.

    Raises:
        InputError: An argument is invalid.
    """

    def execute(self, command: object) -> str:
        """Carry out any of the six commands, or raise `ToolError` to tell the model why not."""
        return self._perform(command)

    view = create = str_replace = insert = delete = rename = execute

    def clear_all_memory(self) -> str:
        """Erase the principal's files with their history, as the owner. No model can call this."""
        return self._clear()

    def _as_tool(self, function: Callable[..., str]) -> Any:
        return beta_tool(function)


class AsyncVaultMemoryTool(_MemoryBackend, BetaAsyncAbstractMemoryTool):
    """`VaultMemoryTool` for `AsyncAnthropic`, with the vault's work in worker threads.

    Its arguments are the same, and `ask` may be async.
    """

    async def execute(self, command: object) -> str:
        """Carry out any of the six commands, or raise `ToolError` to tell the model why not."""
        return await to_thread.run_sync(self._perform, command)

    view = create = str_replace = insert = delete = rename = execute

    async def clear_all_memory(self) -> str:
        """Erase the principal's files with their history, as the owner. No model can call this."""
        return await to_thread.run_sync(self._clear)

    def _as_tool(self, function: Callable[..., str]) -> Any:
        @wraps(function)
        async def in_thread(**arguments: Any) -> str:
            return await to_thread.run_sync(partial(function, **arguments))

        return beta_async_tool(in_thread)
