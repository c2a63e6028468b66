"""Reads the items of OpenAI's Responses format as the parts of a model's input."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from onrecord.integrations.conversations import ModelInput, Speaker, text_in

Item = Mapping[str, Any]

# The calls that the application carries out, with the field that holds the arguments of each.
# The provider runs any other itself.
LOCAL_CALLS = {
    "function_call": ("arguments",),
    "custom_tool_call": ("input",),
    "shell_call": ("action",),
    "local_shell_call": ("action",),
    "apply_patch_call": ("operation",),
    "computer_call": ("action", "actions"),
}
_TEXT_FIELDS = {"input_text": "text", "output_text": "text", "text": "text", "refusal": "refusal"}


def parts_of(items: Iterable[Item]) -> list[ModelInput]:
    """Return the parts of these items, in order, without the application's instructions."""
    return [part for item in items for part in _read(item)]


def parsed(arguments: object) -> object:
    """Return a call's arguments as JSON data or, if they are not JSON, as they are."""
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(arguments)  # type: ignore[arg-type]
    return arguments


def _read(item: Item) -> Iterator[ModelInput]:
    kind = item.get("type") or "message"
    if kind == "message" and "role" in item:
        if item["role"] not in ("system", "developer"):
            yield _message(item)
    elif kind in LOCAL_CALLS or kind == "reasoning":
        fields = LOCAL_CALLS.get(kind, ("summary", "content"))
        written = [item.get(field) for field in ("name", *fields)]
        yield ModelInput(speaker=Speaker.MODEL, text=text_in(written))
    elif kind.removesuffix("_output") in LOCAL_CALLS:
        text, opaque = _content(item.get("output"))
        call = str(item.get("call_id"))
        yield ModelInput(speaker=Speaker.TOOL, text=text_in(parsed(text)), call=call, opaque=opaque)
    else:
        yield ModelInput(speaker=Speaker.PROVIDER, text=text_in(item), opaque=True)


def _message(item: Item) -> ModelInput:
    content = item.get("content")
    text, opaque = _content(content)
    if item["role"] == "user":
        return ModelInput(speaker=Speaker.USER, text=text, opaque=opaque)
    cites = isinstance(content, list) and any(block.get("annotations") for block in content)
    return ModelInput(
        speaker=Speaker.PROVIDER if cites else Speaker.MODEL, text=text, opaque=opaque
    )


def _content(content: Any) -> tuple[str, bool]:
    """Return the text of a message or result, and whether it has anything else."""
    if isinstance(content, str):
        return content, False
    texts, opaque = [], False
    for block in content if isinstance(content, list) else [content or {}]:
        if field := _TEXT_FIELDS.get(block.get("type", "")):
            texts.append(block[field])
        elif "stdout" in block:
            texts += [block["stdout"], block.get("stderr", "")]
        else:
            opaque = True
    return "\n".join(texts), opaque
