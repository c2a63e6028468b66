"""Watches and guards one run of the OpenAI Agents SDK.

The watch is the run's input filter, so it sees exactly what each model is sent. An agent that is
called as a tool inherits that filter, and tools find it in their context.
"""

import inspect
from collections.abc import Callable
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    ModelResponse,
    RunContextWrapper,
    RunHooks,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolInputGuardrailTripwireTriggered,
)
from agents.mcp import MCPServer
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
from agents.tool_context import ToolContext
from anyio import to_thread

from onrecord.integrations import tool_guard
from onrecord.integrations.conversations import ModelInput, Speaker, WatchedConversation, text_in
from onrecord.integrations.openai_agents.input_items import LOCAL_CALLS, Item, parsed, parts_of
from onrecord.integrations.tool_guard import Ask


class RunWatch:
    """A `call_model_input_filter` that reports each request, and adds memory to it.

    Args:
        open_conversation: Returns the run's conversation, given the run's context.
        inner: The application's own filter, which runs first.
        continues: The id of the history that the provider holds for this run, if it holds any.
    """

    def __init__(
        self,
        open_conversation: Callable[[Any], WatchedConversation],
        inner: CallModelInputFilter | None,
        ask: Ask | None,
        *,
        opens_turn: bool,
        continues: str | None,
    ) -> None:
        self._open, self._inner, self._ask = open_conversation, inner, ask
        self._opens_turn, self._continues = opens_turn, continues
        self._calls: list[str] = []  # the ids of the last reply's function calls
        self._conversation: WatchedConversation | None = None
        self._briefing: tuple[Item, str] | None = None  # the prompt, and the memory that goes first

    @staticmethod
    def of(context: ToolContext[Any]) -> "RunWatch | None":
        """Return the watch on the run that is calling a tool, if there is one."""
        found = context.run_config and context.run_config.call_model_input_filter
        return found if isinstance(found, RunWatch) else None

    async def conversation(self, context: object) -> WatchedConversation:
        """Return the run's conversation, opening it on first use."""
        if self._conversation is None:
            opened = await to_thread.run_sync(self._open, context)
            self._conversation = self._conversation or opened
        return self._conversation

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        """Report what is new in a request, and return it with memory ahead of the prompt."""
        attach_guardrail(data.agent)
        filtered = self._inner(data) if self._inner else data.model_data
        request = await filtered if inspect.isawaitable(filtered) else filtered
        items: list[Any] = list(request.input)
        await to_thread.run_sync(self._report, await self.conversation(data.context), items)
        if self._briefing and self._briefing[0] in items:
            prompt, memory = self._briefing
            place = len(items) - 1 - items[::-1].index(prompt)
            items.insert(place, {"role": "user", "content": memory})
        return ModelInputData(input=items, instructions=request.instructions)

    async def objection(
        self, context: object, tool: str, call: str, arguments: object
    ) -> str | None:
        """Return why a call must not run, or None if the guard and the user let it."""
        conversation = await self.conversation(context)
        check = await to_thread.run_sync(conversation.check, tool, arguments)
        question = tool_guard.question(tool, arguments, check)
        refused = check.ask and not await tool_guard.approves(self._ask, question)
        conversation.expect(call, tool, own=refused)
        return check.reason if refused else None

    async def replied(self, context: object, response: ModelResponse) -> None:
        """Take note of a reply, and check its calls to tools that take no guardrail.

        Raises:
            ToolInputGuardrailTripwireTriggered: The guard objects to such a call. The SDK has no
                way to refuse it alone, so the run ends.
        """
        conversation = await self.conversation(context)
        items: list[Any] = response.to_input_items()
        await to_thread.run_sync(conversation.replied, parts_of(items))
        if response.response_id:
            conversation.accept(_stored_history(response.response_id))
        self._calls = [item["call_id"] for item in items if item["type"] == "function_call"]
        for item in items:
            if item["type"] in LOCAL_CALLS and item["type"] != "function_call":
                tool = item.get("name") or item["type"].removesuffix("_call")
                arguments = _as_command([item.get(field) for field in LOCAL_CALLS[item["type"]]])
                if reason := await self.objection(context, tool, item["call_id"], arguments):
                    output = ToolGuardrailFunctionOutput.raise_exception(reason)
                    raise ToolInputGuardrailTripwireTriggered(_GUARDRAIL, output)

    async def handed_off(self, context: object, agent: str) -> None:
        """Take the SDK's notice of a handoff, whichever call it answers, as the model's own."""
        conversation, notice = await self.conversation(context), text_in({"assistant": agent})
        for call in self._calls:
            conversation.accept(ModelInput(speaker=Speaker.TOOL, text=notice, call=call))

    def _report(self, conversation: WatchedConversation, items: list[Item]) -> None:
        parts = parts_of(items)
        if self._continues:
            parts.insert(0, _stored_history(self._continues))
        opens_turn, self._opens_turn = self._opens_turn, False
        prompt = conversation.report(parts, opens_turn=opens_turn)
        if prompt is not None and (memory := conversation.briefing(prompt)):
            self._briefing = next(i for i in reversed(items) if i.get("role") == "user"), memory


