"""Finds the script that `pwsh`, `powershell` or `cmd` is told to run."""

import binascii
import re
from collections.abc import Sequence

from onrecord.language.shell import Command
from onrecord.policy.actions.windows.paths import UNKNOWN
from onrecord.policy.phrases import words


def script_of(shell: str, given: Sequence[str], command: Command) -> str | None:
    """Return the script that a shell runs, or None if it is encoded and cannot be decoded.

    Args:
        given: The shell's arguments in `command`.
    """
    script = _cmd_script(given) if shell == "cmd" else _powershell_script(given)
    if script in ("", "-"):
        return command.text or (UNKNOWN if command.piped or command.inputs else "")
    return script


def _cmd_script(given: Sequence[str]) -> str:
    for place, word in enumerate(given):
        # Git Bash takes two slashes for one.
        if option := re.fullmatch(r"(?is)(?:/\w(?::\w+)?)*?//?[ckr](.*)", word):
            rest = [*filter(None, [option[1].strip()]), *given[place + 1 :]]
            return _cmd_readings(rest)
    return ""


def _cmd_readings(rest: Sequence[str]) -> str:
    """Return the lines that `cmd` may make of the words after `/c`.

    It drops the first quotes unless they hold a program's path, which only the disk can tell.
    """
    first, *others = rest or [""]
    after = "".join(f' "{word}"' if " " in word else f" {word}" for word in others)
    if first.startswith('""') and first.endswith('"'):
        first = first[1:-1]
    if " " not in first:
        return first + after
    may_be_a_path = re.search(r"[\\/]", first) and not re.search(r'[*?"<>|&]| /', first)
    return first + after + f'\n"{first}"{after}' * bool(may_be_a_path)


def _powershell_script(given: Sequence[str]) -> str | None:
    place, before = 0, ""
    while place < len(given):
        option = re.fullmatch(r"(?:--?|/|[\u2013-\u2015])(\w+)", given[place])
        if not option:
            break
        name, rest = option[1].lower(), given[place + 1 :]
        if name == "ec" or "encodedcommand".startswith(name):
            script = _decoded("".join(rest[:1]))
            return script and before + script
        if "command".startswith(name) or name in ("cwa", "commandwithargs"):
            return before + " ".join(rest)
        if "file".startswith(name) and rest[:1] != ["-"]:
            return f"{before}& {' '.join(map(_quoted, rest))}"
        if name == "wd" or (len(name) > 1 and "workingdirectory".startswith(name)):
            before = f"cd {_quoted(''.join(rest[:1]))}; "
        valued = any(each.startswith(name) for each in words("windows_commands", "shell_options"))
        place += 2 if valued and name not in ("i", "s") else 1
    return before + " ".join(given[place:])


def _decoded(encoded: str) -> str | None:
    try:
        return binascii.a2b_base64("".join(encoded.split()), strict_mode=True).decode("utf-16-le")
    except ValueError:
        return None


def _quoted(word: str) -> str:
    return "'" + word.replace("'", "''") + "'"
