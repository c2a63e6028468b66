"""Tells the files that Finder and Explorer leave in a folder from what someone put there."""

import os

_NAMES = frozenset({".ds_store", ".localized", "desktop.ini", "icon\r", "thumbs.db"})


def is_litter(name: str) -> bool:
    """Return whether a file of this name holds only a file manager's settings or attributes."""
    return name.lower() in _NAMES or name.startswith("._")


def names_in(folder: str) -> list[str]:
    """Return the names in a folder, without litter. Raises `OSError` as `os.listdir` does."""
    return [name for name in os.listdir(folder) if not is_litter(name)]


def remove_empty_folder(folder: str) -> None:
    """Remove a folder that holds nothing but litter, or raise `OSError`."""
    for name in filter(is_litter, os.listdir(folder)):
        os.unlink(os.path.join(folder, name))
    os.rmdir(folder)
