"""Models the folders that a session works in, and resolves the paths in its calls."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from onrecord.files.real_paths import caseless, real_path
from onrecord.model import hosts
from onrecord.model.actions import ActionCheck, ToolUse
from onrecord.store.folder import LOCATION_VARIABLE
from onrecord.vault.workspace.file_flags import FileFlags, Taint, holds
from onrecord.vault.workspace.projects import repository_root

_DEPENDENCIES = (
    r"/(?:node_modules|(?:site|dist)-packages|\.cargo/registry|pkg/mod|\.m2/repository"
    r"|\.gradle/caches)/"
)
_VENDORED = r"/(?:\.?venv|\.tox|\.yarn|\.terraform|vendor|third_party|bower_components|Pods)/"
_MOST_MATCHES = 2_000
_LONGEST_PATH = 4_096
_NOT_CONTENT = re.compile(r"/(?:dev/(?!shm/)|proc/|sys/)")


class Workspace:
    """A session's root folders and current folder, with the flags on files (`marks`)."""

    def __init__(self, vault_folder: str, roots: Iterable[str], current: str | None = None) -> None:
        self._vault_folder = vault_folder
        self.roots = [repository_root(root) or real_path(root) for root in roots]
        self.current = current or next(iter(self.roots), os.sep)

    @cached_property
    def marks(self) -> FileFlags:
        """The flags on files, as seen from these roots."""
        return FileFlags(self._vault_folder, self.roots)

    def objection(self, use: ToolUse) -> ActionCheck | None:
        """Return a request to ask the user if a call acts as the owner or touches the vault.

        An agent must not use the owner's commands or the vault's files unasked.
        """
        if use.acts_as_owner:
            what = "this runs onrecord as its owner, or as a hook"
        elif self._touches_vault(use):
            what = "this touches the files of the memory vault"
        elif use.hides_code:
            what = "this runs code that is encoded or put together, and so cannot be checked"
        else:
            return None
        advice = "The user must decide; agents use the onrecord memory tools instead."
        return ActionCheck(ask=True, reason=f"onrecord: {what}. {advice}")

    def existing(self, paths: Iterable[str]) -> list[str]:
        """Return the files and folders with content that these paths lead to."""
        found = filter(has_content, self._resolve(paths))
        # A download may be gone again by the time of the hook.
        return [path for path in found if os.path.exists(path) or self.marks.taint_of(path)]

    def resolved(self, paths: Iterable[str]) -> list[str]:
        """Return where these paths lead, whether or not anything is there."""
        return list(self._resolve(paths))

    def written_folders(self, paths: Iterable[str]) -> list[str]:
        """Return the existing folders that these paths lead to."""
        return list(filter(os.path.isdir, self._resolve(paths)))

    def written_files(self, paths: Iterable[str]) -> list[str]:
        """Return the files that a write to these paths changes.

        A folder is left out, since copying one file into it says nothing of the others.
        """
        return [p for p in self._resolve(paths) if not (os.path.isdir(p) or _NOT_CONTENT.match(p))]

    def taint(self, paths: Iterable[str]) -> None:
        """Make these files outside content for any session that reads them."""
        self.marks.taint(self.written_files(paths), Taint.FETCHED)

    def contains(self, path: str) -> bool:
        """Return whether a resolved path is in the workspace."""
        return self._root_of(path) is not None

    def relative(self, path: str) -> str | None:
        """Return a path from the workspace's top, with forward slashes, or None if outside."""
        root = self._root_of(path)
        return root and path[len(root) :].replace(os.sep, "/").lstrip("/")

    def is_projects_own(self, path: str) -> bool:
        """Return whether a file is in the workspace, and is no dependency, download or output."""
        own = self.contains(path) and not is_dependency(path, self.roots)
        return (
            own and not self.marks.is_disowned(path) and self.marks.taint_of(path) < Taint.FETCHED
        )

    def _root_of(self, path: str) -> str | None:
        """Return the root that contains a path, or None.

        `~/Downloads` is outside every root above it: what a browser saved is outside content, even
        for a session in the home folder.
        """
        downloads = self._downloads
        roots = (r for r in self.roots if holds(downloads, r) or not holds(downloads, path))
        return next((root for root in roots if holds(root, path)), None)

    @cached_property
    def _downloads(self) -> str:
        return real_path(os.path.expanduser("~/Downloads"))

    @cached_property
    def _vault(self) -> str:
        return real_path(self._vault_folder)

    def _touches_vault(self, use: ToolUse) -> bool:
        """Return whether a call names the vault's files, in any letter case on any disk."""
        named = map(caseless, self._resolve((*use.reads, *use.writes, *use.names, *use.destroys)))
        under_home = self._vault_folder.removeprefix(os.path.expanduser("~"))
        vault, code = caseless(self._vault), _with_slashes(use.code)
        return (
            any(holds(vault, path) for path in named)
            or any(holds(caseless(path), vault) for path in self._resolve(use.destroys))
            or _with_slashes(self._vault_folder) in code
            or _with_slashes(f"~{under_home}") in code
        )

    def _resolve(self, paths: Iterable[str]) -> Iterator[str]:
        """Yield the real paths that these lead to, expanding `~`, variables and wildcards."""
        for written in paths:
            if len(written) > _LONGEST_PATH or not written.isprintable():
                continue
            for spelling in (f"${LOCATION_VARIABLE}", f"${{{LOCATION_VARIABLE}}}"):
                written = written.replace(spelling, self._vault)  # noqa: PLW2901
            if path := self._on_windows(written) if hosts.ON_WINDOWS else self._expanded(written):
                yield from map(real_path, _matches(path))

    def _expanded(self, written: str) -> str:
        return os.path.join(self.current, os.path.expandvars(os.path.expanduser(written)))

    def _on_windows(self, written: str) -> str | None:
        """Return a path as `_expanded` does, or None if it is on a share outside the workspace.

        Even to look at such a file, Windows would log in to the host that is named.
        """
        from onrecord.files.windows_paths import on_share, plain_spelling

        path = self._expanded(plain_spelling(written))
        is_own = not on_share(path) or self.contains(os.path.normpath(path))
        return path if is_own else None


def _with_slashes(text: str) -> str:
    """Return a text with its paths in one letter case, and a slash for each run of backslashes."""
    return caseless(re.sub(r"\\+", "/", text) if "\\" in text else text)


def has_content(path: str) -> bool:
    """Return whether a path could be a file's, and not a device's or the kernel's."""
    return not _NOT_CONTENT.match(path)


def _matches(path: str) -> list[str]:
    """Return the paths that match a shell pattern, or the pattern itself if none does."""
    # Braces are read as a wildcard, which errs towards matching more.
    path = re.sub(r"(?<!\$)\{[^{}]*,[^{}]*\}", "*", path) if "{" in path else path
    if "*" not in path and "?" not in path and ("[" not in path or os.path.lexists(path)):
        return [path]
    import glob

    found = list(islice(glob.iglob(path), _MOST_MATCHES))
    # Brackets may also be part of a new file's name.
    return found if found and "[" not in path else [*found, path]


def is_dependency(path: str, roots: Iterable[str]) -> bool:
    """Return whether a file lies in a folder that a package manager fills."""
    below = next((path[len(root) :] for root in roots if holds(root, path)), None)
    pattern = _DEPENDENCIES if below is None else f"{_DEPENDENCIES}|{_VENDORED}"
    return re.search(pattern, f"{below or path}/".replace(os.sep, "/")) is not None
