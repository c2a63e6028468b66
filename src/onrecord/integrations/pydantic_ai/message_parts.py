"""Reads Pydantic AI's messages as the parts of a model's input."""

from collections.abc import Iterator, Sequence

from pydantic_ai import messages as ai

from onrecord.integrations.conversations import ModelInput, Speaker, text_in

# The application's instructions, and the library's notices of which tools and settings there are.
_APPLICATIONS_OWN = (
    "system-prompt",
    "instruction-baseline",
    "instruction-delta",
    "tool-availability-delta",
    "capability-load-delta",
    "model-settings-delta",
)


def parts_of(messages: Sequence[ai.ModelMessage]) -> list[ModelInput]:
    """Return the parts of these messages, in order."""
    return [found for message in messages for part in message.parts for found in _read(part)]


def _read(part: ai.ModelRequestPart | ai.ModelResponsePart) -> Iterator[ModelInput]:
    if isinstance(part, ai.UserPromptPart):
        yield _prompt(part.content)
    elif isinstance(part, ai.TextPart):
        yield ModelInput(
            speaker=Speaker.PROVIDER if part.citations else Speaker.MODEL, text=part.content
        )
    elif isinstance(part, ai.ThinkingPart):
        yield ModelInput(speaker=Speaker.MODEL, text=part.content)
    elif isinstance(part, ai.ToolCallPart):
        yield ModelInput(speaker=Speaker.MODEL, text=text_in([part.tool_name, part.args]))
    elif isinstance(part, ai.ToolReturnPart):
        text = text_in(part.model_response_object(wrap_if_error=False))
        yield ModelInput(
            speaker=Speaker.TOOL, text=text, call=part.tool_call_id, opaque=bool(part.files)
        )
    elif part.part_kind not in _APPLICATIONS_OWN:
        fetched = isinstance(part, ai.NativeToolCallPart | ai.NativeToolReturnPart)
        yield ModelInput(
            speaker=Speaker.PROVIDER if fetched else Speaker.OTHER,
            text=text_in(getattr(part, "content", None)),
            opaque=True,
        )


def _prompt(content: str | Sequence[ai.UserContent]) -> ModelInput:
    items = [content] if isinstance(content, str) else content
    items = [item for item in items if not isinstance(item, ai.CachePoint)]
    texts = [
        item if isinstance(item, str) else item.content
        for item in items
        if isinstance(item, str | ai.TextContent)
    ]
    return ModelInput(speaker=Speaker.USER, text="\n".join(texts), opaque=len(texts) < len(items))
