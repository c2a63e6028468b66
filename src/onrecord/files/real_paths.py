"""Gives each file one path, also on a disk that ignores letter case, as a Mac's does.

Paths are compared and hashed as text, and outside Windows `os.path.realpath` keeps whatever
spelling it is given.
"""

import os
from contextlib import suppress
from functools import lru_cache

# macOS shows each of the user's files a second time below this, through no symbolic link.
_DATA_VOLUME = "/System/Volumes/Data/"


def real_path(path: str) -> str:
    """Return `os.path.realpath`, with the part that exists spelled as it is on the disk."""
    if os.name == "nt":
        return os.path.realpath(path)
    found, names = os.sep, os.path.realpath(path).split(os.sep)[1:]
    for place, name in enumerate(names):
        if not os.path.lexists(os.path.join(found, name)):
            found = os.path.join(found, *names[place:])
            break
        found = os.path.join(found, _stored_name(found, name))
    return found[len(_DATA_VOLUME) - 1 :] if found.startswith(_DATA_VOLUME) else found


def caseless(text: str) -> str:
    """Return the form that all spellings share which such a disk takes for the same name."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFD", normalize("NFD", text).casefold())


def _stored_name(folder: str, name: str) -> str:
    """Return the name under which a folder lists an entry that `name` is known to reach."""
    other = name.swapcase()
    # A folder is listed only if another spelling may reach the entry too.
    if name.isascii() and (other == name or not os.path.lexists(os.path.join(folder, other))):
        return name
    with suppress(OSError):
        if name not in (listed := _listing(folder, os.stat(folder).st_mtime_ns)):
            wanted = caseless(name)
            return next((each for each in listed if caseless(each) == wanted), name)
    return name


@lru_cache(maxsize=32)
def _listing(folder: str, _changed: int) -> frozenset[str]:
    """Return the names in a folder. `_changed` is only part of the cache key."""
    return frozenset(os.listdir(folder))
