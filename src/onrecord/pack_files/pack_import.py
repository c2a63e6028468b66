"""Brings the edits in a folder of packs back into the vault."""

import os
from collections.abc import Sequence

from onrecord.model.derived_files import PACK_EXPORT
from onrecord.model.edits import Difference, Edit
from onrecord.model.errors import InputError
from onrecord.pack_files import edit_writer
from onrecord.vault import file_register
from onrecord.vault.handles import owner_parts
from onrecord.vault.markdown.differences import compare
from onrecord.vault.markdown.export_folder import ExportFolder
from onrecord.vault.markdown.export_writer import written_ids
from onrecord.vault.owner import Owner

_STRAY = "This file is not read. A pack's page is packs/NAME/pack.md."


def read_edits(owner: Owner, path: str | os.PathLike[str], *, mine: bool = False) -> list[Edit]:
    """Return how an export folder differs from the vault, without changing either.

    Args:
        mine: The owner vouches for the files, so their tags may raise trust.

    Raises:
        InputError: If the folder is not an export, or a page cannot be read.
    """
    folder = ExportFolder(path)
    if folder.listing() is None and not folder.page_names():
        raise InputError(
            "not_an_export",
            f"{folder.path} has no packs/NAME/pack.md. For other notes, use `onrecord import`.",
        )
    context, author = owner_parts(owner)
    written = written_ids(context, owner.principal, folder)
    edits = compare(context, author, folder.lines(), written, mine=mine)
    stray = Edit(difference=Difference.IGNORED, pack="", problem=_STRAY)
    return [*edits, *(stray.replace(place=name) for name in folder.stray_names())]


def apply_edits(owner: Owner, path: str | os.PathLike[str], edits: Sequence[Edit]) -> list[Edit]:
    """Apply edits from `read_edits`, and return each with its outcome or problem.

    Exactly the given edits are applied, even if the files have changed since.
    """
    context, author = owner_parts(owner)
    principal, place = owner.principal, str(ExportFolder(path).path)
    applied = edit_writer.apply(context, author, edits)
    if held := file_register.records_in(context, principal, place):
        # The folder holds the new records' text too, so forgetting one must reach it.
        new = [edit.outcome.id for edit in applied if edit.outcome and edit.outcome.id]
        file_register.note(context, principal, PACK_EXPORT, place, [*held, *new])
    return applied
