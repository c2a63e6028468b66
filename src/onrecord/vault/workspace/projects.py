"""Finds which project a folder belongs to. Git's files are read directly; git is never run."""

import os
import re
from contextlib import suppress

from onrecord.files.real_paths import real_path
from onrecord.model.digests import digest_of
from onrecord.model.packs import PROJECT_PREFIX

_LARGEST_FILE = 1 << 18


def repository_root(folder: str) -> str | None:
    """Return the top of the work tree that a folder is in, or None.

    A repository in the home folder itself is taken to be dotfiles, and not a project.
    """
    home = real_path(os.path.expanduser("~"))
    current = real_path(folder)
    while current not in (home, os.path.dirname(current)):
        if os.path.lexists(os.path.join(current, ".git")):
            return current
        current = os.path.dirname(current)
    return None


def project_packs(folder: str | None) -> tuple[str, ...]:
    """Return the packs that a repository's present names give, or none outside a repository.

    The first is that of its `origin`, which clones share, and the last that of the folder that its
    worktrees share. `ProjectRegister.packs` also knows the names that it had before.
    """
    root = repository_root(folder) if folder else None
    if root is None:
        return ()
    shared = shared_git_folder(root)
    origin = remotes_of(root).get("origin")
    return tuple(map(pack_for, filter(None, (origin, shared))))


def pack_of_missing(root: str) -> str:
    """Return the pack of a repository that is gone, which it has again if it comes back there."""
    return pack_for(shared_git_folder(root))


def read_small(path: str) -> str:
    """Return the first 256K characters of a regular file, or "" if it cannot be read."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read(_LARGEST_FILE)
    return ""


def git_folder(root: str) -> str:
    """Return a work tree's git folder, following a `.git` file that points to it."""
    folder = os.path.join(root, ".git")
    if pointer := read_small(folder).removeprefix("gitdir:").strip():
        return os.path.join(root, pointer)
    return folder


def shared_git_folder(root: str) -> str:
    """Return the git folder that all of a repository's worktrees share."""
    folder = git_folder(root)
    common = read_small(os.path.join(folder, "commondir")).strip()
    return real_path(os.path.join(folder, common).replace("\0", ""))


def remotes_of(root: str) -> dict[str, str]:
    """Return the place of each of a repository's remotes, by the remote's name."""
    config = read_small(os.path.join(shared_git_folder(root), "config"))
    found = re.findall(r'(?m)^[ \t]*\[remote "([^"\n]+)"\][^\[]*?^[ \t]*url\s*=\s*(\S+)', config)
    return {name: remote_place(url) for name, url in reversed(found) if not url.startswith(".")}


def remote_place(url: str) -> str:
    """Return a URL without scheme, credentials or port, so that SSH and HTTPS clones agree."""
    place = re.sub(r"^(?:\w+://)?(?:[^/]*@)?", "", url.strip('"'))
    return re.sub(r":\d+/|:/?", "/", place, count=1).rstrip("/").removesuffix(".git").lower()


def pack_for(identity: str, *distinction: str) -> str:
    """Return the name of the project pack for a remote's place or a git folder.

    Args:
        distinction: Sets the pack apart from that of another repository that had this folder.
    """
    name = os.path.basename(identity.removesuffix(".git").rstrip("/\\"))
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:24].strip("-") or "repository"
    return f"{PROJECT_PREFIX}{readable}-{digest_of(identity, *distinction)[:10]}"


def project_name(pack: str) -> str:
    """Return the part of a project pack's name that comes from the repository's name."""
    return pack.removeprefix(PROJECT_PREFIX).rpartition("-")[0]


def is_project_pack(name: str) -> bool:
    """Return whether a name has the form that `pack_for` gives."""
    return re.fullmatch(rf"{PROJECT_PREFIX}[a-z0-9-]{{1,24}}-[0-9a-f]{{10}}", name) is not None