class WatchingHooks(RunHooks[Any]):
    """Run hooks that tell a watch of agents, replies and handoffs, and call the application's."""

    def __init__(self, watch: RunWatch, inner: RunHooks[Any] | None) -> None:
        self._watch, self._inner = watch, inner or RunHooks()
        for name in dir(self._inner):
            if name.startswith("on_") and name not in vars(WatchingHooks):
                setattr(self, name, getattr(self._inner, name))

    async def on_agent_start(self, context: Any, agent: Agent[Any]) -> None:
        """Guard the agent's tools, including any that the application's hook has just given it."""
        await self._inner.on_agent_start(context, agent)
        attach_guardrail(agent)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        """Report the reply before any of its calls runs."""
        await self._watch.replied(context.context, response)
        await self._inner.on_llm_end(context, agent, response)

    async def on_handoff(
        self, context: RunContextWrapper[Any], from_agent: Agent[Any], to_agent: Agent[Any]
    ) -> None:
        """Note that the SDK's own notice of the handoff is no outside content."""
        await self._watch.handed_off(context.context, to_agent.name)
        await self._inner.on_handoff(context, from_agent, to_agent)


def attach_guardrail(agent: Agent[Any]) -> None:
    """Add the guard to the function tools and MCP servers of an agent and of those it can reach.

    They are changed in place, since a run must keep its agents' identities. Outside a watched run
    the guardrail does nothing.
    """
    pending, seen = [agent], set[int]()
    while pending:
        if id(each := pending.pop()) in seen:
            continue
        seen.add(id(each))
        tools = [tool for tool in each.tools if isinstance(tool, FunctionTool)]
        holders: list[FunctionTool | MCPServer] = [*tools, *each.mcp_servers]
        for holder in holders:
            guardrails = holder.tool_input_guardrails or []
            if not any(rail is _GUARDRAIL or rail is MEMORY_GUARDRAIL for rail in guardrails):
                holder.tool_input_guardrails = [*guardrails, _GUARDRAIL]
        reached = [*each.handoffs, *(tool._agent_instance for tool in tools)]
        pending += [other for other in reached if isinstance(other, Agent)]


async def _guard(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    call = data.context
    watch, arguments = RunWatch.of(call), parsed(call.tool_arguments)
    reason = watch and await watch.objection(
        call.context, call.tool_name, call.tool_call_id, arguments
    )
    if reason:
        return ToolGuardrailFunctionOutput.reject_content(reason)
    return ToolGuardrailFunctionOutput.allow()


async def _expect_memory(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    call = data.context
    if watch := RunWatch.of(call):
        (await watch.conversation(call.context)).expect(call.tool_call_id, call.tool_name, own=True)
    return ToolGuardrailFunctionOutput.allow()


_GUARDRAIL: ToolInputGuardrail[Any] = ToolInputGuardrail(_guard, name="onrecord")
# The memory tools have this one instead: they do not act, and they report what they show.
MEMORY_GUARDRAIL: ToolInputGuardrail[Any] = ToolInputGuardrail(_expect_memory, name="onrecord")


def _stored_history(id: str) -> ModelInput:
    """Return a part that stands for the history which the provider holds under an id."""
    return ModelInput(speaker=Speaker.MODEL, text="", call=id, opaque=True)


def _as_command(fields: list[Any]) -> object:
    """Return a call's arguments, with a shell's commands where the guard looks for them."""
    given = next((field for field in fields if field), None)
    if isinstance(given, dict) and "commands" in given:
        return {"command": "\n".join(given["commands"])}
    return parsed(given)
