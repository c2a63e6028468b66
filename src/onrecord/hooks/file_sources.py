"""Classifies each file that a session reads by where its content comes from."""

import os
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice

from onrecord.files.real_paths import real_path
from onrecord.model.hosts import HOSTS
from onrecord.model.value import Value
from onrecord.vault.workspace.file_flags import Taint, holds
from onrecord.vault.workspace.roots import Workspace, is_dependency

# Below a host's folder: its plans, tasks, skills, commands and memory.
_HOSTS_OWN = (
    r"(?:plans|tasks|todos|skills|commands|agents|rules|prompts|plugins|extensions|memories)(?:/|$)"
    r"|(?:projects|tmp)/[^/]+/(?:[^/]+/)?(?:memory|plans)(?:/|$)|[A-Z]+\.md$"
    r"|attachments/.*plan[^/]*$|session-state/[^/]+/plan\.md$"
)
# Where a host puts a tool's result that was too long, and the output of a background command.
_OVERFLOW = r"(?:projects/[^/]+/[^/]+/tool-results|tmp/[^/]+/tool-outputs)/"
_TASK_OUTPUT = r"/claude(?:-\d+)?/(?:[^/]+/){1,3}tasks/[^/]+\.output$"
_OPENCODE_OVERFLOW = r"/opencode/tool-output/tool_\w+$"  # among its data, not its settings
_MOST_NAMED = 200


class FileKind(Enum):
    """Where a file's content comes from."""

    PROJECT = auto()
    UNVOUCHED = auto()  # from a dependency, the host or a command: it grounds only wording
    RELAYED = auto()  # the result of an earlier call, and so whatever that call brought
    OUTSIDE = auto()


class FileSource(Value):
    """A file or folder that was read, with its kind of source and its taint."""

    path: str
    kind: FileKind
    taint: Taint = Taint.NONE


def sources_of(
    workspace: Workspace, reads: Iterable[str], dumps: Iterable[str] = ()
) -> list[FileSource]:
    """Return the source of each file that is read, and of each folder whose files are shown."""
    found = [_source(workspace, path) for path in workspace.existing(reads)]
    for folder in workspace.existing(dumps):
        if taint := workspace.marks.taint_within(folder):
            kind = FileKind.OUTSIDE if taint is Taint.FETCHED else FileKind.PROJECT
            found.append(FileSource(path=folder, kind=kind, taint=taint))
    return found


def quoted_in(workspace: Workspace, output: str) -> list[FileSource]:
    """Return the sources of the files that a search names, as `path:line` or `b/path`."""
    paths = list(islice(_named_files(workspace, output), _MOST_NAMED + 1))
    sources = [_source(workspace, path) for path in paths[:_MOST_NAMED]]
    return sources + sources_of(workspace, (), workspace.roots if len(paths) > _MOST_NAMED else ())


def _named_files(workspace: Workspace, output: str) -> Iterator[str]:
    """Yield the workspace's existing files whose paths appear in a search's output."""
    starts = dict.fromkeys(word.partition(":")[0].removeprefix("b/") for word in output.split())
    named = (word for word in starts if ("." in word or "/" in word) and "(" not in word)
    folders = dict.fromkeys([workspace.current, *workspace.roots])
    paths = (os.path.normpath(os.path.join(folder, word)) for word in named for folder in folders)
    return (path for path in paths if workspace.relative(path) and os.path.isfile(path))


def _source(workspace: Workspace, path: str) -> FileSource:
    taint, inside = workspace.marks.taint_of(path), workspace.contains(path)
    if taint is Taint.FETCHED:
        kind = FileKind.OUTSIDE
    elif is_dependency(path, workspace.roots):
        # A dependency outside the workspace exposes its reader: it is no first-hand observation.
        kind, taint = FileKind.UNVOUCHED, max(taint, Taint.NONE if inside else Taint.EDITED)
    elif hosts_kind := _kind_of_hosts_file(path):
        kind = hosts_kind
    elif inside:
        kind = FileKind.UNVOUCHED if workspace.marks.is_disowned(path) else FileKind.PROJECT
    else:
        kind = FileKind.UNVOUCHED if workspace.marks.is_temporary(path) else FileKind.OUTSIDE
    return FileSource(path=path, kind=kind, taint=taint)


def _kind_of_hosts_file(path: str) -> FileKind | None:
    """Return the kind of a file that a host keeps for itself, or None for any other file."""
    home = os.path.expanduser("~")
    for host in HOSTS.values():
        if host.folder_name not in path and not os.environ.get(host.folder_variable or ""):
            continue
        if holds(folder := real_path(host.folder(home, os.environ)), path):
            below = os.path.relpath(path, folder).replace(os.sep, "/")
            if re.match(_OVERFLOW, below):
                return FileKind.RELAYED
            return FileKind.UNVOUCHED if re.match(_HOSTS_OWN, below) else None
    is_task = path.endswith(".output") and re.search(_TASK_OUTPUT, path.replace(os.sep, "/"))
    is_long = "tool-output" in path and re.search(_OPENCODE_OVERFLOW, path.replace(os.sep, "/"))
    return FileKind.RELAYED if is_task or is_long else None
