"""Reads what the user typed in a session from the host's input (up-arrow) history.

A line run in shell mode fires no hook, and this history is its only trace apart from the
transcript. The history holds no reply and no tool output, and nothing of it is stored. A headless
run has none.
"""

import os
import re
from collections.abc import Iterable

from onrecord.hooks.splices import UNKNOWN, Splice, combined, from_shell, host_folder, read_file
from onrecord.hosts.payloads import decoded, text

# A shell line is looked for at the very next prompt, so it is near the end.
_TAIL_BYTES = 256 << 10


def typed_in_claude_code(session_id: str) -> list[str] | None:
    """Return the session's latest inputs, or None if the host keeps no list at all."""
    path = os.path.join(host_folder("claude-code"), "history.jsonl")
    written = read_file(path, _TAIL_BYTES, end=True)
    return None if written is None else _entries(written.split("\n"), session_id, "display")


def claude_code_shell_lines(typed: Iterable[str]) -> Splice:
    """Return the combined splice of the `!` shell lines among these inputs."""
    lines = dict.fromkeys(entry[1:] for entry in typed if entry.startswith("!"))
    return combined(UNKNOWN if "[Pasted text" in line else from_shell(line) for line in lines)


def typed_in_gemini(session_id: str, transcript_path: str) -> list[str]:
    """Return the session's latest inputs from Gemini CLI's `logs.json`."""
    written = _gemini_file(transcript_path, "logs.json")
    return _entries(re.findall(r"(?ms)^  \{$.*?^  \}", written), session_id, "message")


def gemini_shell_lines(typed: list[str], transcript_path: str) -> Splice:
    """Return the combined splice of the inputs that were run as shell lines.

    Gemini CLI lists a shell line like any prompt, and again in its shell history.
    """
    history = _gemini_file(transcript_path, "shell_history") if typed else ""
    run = {line.strip() for line in history.split("\n")} - {""}
    lines = dict.fromkeys(entry for entry in typed if entry.strip().partition("\n")[0] in run)
    return combined(map(from_shell, lines))


def _gemini_file(transcript_path: str, name: str) -> str:
    """Return the end of a file in Gemini CLI's folder for this project, or an empty string.

    Only the transcript's path tells which folder that is.
    """
    folder = os.path.dirname(os.path.dirname(transcript_path))
    found = read_file(os.path.join(folder, name), _TAIL_BYTES, end=True) if folder else None
    return found or ""


def _entries(objects: Iterable[str], session_id: str, key: str) -> list[str]:
    """Return the string under `key` in each JSON object that belongs to the session."""
    entries = (decoded(written) for written in objects if session_id in written)
    return [
        text(entry, key)
        for entry in entries
        if isinstance(entry, dict) and entry.get("sessionId") == session_id
    ]
