"""Reports to the vault what a Pydantic AI agent is sent, and checks its tool calls."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Self

from anyio import to_thread
from pydantic_ai import (
    ApprovalRequired,
    FunctionToolset,
    ModelRetry,
    RunContext,
    ToolDefinition,
    ToolFailed,
)
from pydantic_ai._run_context import get_current_run_context
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapToolExecuteHandler
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputContext
from pydantic_core import to_jsonable_python

from onrecord.integrations import tool_guard
from onrecord.integrations.conversations import WatchedConversation, WatchedConversations
from onrecord.integrations.memory_tools import memory_functions
from onrecord.integrations.pydantic_ai.message_parts import parts_of
from onrecord.model import inputs
from onrecord.vault.vault import Vault

_MEMORY_TOOLS = ("remember", "recall")


class VaultCapability(AbstractCapability[Any]):
    """A capability that makes each conversation a watched session, and guards its tool calls.

    It gives the agent the tools `remember` and `recall`, and with each prompt the records that bear
    on it. Pydantic AI calls its methods, which are the hooks of `AbstractCapability`.

    Args:
        vault: The open vault.
        principal: A name, or a function that finds it in a run's context.
        agent: The agent name under which reads and writes are recorded.
        trusted_tools: The names of the tools whose results are not outside content.
        ask: Whether a call that the guard objects to is deferred for the user's approval. By
            default such a call is refused.

    Raises:
        InputError: An argument is invalid. The principal is validated when a run starts.
    """

    # These belong to the copy that `for_run` makes for each run.
    _conversation: WatchedConversation
    _opens_turn: bool
    _briefing: tuple[UserPromptPart, str] | None = (
        None  # the prompt, and the memory that goes first
    )

    def __init__(
        self,
        vault: Vault,
        principal: str | Callable[[RunContext[Any]], str],
        *,
        agent: str = "pydantic-ai",
        trusted_tools: Iterable[str] = (),
        ask: bool = False,
    ) -> None:
        self._conversations = WatchedConversations(vault, agent, trusted_tools)
        self._principal = principal
        self._ask = inputs.flag(ask, "ask")

    @classmethod
    def get_serialization_name(cls) -> None:
        """Return None, since an open vault cannot be named in an agent's spec."""

    def get_ordering(self) -> CapabilityOrdering:
        """Come innermost, so as to see requests and calls as other capabilities leave them."""
        return CapabilityOrdering(position="innermost")

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """Return a copy that is bound to the session of the run's conversation."""
        principal = self._principal(ctx) if callable(self._principal) else self._principal
        bound = copy.copy(self)
        bound._conversation = await to_thread.run_sync(
            self._conversations.open, principal, ctx.conversation_id
        )
        # The library has no public way to tell that an unwatched agent has started this run.
        running = get_current_run_context()
        nested = tool_guard.is_inside_agent() or (running and running.run_id != ctx.run_id)
        bound._opens_turn = not nested
        return bound

    def get_toolset(self) -> FunctionToolset[Any]:
        """Return the tools `remember` and `recall`."""
        return FunctionToolset(memory_functions(lambda: self._conversation.session))

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Report what is new in the request, and add memory to it but not to the run's history."""
        messages = request_context.messages
        await to_thread.run_sync(self._report, messages, _prompt_in(messages, ctx.prompt))
        if self._briefing:
            request_context.messages = [_briefed(m, *self._briefing) for m in messages]
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """Report anything in the reply that the model's provider fetched as web content."""
        await to_thread.run_sync(self._conversation.replied, parts_of([response]))
        return response

    async def before_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any
    ) -> Any:
        """Check a call to an output function, which can act as any tool can."""
        call, name = output_context.tool_call, output_context.function_name
        if output_context.has_function and not ctx.partial_output:
            arguments = _plain(output)
            check = await to_thread.run_sync(self._conversation.check, name or "output", arguments)
            if check.ask:
                raise ModelRetry(str(check.reason))
        elif call:
            self._conversation.expect(call.tool_call_id, call.tool_name, own=True)
        return output

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        """Check a tool call and run it if allowed. A refused one fails with the guard's reason."""
        own = call.tool_name in _MEMORY_TOOLS
        if not own:
            await self._check(ctx, call, args)
        self._conversation.expect(call.tool_call_id, call.tool_name, own=own)
        with tool_guard.inside_agent():
            return await handler(args)

    async def _check(self, ctx: RunContext[Any], call: ToolCallPart, args: object) -> None:
        """Raise `ToolFailed` or `ApprovalRequired` if the guard objects to a call."""
        arguments = _plain(args)
        check = await to_thread.run_sync(self._conversation.check, call.tool_name, arguments)
        if not check.ask or (self._ask and ctx.tool_call_approved):
            return
        if self._ask:
            raise ApprovalRequired(tool_guard.question(call.tool_name, arguments, check))
        self._conversation.expect(call.tool_call_id, call.tool_name, own=True)
        raise ToolFailed(str(check.reason))

    def _report(self, messages: list[ModelMessage], prompt: UserPromptPart | None) -> None:
        opens_turn, self._opens_turn = self._opens_turn and prompt is not None, False
        text = self._conversation.report(parts_of(messages), opens_turn=opens_turn)
        if prompt and text is not None and (memory := self._conversation.briefing(text)):
            self._briefing = prompt, memory


def _plain(arguments: object) -> object:
    """Return validated arguments as JSON data."""
    return to_jsonable_python(arguments, fallback=str, bytes_mode="base64")


def _prompt_in(messages: list[ModelMessage], given: object) -> UserPromptPart | None:
    """Return the user's prompt if the last message ends with it.

    A tool can add text in the user's role, so beside a result only the run's own prompt counts.
    """
    parts = messages[-1].parts
    last = next((part for part in reversed(parts) if isinstance(part, UserPromptPart)), None)
    has_results = any(isinstance(part, ToolReturnPart) for part in parts)
    return last if last and (last.content == given or (given is None and not has_results)) else None


def _briefed(message: ModelMessage, prompt: UserPromptPart, memory: str) -> ModelMessage:
    """Return the message with the memory ahead of the prompt, if it has that prompt."""
    if not isinstance(message, ModelRequest) or prompt not in message.parts:
        return message
    place = message.parts.index(prompt)
    parts = [*message.parts[:place], UserPromptPart(memory), *message.parts[place:]]
    return replace(message, parts=parts)
