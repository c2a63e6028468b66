"""Finds which commit a work tree is at. Git's files are read directly; git is never run."""

import os
import re

from onrecord.vault.workspace.projects import git_folder, read_small, shared_git_folder

_BRANCH = re.compile(r"ref: refs/heads/((?!.*\.\.)[^\s\0]{1,200})")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_SHORT_COMMIT = 12


def head_ref(root: str) -> str | None:
    """Return the work tree's branch and commit, such as `main@9c4e2b1d07aa`.

    Return None if there is no commit, or if refs are kept in a reftable.
    """
    head = read_small(os.path.join(git_folder(root), "HEAD")).strip()
    branch = _BRANCH.fullmatch(head)
    commit = _tip(shared_git_folder(root), f"refs/heads/{branch[1]}") if branch else head
    if not _COMMIT.fullmatch(commit):
        return None
    return f"{branch[1] if branch else 'HEAD'}@{commit[:_SHORT_COMMIT]}"


def _tip(folder: str, ref: str) -> str:
    """Return the commit of a loose or packed ref, or "" if there is none."""
    if loose := read_small(os.path.join(folder, ref)).strip():
        return loose
    rows = (row.split() for row in read_small(os.path.join(folder, "packed-refs")).splitlines())
    return next((row[0] for row in rows if row[1:] == [ref]), "")
