"""Translates a call of a program, or of one of `cmd`'s own commands."""

import re
from collections.abc import Sequence

from onrecord.language.lexicon import table
from onrecord.language.shell import Command
from onrecord.policy.actions.windows.paths import UNKNOWN, as_path, shares_in
from onrecord.policy.phrases import words

TABLES = "policy/data/windows_commands.toml"

_SWITCH = re.compile(r"(?:/[A-Za-z?-][\w-]{0,9}(?::.*)?)")
_WSL_OPTIONS = r"^(?:(?:-d|-u|--cd|--distribution|--user|--shell-type) \S+ |-\S+ |~ )*"
_SHORT_SWITCHES = re.compile(r"(?:/[A-Za-z]){2,}")
_SURELY_A_PATH = re.compile(r"(?:[A-Za-z]:|~|\.\.?|\$\{\w+\})\\[^\n]*")
_MAYBE_A_PATH = re.compile(r"""[^\n"'|<>;]*""")


def program_name(written: str) -> str:
    """Return a program's name in lower case, without its folder or `.exe`."""
    return re.sub(r"\.(?:exe|com)$", "", as_path(written).rpartition("/")[2].lower())


def translate(command: Command, script: str) -> list[Command]:
    """Return the POSIX commands for a program's call, which is part of `script`."""
    written, *given = command.words
    name = program_name(written)
    if "://" in written:
        return [command.replace(words=("curl", written))]  # a browser opens it
    if UNKNOWN in written or re.search(r"[$%*?]|!\w+!", name):
        # Wildcards are a way to start a program without naming it.
        hidden = re.search(r"[*?]", name) is not None
        return [command.replace(words=("eval", *given), unread=script, hidden=hidden)]
    shares = shares_in([word for word in command.words if word.startswith("\\\\")])
    if like := table(TABLES)["programs"].get(name):
        return [*shares, *_own_commands(command, name, like)]
    if name == "wsl":
        return [command.replace(words=("sh", "-c", re.sub(_WSL_OPTIONS, "", " ".join(given))))]
    if name in words("windows_commands", "launchers"):
        return [command.replace(unread=script)]
    # In text or code, a backslash is more likely an escape.
    textual = name in words("windows_commands", "take_text")
    is_path = (_SURELY_A_PATH if textual else _MAYBE_A_PATH).fullmatch
    given = [as_path(word) if is_path(word) else word for word in given]
    return [*shares, command.replace(words=(as_path(written), *given))]


def split_arguments(line: str) -> list[str]:
    """Split the arguments that a program is given as one string."""
    return [word.replace('"', "") for word in re.findall(r'(?:[^\s"]|"[^"]*"?)+', line)]


def _own_commands(command: Command, name: str, like: str) -> list[Command]:
    """Return what one of Windows' own programs does. Their options start with a slash."""
    switches = {word.lower() for word in command.words[1:] if _is_switch(word)}
    paths = [as_path(word) for word in command.words[1:] if not _is_switch(word)]
    calls: list[Sequence[str]] = [(like, *paths)]
    if name == "robocopy":
        calls = [(like, *paths[:2])]
        calls += [("rm", *paths[1:2])] * bool(switches & {"/mir", "/purge"})
        calls += [("rm", *paths[:1])] * bool(switches & {"/mov", "/move"})
    elif like in ("cp", "mv") and len(paths) == 1:
        calls = [(like, *paths, ".")]
    elif like == "grep" and any(switch.startswith("/c:") for switch in switches):
        calls = [(like, "pattern", *paths)]
    elif like == "rm":
        # A comma or a semicolon may be part of a name, or come between two.
        parts = (part for path in paths for part in (path, *re.split("[,;]", path)))
        calls = [(like, *dict.fromkeys(filter(None, parts)))]
    elif like == "cd":
        calls = [(like, " ".join(paths) or ".")]
    return [command.replace(words=tuple(call), alias=name) for call in calls]


def _is_switch(word: str) -> bool:
    return bool(_SWITCH.fullmatch(word) or _SHORT_SWITCHES.fullmatch(word))
