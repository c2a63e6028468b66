"""Reads chat messages, in the forms that OpenAI's and Anthropic's APIs use."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from onrecord.memory.arguments import plain
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.model.vocabulary import Source
from onrecord.policy.credentials.redaction import redact

_SOURCES = {
    **dict.fromkeys(("user", "human"), Source.USER),
    **dict.fromkeys(("assistant", "ai", "model"), Source.AGENT),
}
_UNSTORED_ROLES = ("system", "developer")
_TEXTS = ("text", "input_text", "output_text")
_AGENTS_OWN = ("tool_use", "function_call", "thinking", "redacted_thinking", "reasoning", "refusal")


class ChatMessage(Value):
    """One message without its credentials. Its text is empty if it has only something else."""

    role: str
    text: str = ""
    name: str | None = None

    @property
    def source(self) -> Source:
        """Who wrote it. Any role but the user's and the assistant's is outside content."""
        return _SOURCES.get(self.role, Source.TOOL)


def read_messages(given: object) -> list[ChatMessage]:
    """Return a text, a message or a list of messages, without the application's own prompts."""
    if isinstance(given, str):
        given = {"role": "user", "content": given}
    several = [given] if isinstance(given, Mapping) else given
    if not isinstance(several, list | tuple) or not all(isinstance(m, Mapping) for m in several):
        raise InputError("invalid_type", "Give messages as text, or as mappings with a role.")
    return [message for fields in several for message in _read(fields)]


def _read(fields: Mapping[str, Any]) -> Iterator[ChatMessage]:
    if "role" not in fields and "type" in fields:  # an item of OpenAI's Responses API
        yield from _other_part(fields)
        return
    role = inputs.name(fields.get("role"), "role of each message")
    if role in _UNSTORED_ROLES:
        return
    name = inputs.label(fields.get("name"), "name")
    parts = _parts(fields.get("content"))
    for part in parts:
        yield from () if _is_text(part) else _other_part(part)
    if text := _text(parts):
        yield ChatMessage(role=redact(role).text, text=text, name=name and redact(name).text)


def _parts(content: object) -> list[Mapping[str, Any]]:
    several = content if isinstance(content, list | tuple) else [] if content is None else [content]
    parts: list[Any] = [{"text": p} if isinstance(p, str) else p for p in several]
    if not all(isinstance(part, Mapping) for part in parts):
        raise InputError("invalid_type", "Give a message's content as text or a list of parts.")
    return [p if "type" in p or "text" in p else {"text": _as_json(p)} for p in parts]


def _other_part(part: Mapping[str, Any]) -> Iterator[ChatMessage]:
    """Yield a tool's result, an image or the like as outside content, whatever role carries it."""
    if part["type"] not in _AGENTS_OWN:
        yield ChatMessage(role="tool", text=_text(_parts(part.get("content", part.get("output")))))


def _is_text(part: Mapping[str, Any]) -> bool:
    return part.get("type", "text") in _TEXTS


def _text(parts: list[Mapping[str, Any]]) -> str:
    texts = (inputs.string(part.get("text"), "text") for part in parts if _is_text(part))
    text = inputs.storable("\n".join(texts))
    return redact(text).text if text.strip() else ""


def _as_json(data: Mapping[str, Any]) -> str:
    return json.dumps(plain(data, "content"), ensure_ascii=False)
