"""What a host puts into the context by itself, when no tool hook fires."""

import os
from collections.abc import Iterable

from onrecord.model.hooks import HookEvent
from onrecord.model.hosts import HOSTS
from onrecord.model.value import Value
from onrecord.policy.phrases import words

LARGEST_FILE = 1 << 20


class Splice(Value):
    outside: bool = False
    files: tuple[str, ...] = ()  # for the session to judge, as it does a mentioned file


UNKNOWN = Splice(outside=True)


def combined(splices: Iterable[Splice]) -> Splice:
    found = list(splices)
    files = dict.fromkeys(path for splice in found for path in splice.files)
    return Splice(outside=any(splice.outside for splice in found), files=tuple(files))


def with_splice(event: HookEvent, splice: Splice) -> HookEvent:
    return event.replace(
        splices_outside=event.splices_outside or splice.outside,
        attachments=(*event.attachments, *splice.files),
    )


def from_shell(line: str) -> Splice:
    """Judge a line whose output no hook sees, so that even a push or an install is outside."""
    from onrecord.policy.actions.shell_use import read_shell

    use = read_shell(line)
    return Splice(
        outside=use.outside or use.installs or bool(use.remotes),
        files=(*use.reads, *use.dumps, *["."] * use.searches),
    )


def from_definition(path: str, event: HookEvent) -> Splice:
    """A command's own file counts if it is in the workspace, where an agent may have written it."""
    inside = any(path.startswith(os.path.join(root, "")) for root in event.roots)
    return Splice(files=(path,) if inside else ())


def is_built_in(command: str) -> bool:
    """Whether this is a command of Claude Code's own that brings nothing in."""
    return command in words("tools", "built_in_commands")


def host_folder(host: str) -> str:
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
