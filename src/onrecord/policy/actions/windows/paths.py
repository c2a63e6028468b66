"""Spells Windows paths and variables as the rules for POSIX commands expect them."""

import re

from onrecord.files.windows_paths import on_share
from onrecord.language.shell import Command

UNKNOWN = "$()"  # stands in a word for a value that the line does not give
ANY_BELOW = "/**"  # ends a folder's path, to stand for the files at any depth in it

_HOMES = {"HOME": "~", "USERPROFILE": "~", "HOMEDRIVE": "", "HOMEPATH": "~", "CD": "."}
_PROVIDER = re.compile(r"(?i)^(?:[\w.]+\\)?FileSystem::")


def environment_value(name: str) -> str:
    """Return what stands for an environment variable, for the workspace to expand."""
    return _HOMES.get(name.upper(), f"${{{name.upper()}}}")


def as_path(word: str) -> str:
    """Return a path with forward slashes. Files at any depth become the folder that has them."""
    path = _PROVIDER.sub("", word).replace("\\", "/").partition(ANY_BELOW)[0]
    return "/dev/null" if path.lower() in ("nul", "nul:") else path


def shares_in(words: list[str]) -> list[Command]:
    """Return a network command for each of these paths that is on another machine."""
    return [Command(words=("ftp", f"https://{at}")) for at in filter(None, map(on_share, words))]
