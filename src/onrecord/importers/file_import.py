"""The entry points of an import: find what can be imported, and import it."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from onrecord.importers.audit import Audit, audit
from onrecord.importers.entry_writer import import_entries
from onrecord.importers.home_discovery import discover
from onrecord.importers.sources import SourceEntries, gather
from onrecord.model.imports import ImportEntry
from onrecord.vault.owner import Owner
from onrecord.vault.workspace.projects import project_packs


def find_importable() -> list[SourceEntries]:
    """Return the memory that other tools keep for this user, read but not stored."""
    hauls = map(gather, discover(Path.home(), os.environ))
    return [haul for haul in hauls if haul.entries]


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
        mine: Whether the owner wrote the files, which makes the entries `told`.
        preview: Report what would happen, and store nothing.
    """
    entries = [entry for haul in hauls for entry in _with_pack(haul, pack)]
    outcomes = import_entries(owner, entries, mine=mine, preview=preview)
    return audit(hauls, outcomes, datetime.now(UTC), applied=not preview)


def _with_pack(haul: SourceEntries, pack: str | None) -> list[ImportEntry]:
    """Return a source's entries assigned to `pack`, or else to the pack of its project."""
    if pack is None and haul.source.project_folder:
        pack = next(iter(project_packs(str(haul.source.project_folder))), None)
    return [entry.replace(pack=pack) for entry in haul.entries]
