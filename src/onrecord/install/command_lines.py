"""Writes a command for a host's shell, reads it back, and runs it in that shell."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence

from onrecord.model import hosts
from onrecord.model.hosts import Dialect

_PLAIN = re.compile(r"[\w./:-][\w./:~-]*")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_QUOTE = "['\u2018-\u201b]"  # PowerShell takes typographic quotes for quotes
_POWERSHELL_WORD = rf"'(?:(?!{_QUOTE}).|{_QUOTE}{{2}})*+'|{_PLAIN.pattern}"
_CALL = "& "


def join(words: Sequence[str], dialect: Dialect | None = None) -> str:
    """Return the line that runs `words` in a dialect, or else in any host's shell on this system.

    On Windows a host may choose its shell at run time. So a line is written, where it can be, with
    no quote or backslash, which PowerShell, Git Bash and cmd read alike. Any other is PowerShell's.
    """
    if dialect is None and hosts.ON_WINDOWS:
        slashed = [word.replace("\\", "/") if _DRIVE.match(word) else word for word in words]
        if all(map(_PLAIN.fullmatch, slashed)):
            return " ".join(slashed)
        dialect = Dialect.POWERSHELL
    if dialect is not Dialect.POWERSHELL:
        return shlex.join(words)
    return _CALL + " ".join(map(_quoted, words))


def needs_powershell(line: str) -> bool:
    """Return whether `join` wrote a line that only PowerShell can run."""
    return line.startswith(_CALL)


def split(line: str) -> list[str]:
    """Return the words of a line that `join` may have written, or [] if it cannot be one."""
    if needs_powershell(line):
        if not re.fullmatch(rf"&(?: +(?:{_POWERSHELL_WORD}))+", line):
            return []
        return [_unquoted(word) for word in re.findall(_POWERSHELL_WORD, line)]
    try:
        words = shlex.split(line)
    except ValueError:
        return []
    return [word.replace("/", "\\") if _DRIVE.match(word) else word for word in words]


def in_shell(line: str, dialect: Dialect) -> list[str]:
    """Return the arguments that run a line as a host does. Without Git Bash, it uses PowerShell."""
    if dialect is Dialect.POSIX:
        if not hosts.ON_WINDOWS:
            return ["/bin/sh", "-c", line]
        if bash := next(filter(os.path.isfile, _git_bash()), None):
            return [bash, "-c", line]
    powershell = next(_on_path("pwsh"), None) or next(_on_path("powershell"), "powershell.exe")
    return [powershell, "-NoProfile", "-NonInteractive", "-Command", line]


def _quoted(word: str) -> str:
    is_name = re.fullmatch(r"-{0,2}[A-Za-z][A-Za-z-]*", word)
    return word if is_name else "'" + re.sub(_QUOTE, r"\g<0>\g<0>", word) + "'"


def _unquoted(word: str) -> str:
    return re.sub(f"{_QUOTE}({_QUOTE})", r"\1", word[1:-1]) if word[0] == "'" else word


def _git_bash() -> Iterator[str]:
    """Yield where Git's bash may be. The `bash` on the PATH is more likely that of WSL."""
    yield os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")
    for git in _on_path("git"):
        yield os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe")


def _on_path(name: str) -> Iterator[str]:
    """Yield the programs of this name on the PATH, and never one in the current folder."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        paths = (os.path.join(folder, name + ending) for ending in (".exe", ""))
        yield from filter(shutil.which, paths)
