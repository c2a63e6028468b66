"""Reads patches, in Codex's format and as unified diffs."""

import re

_HEADER = r"(?m)^(?:\*\*\* (?:\w+ File|Move to): (.+)|\+\+\+ (?:b/)?([^\t\n]+).*)$"


def is_patch(text: str) -> bool:
    """Return whether a text starts like a patch."""
    return text.lstrip().startswith(("*** Begin Patch", "diff --git ", "--- "))


def patched_files(patch: str) -> list[str]:
    """Return the paths of the files that a patch's headers name."""
    named = ((codex or unified).strip() for codex, unified in re.findall(_HEADER, patch))
    return [path for path in named if path != "/dev/null"]


def added_lines(patch: str) -> str:
    """Return the lines that a patch adds, without their `+`."""
    return "\n".join(re.findall(r"(?m)^\+(?!\+\+ (?:b/|/dev/null))(.*)$", patch))
