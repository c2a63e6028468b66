"""Tells what the user typed in Copilot CLI from the prompts that the host writes itself.

No field of the payload does. The host's input history, which all of its sessions share, shows what
was typed and whether a command has just been run. Failing that, the host's own wording is known.
"""

import os
import re
import time
from contextlib import suppress

from onrecord.hooks.splices import host_folder, read_file
from onrecord.hosts import payloads
from onrecord.model.hooks import HookEvent

_EXPANSION_SECONDS = 10  # from typing a command to the hook for its prompt
_PLAN_MODE = "[[PLAN]] "
_SCRIPTED = (
    r"\[(?:Scheduled prompt #|Message from )|This is an internal autopilot control message"
    r"|You have not yet marked the task as complete"
)
_TEMPLATE = (
    r"The user (?:explicitly invoked|has requested) |You are now in fleet mode"
    r"|\[\[PLAN\]\] |<[a-z]+[_-][\w-]+[ >]"
)


def read_prompt(event: HookEvent, prompt: object) -> HookEvent:
    """Return the event with a prompt, and with who wrote it."""
    if not isinstance(prompt, str):
        return payloads.with_prompt(event, prompt)
    written = prompt.strip()
    if "<system_notification>" in written:
        return event.replace(text=written, relayed=True)
    history, age = _history()
    if (bare := written.removeprefix(_PLAN_MODE)) in history:
        # It may have been queued, and so come as closely after a turn as a stop hook's prompt.
        return payloads.with_prompt(event.replace(at=None), bare)
    if re.match(_SCRIPTED, written):
        return event.replace(text=written, by_agent=True)
    latest = "".join(history[:1]) if age < _EXPANSION_SECONDS else ""
    command = re.fullmatch(r"(?s)/(?!(?:exit|quit)\b)[\w.:-]+(?:\s+(.+))?", latest)
    if command and command[1] and command[1] in written:
        return payloads.with_prompt(event, latest)
    if command or re.match(_TEMPLATE, written):
        return event.replace(text=written, template=True)
    return payloads.with_prompt(event, prompt)


def _history() -> tuple[list[str], float]:
    """Return the latest inputs, newest first, and how many seconds ago the newest was typed."""
    path = os.path.join(host_folder("copilot"), "command-history-state.json")
    state = payloads.decoded(read_file(path) or "")
    entries = state.get("commandHistory") if isinstance(state, dict) else None
    with suppress(OSError):
        if isinstance(entries, list):
            return [str(entry).strip() for entry in entries], time.time() - os.path.getmtime(path)
    return [], 0
