"""Describes splices: content that a host adds to the context without firing a tool hook."""

import os
from collections.abc import Iterable

from onrecord.model.hooks import HookEvent
from onrecord.model.hosts import HOSTS, Dialect, native_shell
from onrecord.model.value import Value
from onrecord.policy.phrases import words

LARGEST_FILE = 1 << 20


class Splice(Value):
    """What a host added to the context: possibly outside content, and the files that it read."""

    outside: bool = False
    files: tuple[str, ...] = ()  # for the session to judge, as it does a mentioned file


UNKNOWN = Splice(outside=True)


def combined(splices: Iterable[Splice]) -> Splice:
    """Merge several splices into one."""
    found = list(splices)
    files = dict.fromkeys(path for splice in found for path in splice.files)
    return Splice(outside=any(splice.outside for splice in found), files=tuple(files))


def with_splice(event: HookEvent, splice: Splice) -> HookEvent:
    """Return the event with a splice's files and outside flag added."""
    return event.replace(
        splices_outside=event.splices_outside or splice.outside,
        attachments=(*event.attachments, *splice.files),
    )


def from_shell(line: str, *, powershell: bool = False) -> Splice:
    """Return the splice for a shell line whose output no hook sees.

    As the output is unseen, even a push or an install counts as outside content. On Windows
    either shell may have run the line, and so may PowerShell anywhere if `powershell` says so.
    """
    dialects = (Dialect.POSIX, Dialect.POWERSHELL if powershell else native_shell())
    return combined(_from_line(line, dialect) for dialect in dict.fromkeys(dialects))


def _from_line(line: str, dialect: Dialect) -> Splice:
    from onrecord.policy.actions.shell_use import read_shell

    use = read_shell(line, dialect=dialect)
    return Splice(
        outside=use.outside or use.installs or bool(use.remotes),
        files=(*use.reads, *use.dumps, *["."] * use.searches),
    )


def from_definition(path: str, event: HookEvent) -> Splice:
    """Return the splice for the file that defines a command.

    The file counts only if it is in the workspace, where an agent may have written it.
    """
    inside = any(path.startswith(os.path.join(root, "")) for root in event.roots)
    return Splice(files=(path,) if inside else ())


def is_built_in(command: str) -> bool:
    """Return whether a command is built into Claude Code and brings no content in."""
    return command in words("tools", "built_in_commands")


def host_folder(host: str) -> str:
    """Return a host's configuration folder for the current user."""
    return HOSTS[host].folder(os.path.expanduser("~"), os.environ)


def read_file(path: str, size: int = LARGEST_FILE, *, end: bool = False) -> str | None:
    """Return up to `size` bytes of a regular file, from its start or its end, or else None."""
    try:
        if not os.path.isfile(path):
            return None  # opening a pipe would block
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - size, 0) if end else 0)
            return file.read(size).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    except OSError:
        return None
