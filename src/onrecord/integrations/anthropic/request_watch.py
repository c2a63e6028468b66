"""Reports to the vault what one tool runner sends to the Messages API, and what it gets back."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from anthropic import APIRequest, AsyncCallNext, CallNext, Middleware
from anyio import to_thread
from pydantic_core import to_jsonable_python

from onrecord.integrations.conversations import ModelInput, Speaker, WatchedConversation, text_in
from onrecord.model.digests import digest_of
from onrecord.vault.adapter_api import expose

Block = Mapping[str, Any]

# What a model writes by itself, with the field that holds it. Its provider fetched anything else.
_OWN_BLOCKS = {"text": "text", "thinking": "thinking", "redacted_thinking": "", "tool_use": "input"}


class RequestWatch(Middleware):
    """Client middleware that reads the requests of one run. It changes none of them.

    Args:
        open_conversation: Returns the run's conversation.
        opens_turn: The application, and not another agent's tool, started the run.
        server_tools: The model is offered tools that the runner does not run.
    """

    def __init__(
        self,
        open_conversation: Callable[[], WatchedConversation],
        *,
        opens_turn: bool,
        server_tools: bool,
    ) -> None:
        self._open, self._opens_turn, self._server_tools = (
            open_conversation,
            opens_turn,
            server_tools,
        )
        self._conversation: WatchedConversation | None = None
        self._prompt: str | None = None

    @property
    def conversation(self) -> WatchedConversation:
        """The run's conversation, which the first request opens."""
        self._conversation = self._conversation or self._open()
        return self._conversation

    def briefing(self) -> str:
        """Return the memory that bears on the run's prompt the first time, and after that ""."""
        prompt, self._prompt = self._prompt, None
        return "" if prompt is None else self.conversation.briefing(prompt)

    def expect(self, tool: str, content: object, *, own: bool = False) -> None:
        """Note that a tool gave this result. A tool is not told its call's id, so text must do."""
        self.conversation.expect(_result(_plain(content)).call, tool, own=own)

    def handle(self, request: APIRequest, call_next: CallNext) -> Any:
        """Report a request, send it, and report the reply."""
        self._report(request)
        response = call_next(request)
        if response.status_code == 200 and not request.stream:
            self._replied(response.json())
        return response

    async def handle_async(self, request: APIRequest, call_next: AsyncCallNext) -> Any:
        """Do the same as `handle`, with the vault's work in a worker thread."""
        await to_thread.run_sync(self._report, request)
        response = await call_next(request)
        if response.status_code == 200 and not request.stream:
            await to_thread.run_sync(self._replied, await response.json())
        return response

    def _report(self, request: APIRequest) -> None:
        conversation, messages = self.conversation, _plain(request.json)["messages"]
        if request.stream and self._server_tools:
            # A streamed reply is not read, and its calls may follow what the provider fetched.
            expose(conversation.session)
        parts: list[ModelInput] = []
        for message in messages:
            read = list(_parts(message))
            if (
                message["role"] == "assistant"
                and parts
                and conversation.knows(_answered(parts[-1]))
            ):
                conversation.replied(read)
            parts += read
        # Text beside a tool's result is the application's, or the tool's.
        opens_turn = self._opens_turn and not any(
            block.get("type") == "tool_result" for last in messages[-1:] for block in _blocks(last)
        )
        self._opens_turn = False
        prompt = conversation.report(parts, opens_turn=opens_turn)
        self._prompt = self._prompt if prompt is None else prompt
        if request.stream and parts:
            conversation.accept(_answered(parts[-1]))

    def _replied(self, reply: Any) -> None:
        self.conversation.replied(_parts(reply))


def _answered(part: ModelInput) -> ModelInput:
    """Return the sign that a streamed request ended with this part, so that its reply is next."""
    return ModelInput(speaker=Speaker.MODEL, text="", call=part.digest())


def _plain(value: object) -> Any:
    return to_jsonable_python(value, exclude_none=True, fallback=str)


def _blocks(message: Block) -> list[Block]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _parts(message: Block) -> Iterator[ModelInput]:
    """Yield the parts of a message. One in the role `system` is the application's, and has none."""
    blocks = _blocks(message)
    if message["role"] == "assistant":
        yield from map(_reply_part, blocks)
    elif message["role"] != "system":
        yield from (_result(b.get("content")) for b in blocks if b.get("type") == "tool_result")
        if others := [block for block in blocks if block.get("type") != "tool_result"]:
            text, opaque = _text_of(others)
            yield ModelInput(speaker=Speaker.USER, text=text, opaque=opaque)


def _reply_part(block: Block) -> ModelInput:
    if block.get("type") in _OWN_BLOCKS and not block.get("citations"):
        return ModelInput(
            speaker=Speaker.MODEL, text=text_in(block.get(_OWN_BLOCKS[block["type"]]))
        )
    return ModelInput(speaker=Speaker.PROVIDER, text=text_in(block), opaque=True)


def _result(content: object) -> ModelInput:
    text, opaque = _text_of(_blocks({"content": content}))
    call = digest_of(text, str(opaque))
    return ModelInput(speaker=Speaker.TOOL, text=text, call=call, opaque=opaque)


def _text_of(blocks: list[Block]) -> tuple[str, bool]:
    """Return the text of some blocks, and whether any of them is something else."""
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    return "\n".join(texts), len(texts) < len(blocks)
