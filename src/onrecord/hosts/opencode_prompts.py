"""Separates what the user typed in OpenCode from the parts that the host added to the message."""

import os
import re
from collections.abc import Iterator, Sequence

from onrecord.hooks.splices import (
    UNKNOWN,
    Splice,
    combined,
    from_definition,
    from_shell,
    with_splice,
)
from onrecord.hosts.payloads import Payload, text
from onrecord.model.hooks import HookEvent, Moment, ToolCall

# How many synthetic texts OpenCode adds for a part: a file's name and content, an agent's name.
_TEXTS_ADDED = {"file": 2, "agent": 1}
# `opencode run` quotes an argument that has a space, and appends its standard input.
_RUN_ARGUMENT = r'(?s)"((?:\\"|[^"])*+)"(\n.*)?'
_PLACEHOLDER = r"\$(?:ARGUMENTS|\d+)"
_SKILL_FOLDER = r"(?m)^Base directory for this skill: (.+)$"


def read_prompt(event: HookEvent, payload: Payload) -> HookEvent | None:
    """Return the event for a message, or None for one to a subagent that brings nothing in."""
    given = payload.get("parts")
    parts = [part for part in given if isinstance(part, dict)] if isinstance(given, list) else []
    texts = [part for part in parts if part.get("type") == "text"]
    typed = [text(part, "text") for part in texts if not part.get("synthetic")]
    added = [text(part, "text") for part in texts if part.get("synthetic")]
    if payload.get("by_agent") is True:
        return event.replace(by_agent=True)
    if len(parts) == len(added) == 1 and added[0].startswith("<task id="):
        return event.replace(text=added[0], relayed=True)  # a background subagent's result
    # Any other text is an editor's selection, a server's resource or another plugin's.
    expected = sum(_TEXTS_ADDED.get(text(part, "type"), 0) for part in parts)
    unexplained = Splice(outside=len(added) > expected or len(typed) > 1)
    event = with_splice(event, combined([unexplained, *_attachments(parts)]))
    if event.subagent:
        return _delegation(event)
    if isinstance(command := payload.get("command"), dict):
        line = f"/{text(command, 'name')} {text(command, 'arguments')}".rstrip()
        return with_splice(event.replace(text=line), combined(_command_splices(command, event)))
    prompt = "".join(typed[:1])
    if payload.get("headless") is True and (quoted := re.fullmatch(_RUN_ARGUMENT, prompt)):
        piped = Splice(outside=bool(quoted[2]))
        return with_splice(event.replace(text=quoted[1].replace('\\"', '"')), piped)
    return event.replace(text=prompt)


def _attachments(parts: Sequence[Payload]) -> Iterator[Splice]:
    """Yield a splice for each attached file. What is not a file on this machine is outside."""
    for url in (text(part, "url") for part in parts if part.get("type") == "file"):
        if url.startswith("file:///"):
            from urllib.request import url2pathname

            yield Splice(files=(url2pathname(url.removeprefix("file://").partition("?")[0]),))
        else:
            yield UNKNOWN


def _delegation(event: HookEvent) -> HookEvent | None:
    """Return a subagent's prompt as a part of the call that delegated it, if it attached anything.

    It begins no turn, and its text is in that call's arguments.
    """
    if not (event.attachments or event.splices_outside):
        return None
    return event.replace(moment=Moment.AFTER_TOOL, call=ToolCall(name="task", arguments={}))


def _command_splices(command: Payload, event: HookEvent) -> Iterator[Splice]:
    """Yield what a slash command adds: its definition, and the output of its shell lines."""
    template, arguments = text(command, "template"), text(command, "arguments")
    if command.get("source") not in ("command", "skill"):
        yield UNKNOWN  # an MCP server's prompt
    # OpenCode fills in the arguments first, so a shell line among them is run too.
    filled = re.sub(_PLACEHOLDER, lambda _: arguments, template)
    for expanded in (filled, arguments):
        yield from map(from_shell, re.findall(r"!`([^`]+)`", expanded))
    skills = (os.path.join(folder, "SKILL.md") for folder in re.findall(_SKILL_FOLDER, template))
    for path in (*skills, *_definitions(text(command, "name"), event)):
        yield from_definition(path, event)


def _definitions(name: str, event: HookEvent) -> Iterator[str]:
    """Yield the project's files that may define a command."""
    for root in event.roots:
        own = os.path.join(root, ".opencode")
        yield from (os.path.join(own, folder, f"{name}.md") for folder in ("command", "commands"))
        for folder in (root, own):
            yield from (os.path.join(folder, f"opencode.{ending}") for ending in ("json", "jsonc"))
