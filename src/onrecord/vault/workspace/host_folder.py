"""Manages a host's folder for a PostgreSQL vault: checkpoints, flag files and derived files.

The folder is named by the vault's id, so every spelling of the URL leads to it. Hooks find it
without the database, from a flag file that says where each URL led last.
"""

import os

from onrecord.files.folders import make_folder
from onrecord.files.os_failures import file_errors
from onrecord.model.digests import digest_of
from onrecord.store.flags import FlagFiles
from onrecord.store.folder import default_folder
from onrecord.store.urls import DatabaseUrl


def prepare_host_folder(url: DatabaseUrl, vault_id: str) -> str:
    """Create this host's folder for a vault, remember it for the URL, and return its path."""
    name = digest_of(vault_id)
    folder = os.path.join(_root(), name)
    with file_errors(folder):
        make_folder(_root())
        make_folder(folder)
    if last_used(url) != folder:
        _notes().put(digest_of(str(url)), name)
    return folder


def last_used(url: DatabaseUrl) -> str | None:
    """Return the folder that this URL last led to, or None if it is unknown or gone."""
    name = _notes().get(digest_of(str(url)))
    folder = name and os.path.join(_root(), name)
    return folder if folder and os.path.isdir(folder) else None


def _notes() -> FlagFiles:
    return FlagFiles(_root(), "urls")


def _root() -> str:
    return f"{default_folder()}-postgres"
