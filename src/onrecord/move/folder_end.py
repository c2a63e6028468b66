"""A folder as the source or the target of a move."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch

from onrecord.files.atomic import replace_file
from onrecord.files.folders import make_folder, sync_file, sync_folder
from onrecord.files.litter import names_in, remove_empty_folder
from onrecord.files.os_failures import file_errors
from onrecord.files.reads import read_file
from onrecord.ledger.device_key import KEY_FILE, new_key_file
from onrecord.model.errors import InputError
from onrecord.store.reserve import RESERVE_FILE
from onrecord.store.sqlite.store import ACTIVITY_FILE, LEDGER_FILE
from onrecord.store.sqlite.tables import sqlite_tables
from onrecord.store.tables import Tables
from onrecord.vault import file_owners
from onrecord.vault.context import Context
from onrecord.vault.context_factory import open_context
from onrecord.vault.settings import SETTINGS_FILE, write_settings

# A session without its flag file is exposed, as it must be: hooks may still report to the source.
_NOT_CARRIED = (
    *(f"{LEDGER_FILE}*", f"{ACTIVITY_FILE}*", KEY_FILE, SETTINGS_FILE, RESERVE_FILE),
    *("lock", "*.lock", "unexposed", "channels", file_owners.FLAGS),
)


@contextmanager
def sending(context: Context) -> Iterator[tuple[Tables, str, list[str]]]:
    """Open the folder as a source: yield its tables, key file text and other hosts (none)."""
    path = os.path.join(context.folder, KEY_FILE)
    with file_errors(path):
        key_file = (read_file(path) or b"").decode(errors="replace") or new_key_file()
    with sqlite_tables(context.folder, writing=False) as tables:
        yield tables, key_file, []


@contextmanager
def receiving(target: str, source: Context, key_file: str) -> Iterator[Tables]:
    """Yield a new vault's tables to fill, and then install the key, settings and files.

    The vault is built beside the target, and is renamed into place only when it is complete.
    """
    parent, name = os.path.split(target)
    with file_errors(target):
        if os.path.lexists(target) and not (os.path.isdir(target) and not names_in(target)):
            raise not_empty(target, "a new folder")
        make_folder(parent)
        with tempfile.TemporaryDirectory(prefix=f"{name}.moving-", dir=parent) as temporary:
            draft = os.path.join(temporary, name)
            open_context(draft).store.close()
            with sqlite_tables(draft, writing=True) as tables:
                yield tables
            carry_files(source.folder, draft)
            replace_file(os.path.join(draft, KEY_FILE), key_file)
            if settings := source.settings_text():
                write_settings(draft, settings)
            with suppress(FileNotFoundError):
                remove_empty_folder(target)
            os.rename(draft, target)
        sync_folder(parent)


def carry_files(source: str, target: str) -> None:
    """Copy a vault's checkpoints, flag files and derived files, except for `_NOT_CARRIED`."""
    for name in names_in(source):
        old, new = os.path.join(source, name), os.path.join(target, name)
        if any(fnmatch(name, pattern) for pattern in _NOT_CARRIED):
            continue
        if os.path.isdir(old) and not os.path.islink(old):
            make_folder(new)
            carry_files(old, new)
        else:
            shutil.copy2(old, new, follow_symlinks=False)
            _flush(new)
    sync_folder(target)


def not_empty(target: object, wanted: str) -> InputError:
    """Return the error for a target that is not empty. `wanted` says what to give instead."""
    return InputError("not_empty", f"{target} is not empty, so nothing was moved. Give {wanted}.")


def _flush(path: str) -> None:
    if os.access(path, os.W_OK) and not os.path.islink(path):
        with open(path, "r+b") as file:
            sync_file(file.fileno())
