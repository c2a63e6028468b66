"""Tells whether two git folders are the same one, from a few of their files. Git is never run.

A path is no evidence, since a folder can be renamed and another made in its place. Nor is an inode
alone, which is reused, or the first commit alone, which a template shares with what is made of it.
"""

import os
from contextlib import suppress

from onrecord.model.digests import digest_of

# `git init` and `git clone` make these, and everyday work leaves at least one as it is.
_MADE_ONCE = ("description", "objects/info", "refs/tags")
_LONGEST_LINE = 1_000


def fingerprints(git_folder: str) -> tuple[str, ...]:
    """Return digests of which a git folder keeps some when it is used or moved, even across disks.

    No other repository has any of them, except a copy that kept the files' times.
    """
    history, found = first_action(git_folder), []
    for name in _MADE_ONCE:
        with suppress(OSError):
            stat = os.stat(os.path.join(git_folder, name))
            found.append(f"{name} {stat.st_mtime_ns} {stat.st_ino}")
            found += [f"{name} {stat.st_mtime_ns} {history}"] if history else []
    if history and not os.path.exists(os.path.join(git_folder, _MADE_ONCE[0])):
        # It was made from a template of the user's own, and `git gc` touches both of the others.
        with suppress(OSError):
            found.append(f"{os.stat(git_folder).st_ino} {history}")
    return tuple(digest_of(each)[:16] for each in found)


def first_action(git_folder: str) -> str:
    """Return a digest of the reflog's first line, or "" if there is none. Any copy has it too."""
    path = os.path.join(git_folder, "logs", "HEAD")
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                line = file.readline(_LONGEST_LINE)
            return digest_of(line.hex())[:16] if line else ""
    return ""
