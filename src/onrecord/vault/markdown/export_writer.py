"""Writes the pages of an export, and takes forgotten records out of them again."""

from collections.abc import Sequence

from onrecord.model.derived_files import PACK_EXPORT
from onrecord.model.display import short
from onrecord.model.edits import Difference, Edit, PageLine
from onrecord.model.imports import IMPORT_AGENT
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER, agent_actor
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Kind
from onrecord.vault import file_register
from onrecord.vault.context import Context
from onrecord.vault.markdown import pack_snapshots
from onrecord.vault.markdown.differences import compare
from onrecord.vault.markdown.entry_syntax import without_entries
from onrecord.vault.markdown.export_folder import LISTING, ExportFolder, ExportListing
from onrecord.vault.markdown.page_writer import (
    INDEX,
    PackSnapshot,
    pack_in,
    path_of,
    write_index,
    write_pages,
)
from onrecord.vault.workspace.roots import Workspace


def refresh(context: Context, principal: str, path: str) -> None:
    """Remove forgotten records from an export, on behalf of `forget`.

    An unedited export is written afresh, with no pack added. If it has edits that were not
    imported, they are kept, and only the forgotten entries are cut out.
    """
    author, folder = Author(principal=principal, actor=OWNER), ExportFolder(path)
    folder.remove_unfinished()
    held = file_register.records_in(context, principal, path)
    listing, lines = folder.listing(), folder.lines()
    edits = compare(context, author, lines, written_ids(context, principal, folder))
    if listing and not any(e.unsaved or e.difference is Difference.DELETED for e in edits):
        names = pack_snapshots.packs_of(context, principal, held)
        taken = pack_snapshots.take(context, author, names, listing.agent, strict=False)
        write_export(context, author, folder, taken, listing.agent)
    else:
        kept = pack_snapshots.unforgotten(context, principal, held)
        with file_register.registering(context, principal, PACK_EXPORT, path, kept):
            _cut_forgotten(folder, lines, edits, {*held} - {*kept})


def written_ids(context: Context, principal: str, folder: ExportFolder) -> list[str]:
    """Return the short ids of the records exported to the folder, or imported from it since."""
    if (listing := folder.listing()) is None:
        return []
    held = set(file_register.records_in(context, principal, str(folder.path)))
    with context.store.reading(principal) as reader:
        imported = held.intersection(reader.find(Selection(writer=agent_actor(IMPORT_AGENT))))
    return sorted({*listing.records, *map(short, imported)})


def write_export(
    context: Context,
    author: Author,
    folder: ExportFolder,
    packs: Sequence[PackSnapshot],
    agent: str | None,
) -> None:
    """Write the packs' pages and listing, remove other pages, and register and log the export.

    A page with unvouched text is flagged as outside content.
    """
    ids = [record_id for pack in packs for record_id in pack.ids]
    pages = write_pages(packs)
    # An agent that reads such a page in its workspace must not count it as its own observation.
    Workspace(context.folder, [str(folder.path)]).taint(
        str(folder.path / path_of(pack.name, topic))
        for pack in packs
        for topic, hits in pack.parts.items()
        if not all(hit.trust.vouched for hit in hits)
    )
    listing = ExportListing(records=tuple(map(short, ids)), agent=agent)
    with file_register.registering(context, author.principal, PACK_EXPORT, str(folder.path), ids):
        # The listing goes first, so that an export which is cut short is still known as one.
        folder.write({LISTING: listing.encode(), **pages})
        folder.remove_pages_but(pages)
        folder.remove_unfinished()
    context.audit_read(author.principal, OWNER, "export_packs", ids)


def _cut_forgotten(
    folder: ExportFolder, lines: Sequence[PageLine], edits: Sequence[Edit], ids: set[str]
) -> None:
    """Remove forgotten entries from the pages in place, and rewrite the index."""
    gone = [e._line for e in edits if e._line and e.difference is Difference.FORGOTTEN]
    for name in folder.page_names():
        doomed = {number for line in gone if line.file == name for number in line.span}
        text = folder.read(name)
        rows = (row for number, row in enumerate(text.split("\n")) if number not in doomed)
        # A line that was commented or struck out is no entry, but its text is still there.
        if (rest := without_entries("\n".join(rows), ids)) != text:
            folder.write({name: rest})
    if (folder.path / INDEX).exists():
        names = folder.page_names()
        described = {n.pack: n.text for n in lines if n.kind is Kind.MANIFEST and n not in gone}
        folder.write(
            {INDEX: write_index(dict.fromkeys(map(pack_in, names), "") | described, names)}
        )
