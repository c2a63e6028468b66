"""What the user typed in a session, from the list that the host keeps for its up-arrow key.

A line run in shell mode fires no hook, and this list is its only trace apart from the transcript.
The list holds no reply and no tool output, and nothing of it is stored. A headless run has none.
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
    lines = dict.fromkeys(entry[1:] for entry in typed if entry.startswith("!"))
    return combined(UNKNOWN if "[Pasted text" in line else from_shell(line) for line in lines)


def typed_in_gemini(session_id: str, transcript_path: str) -> list[str]:
    written = _gemini_file(transcript_path, "logs.json")
    return _entries(re.findall(r"(?ms)^  \{$.*?^  \}", written), session_id, "message")


def gemini_shell_lines(typed: list[str], transcript_path: str) -> Splice:
    """Gemini CLI lists a shell line like any prompt, and again in a list of shell lines."""
    history = _gemini_file(transcript_path, "shell_history") if typed else ""
    run = {line.strip() for line in history.split("\n")} - {""}
    lines = dict.fromkeys(entry for entry in typed if entry.strip().partition("\n")[0] in run)
    return combined(map(from_shell, lines))


def _gemini_file(transcript_path: str, name: str) -> str:
    """Only the transcript's path tells which of Gemini's folders is this project's."""
    folder = os.path.dirname(os.path.dirname(transcript_path))
    found = read_file(os.path.join(folder, name), _TAIL_BYTES, end=True) if folder else None
    return found or ""


def _entries(objects: Iterable[str], session_id: str, key: str) -> list[str]:
    entries = (decoded(written) for written in objects if session_id in written)
    return [
        text(entry, key)
        for entry in entries
        if isinstance(entry, dict) and entry.get("sessionId") == session_id
    ]
