"""Exports packs to a folder, unless that would lose edits or widen an agent's view."""

import os
from collections.abc import Collection, Mapping

from onrecord.model.derived_files import PACK_EXPORT
from onrecord.model.display import counted
from onrecord.model.errors import InputError
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.vault import file_register
from onrecord.vault.context import Context
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.handles import owner_parts
from onrecord.vault.markdown import pack_snapshots
from onrecord.vault.markdown.differences import compare
from onrecord.vault.markdown.export_folder import ExportFolder
from onrecord.vault.markdown.export_writer import write_export, written_ids
from onrecord.vault.owner import Owner


class Export(Value):
    """A summary of what an export wrote."""

    folder: str
    packs: Mapping[str, int]  # the number of records in each
    unvouched: int
    damaged: tuple[str, ...]  # left out, because they failed their check


def export_packs(
    owner: Owner,
    path: str | os.PathLike[str],
    *,
    packs: Collection[str] = (),
    agent: str | None = None,
    overwrite: bool = False,
) -> Export:
    """Write packs to a folder as Markdown, and return a summary.

    Args:
        packs: The packs to export. If empty, all of them.
        agent: Export only the packs that this agent may read.
        overwrite: Export even if that loses text in the folder, or lifts its limit to one agent.

    Raises:
        InputError: If a named pack does not exist. Without `overwrite`, also if the folder has
            edits that were not imported, has unrelated files in the way, or was exported for one
            agent and `agent` is not given.
    """
    context, author = owner_parts(owner)
    folder = ExportFolder(path)
    if not overwrite:
        _refuse_to_lose_text(context, author, folder)
        _refuse_to_widen(folder, agent)
    taken = pack_snapshots.take(context, author, packs or None, agent)
    with file_cleanup.settling(context, author.principal):
        write_export(context, author, folder, taken, agent)
    return Export(
        folder=str(folder.path),
        packs={pack.name: len(pack.hits) for pack in taken},
        unvouched=sum(not hit.trust.vouched for pack in taken for hit in pack.hits),
        damaged=tuple(record_id for pack in taken for record_id in pack.damaged),
    )


def unregister_export(owner: Owner, path: str | os.PathLike[str]) -> str:
    """Take an export out of the register, leaving its files alone, and return its real path.

    Raises:
        InputError: If no export is registered there.
    """
    context, author = owner_parts(owner)
    place = os.path.realpath(path)
    with context.store.reading(author.principal) as reader:
        exports = [file.path for file in reader.registered_files() if file.kind == PACK_EXPORT]
    if place not in (os.path.join(os.path.realpath(context.folder), each) for each in exports):
        raise InputError("not_an_export", f"This vault has no export at {place}. Check the path.")
    file_register.unregister(context, author.principal, place)
    context.finish_erasure()
    return place


def _refuse_to_widen(folder: ExportFolder, agent: str | None) -> None:
    """Raise if an export that is limited to one agent's rights would lose that limit."""
    if agent is None and (listing := folder.listing()) and listing.agent:
        raise InputError(
            "missing_field",
            f"{folder.path} keeps to one agent's rights. Give --agent again, or add --overwrite.",
        )


def _refuse_to_lose_text(context: Context, author: Author, folder: ExportFolder) -> None:
    """Raise if exporting would overwrite unrelated files, or edits that were not imported."""
    if name := folder.foreign_name():
        raise InputError(
            "not_an_export",
            f"{folder.path} has its own {name}. Give another folder, or add --overwrite.",
        )
    edits = compare(context, author, folder.lines(), written_ids(context, author.principal, folder))
    if unsaved := [edit for edit in edits if edit.unsaved]:
        raise InputError(
            "unsaved_edits",
            f"Exporting would lose {counted(len(unsaved), 'edit')}, from {unsaved[0].place} on. "
            "Run `onrecord pack import` first, or add --overwrite.",
        )
