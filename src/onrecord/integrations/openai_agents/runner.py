"""Runs agents of the OpenAI Agents SDK with memory, watched and guarded."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from agents import (
    Agent,
    FunctionSpanData,
    FunctionTool,
    RunConfig,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
    Tool,
    function_tool,
    get_current_span,
)
from agents.tool_context import ToolContext
from anyio import to_thread

from onrecord.integrations import tool_guard
from onrecord.integrations.conversations import WatchedConversation, WatchedConversations
from onrecord.integrations.memory_tools import memory_functions
from onrecord.integrations.openai_agents.run_watch import (
    MEMORY_GUARDRAIL,
    RunWatch,
    WatchingHooks,
    attach_guardrail,
)
from onrecord.integrations.tool_guard import Ask
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault

_SESSION: ContextVar[Session] = ContextVar("onrecord_session")


class VaultRunner:
    """A stand-in for `agents.Runner` that makes each conversation a watched session.

    It guards the run's tool calls, and gives the model the records that bear on each prompt.

    Args:
        vault: The open vault.
        principal: A name, or a function that finds it in a run's `context`.
        agent: The agent name under which reads and writes are recorded.
        trusted_tools: The names of the tools whose results are not outside content.
        ask: A function, plain or async, that puts the guard's objection to the user. Only True
            lets the call run. By default such a call is refused.

    Attributes:
        tools: `remember` and `recall`, to add to an agent's tools.

    Raises:
        InputError: An argument is invalid. The principal is validated when a run starts.
    """

    tools: list[Tool]

    def __init__(
        self,
        vault: Vault,
        principal: str | Callable[[Any], str],
        *,
        agent: str = "openai-agents",
        trusted_tools: Iterable[str] = (),
        ask: Ask | None = None,
    ) -> None:
        self._conversations = WatchedConversations(vault, agent, trusted_tools)
        self._principal = principal if callable(principal) else lambda _: principal
        self._ask = tool_guard.read_ask(ask)
        self.tools = [self._tool(function) for function in memory_functions(_SESSION.get)]

    async def run(
        self,
        starting_agent: Agent[Any],
        input: Any,
        *,
        conversation: str | None = None,
        **options: Any,
    ) -> RunResult:
        """Run an agent as `Runner.run` does, with the same options.

        Args:
            starting_agent: The agent to run.
            input: The user's prompt, a list of input items that ends with it, or a `RunState`.
            conversation: The application's id for the conversation. The default is that of the
                option `session` or `conversation_id`. Without one, each run is a new session.
        """
        options = self._watching(starting_agent, input, conversation, options)
        with tool_guard.inside_agent():
            return await Runner.run(starting_agent, input, **options)

    def run_sync(
        self,
        starting_agent: Agent[Any],
        input: Any,
        *,
        conversation: str | None = None,
        **options: Any,
    ) -> RunResult:
        """Run an agent as `Runner.run_sync` does, with the arguments of `run`."""
        options = self._watching(starting_agent, input, conversation, options)
        with tool_guard.inside_agent():
            return Runner.run_sync(starting_agent, input, **options)

    def run_streamed(
        self,
        starting_agent: Agent[Any],
        input: Any,
        *,
        conversation: str | None = None,
        **options: Any,
    ) -> RunResultStreaming:
        """Run an agent as `Runner.run_streamed` does, with the arguments of `run`."""
        options = self._watching(starting_agent, input, conversation, options)
        with tool_guard.inside_agent():
            return Runner.run_streamed(starting_agent, input, **options)

    def _watching(
        self, agent: Agent[Any], input: object, conversation: str | None, options: dict[str, Any]
    ) -> dict[str, Any]:
        """Return the run's options with a watch added to its configuration and its hooks."""
        given = options.get("run_config") or {}
        config = RunConfig(**given) if isinstance(given, dict) else given
        history, held = options.get("session"), options.get("conversation_id")
        id = conversation or (held if history is None else history.session_id)

        def open_conversation(context: object) -> WatchedConversation:
            return self._conversations.open(self._principal(context), id)

        resumed = isinstance(input, RunState)
        watch = RunWatch(
            open_conversation,
            config.call_model_input_filter,
            self._ask,
            opens_turn=not resumed and not _in_tool_call(),
            continues=held or options.get("previous_response_id"),
        )
        attach_guardrail(agent)
        return options | {
            "run_config": replace(config, call_model_input_filter=watch),
            "hooks": WatchingHooks(watch, options.get("hooks")),
        }

    def _tool(self, function: Callable[..., str]) -> FunctionTool:
        """Return a memory function as a tool that uses the session of the run that calls it."""
        tool = function_tool(function, strict_mode=False)

        async def invoke(call: ToolContext[Any], arguments: str) -> Any:
            if watch := RunWatch.of(call):
                session = (await watch.conversation(call.context)).session
            else:
                principal = self._principal(call.context)
                session = await to_thread.run_sync(self._conversations.unwatched, principal)
            token = _SESSION.set(session)
            try:
                return await tool.on_invoke_tool(call, arguments)
            finally:
                _SESSION.reset(token)

        return FunctionTool(
            tool.name,
            tool.description,
            tool.params_json_schema,
            invoke,
            strict_json_schema=False,
            tool_input_guardrails=[MEMORY_GUARDRAIL],
        )


def _in_tool_call() -> bool:
    """Return whether another agent's tool, watched or not, is starting this run."""
    span = get_current_span()
    in_function = span is not None and isinstance(span.span_data, FunctionSpanData)
    return in_function or tool_guard.is_inside_agent()
