"""Reads patches, in Codex's format and as unified diffs."""

import re

_HEADER = r"(?m)^(?:\*\*\* (?:\w+ File|Move to): (.+)|\+\+\+ (?:b/)?([^\t\n]+).*)$"


def is_patch(text: str) -> bool:
    return text.lstrip().startswith(("*** Begin Patch", "diff --git ", "--- "))


def patched_files(patch: str) -> list[str]:
    named = ((codex or unified).strip() for codex, unified in re.findall(_HEADER, patch))
    return [path for path in named if path != "/dev/null"]


def added_lines(patch: str) -> str:
    return "\n".join(re.findall(r"(?m)^\+(?!\+\+ (?:b/|/dev/null))(.*)$", patch))
