"""The entry points of an import: find what can be imported, and import it."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from onrecord.importers.audit import Audit, audit
from onrecord.importers.entry_writer import write_entries
from onrecord.importers.file_changes import Coverage
from onrecord.importers.home_discovery import discover
from onrecord.importers.own_files import unvouched_files
from onrecord.importers.private_entries import without_private
from onrecord.importers.rules_files import rules_in
from onrecord.importers.sources import ImportSource, SourceEntries, gather
from onrecord.model import inputs
from onrecord.model.imports import ImportEntry
from onrecord.model.packs import named_pack
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.projects import repository_root


def find_importable(folder: str | None = None) -> list[SourceEntries]:
    """Return the memory that other tools keep for this user, read but not stored.

    Args:
        folder: The working folder. The rules of the repository that it is in are included.
    """
    sources = discover(Path.home(), os.environ)
    if root := folder and repository_root(folder):
        known = {os.path.realpath(source.path) for source in sources}
        paths = (path for path in map(str, rules_in(Path(root))) if path not in known)
        sources += (ImportSource(path=p, tool="This project", project_folder=root) for p in paths)
    return [haul for haul in map(gather, sources) if haul.entries or haul.warnings]


def import_sources(
    owner: Owner,
    hauls: Sequence[SourceEntries],
    *,
    pack: str | None = None,
    mine: bool = False,
    preview: bool = False,
) -> Audit:
    """Import the entries of these sources, and return the report.

    Args:
        owner: The owner whose memory receives the entries.
        hauls: The entries that were read from each source.
        pack: The pack for all entries. By default a project's memory goes to its pack.
        mine: Whether the owner wrote the files, which makes the entries `told`, and takes in
            even what was written off the record.
        preview: Report what would happen, and store nothing.
    """
    context, author = owner_parts(owner)
    pack = named_pack(inputs.pack(pack), author.projects)
    withheld: list[ImportEntry] = []
    if not mine:
        screened = [without_private(haul, context.folder, author.principal) for haul in hauls]
        hauls = [haul for haul, _ in screened]
        withheld = [entry for _, private in screened for entry in private]
    coverage = Coverage(
        files=tuple(file for haul in hauls for file in haul.files),
        folders=tuple(haul.source.path for haul in hauls if haul.files),
        pack=pack,
        withheld=tuple(withheld),
    )
    packs_of = cache(ProjectRegister(context.folder).packs)
    entries = [
        entry.replace(pack=pack, project=next(iter(packs_of(entry.project_folder)), None))
        for haul in hauls
        for entry in haul.entries
    ]
    written = write_entries(owner, entries, coverage, mine=mine, preview=preview)
    report = audit(hauls, written, datetime.now(UTC), applied=not preview)
    if preview or mine:
        return report
    return report.replace(_own_files=tuple(unvouched_files(owner, hauls, written.outcomes)))
