"""Tells a copy of a vault's folder from one that was moved.

Both have the register of files, but the exports that it lists are the original's for as long as
the original is in its place. So a vault notes where it is, and a copy finds that note to be wrong.
"""

import os
from contextlib import suppress

from onrecord.model.derived_files import DerivedFile
from onrecord.model.digests import digest_of
from onrecord.model.errors import StoreError
from onrecord.store.flags import FlagFiles
from onrecord.vault.context import Context

FLAGS = "file_owners"

_LINEAGE = "lineage"  # a random name, which copies share
_PLACE = "place"


def note_place(context: Context) -> None:
    """Note where the vault is. In a new copy, first note which files are the original's."""
    flags, here = FlagFiles(context.folder, FLAGS), os.fsencode(os.path.realpath(context.folder))
    if context.shared or (noted := flags.get(_PLACE)) == here.hex():
        return
    if not flags.has(_LINEAGE):
        flags.put(_LINEAGE, os.urandom(16).hex(), durable=True)
    if noted and _relative_at(context, noted):
        for principal in context.store.principals():
            with context.store.reading(principal) as reader:
                outside = [file for file in reader.registered_files() if os.path.isabs(file.path)]
            for file in outside:
                if not original_of(context, file):
                    flags.put(_name(file.path), noted, durable=True)
    flags.put(_PLACE, here.hex(), durable=True)


def original_of(context: Context, file: DerivedFile) -> str | None:
    """Return the vault that wrote a file, if this one is a copy of it and it is still there."""
    noted = FlagFiles(context.folder, FLAGS).get(_name(file.path))
    return _relative_at(context, noted) if noted else None


def take_over(context: Context, path: str) -> None:
    """Make a file this vault's own, since it has just written it."""
    FlagFiles(context.folder, FLAGS).drop(_name(path))


def _relative_at(context: Context, noted: str) -> str | None:
    """Return a noted folder if it holds another vault of the same lineage."""
    with suppress(OSError, ValueError, StoreError):
        folder = os.fsdecode(bytes.fromhex(noted))
        ours, theirs = (FlagFiles(each, FLAGS).get(_LINEAGE) for each in (context.folder, folder))
        if ours == theirs and not os.path.samefile(folder, context.folder):
            return folder
    return None


def _name(path: str) -> str:
    return digest_of(os.fsencode(path).hex())
