"""Finds the imported files that the owner may have written, so that they can vouch for them."""

from collections.abc import Sequence
from pathlib import Path

from onrecord.files.real_paths import real_path
from onrecord.importers.earlier_imports import WRITER
from onrecord.importers.rules_files import is_rules_file
from onrecord.importers.sources import SourceEntries
from onrecord.ledger.verified_records import load_all
from onrecord.model.results import Outcome, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status, Trust
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner
from onrecord.vault.workspace.file_flags import FileFlags

_ADDED_BY_AN_AGENT = "Gemini Added Memories"


class OwnFile(Value):
    """A rules file, or a file or folder of notes, with its records that nothing vouches for."""

    path: str
    records: tuple[Record, ...]
    tainted: bool  # it was downloaded, or written to by a session that nothing vouches for


def unvouched_files(
    owner: Owner, hauls: Sequence[SourceEntries], outcomes: Sequence[Outcome]
) -> list[OwnFile]:
    """Return the imported files of a kind that people write, if they have unvouched records.

    Held records are left to `review`, and what an agent noted stays the agent's.

    Args:
        outcomes: The outcome of each entry of `hauls`, in the same order.
    """
    context, remaining = context_of(owner), iter(outcomes)
    flags = FileFlags(context.folder, ())
    groups: dict[tuple[str, bool], dict[str, None]] = {}
    for haul in hauls:
        written = [file.origin for file in haul.files if file.handwritten]
        tainted = {origin: bool(flags.taint_of(real_path(origin))) for origin in written}
        alone = {origin for origin in written if tainted[origin] or is_rules_file(Path(origin))}
        for entry, outcome in zip(haul.entries, remaining, strict=False):
            is_own = entry.origin in tainted and _ADDED_BY_AN_AGENT not in (entry.section or "")
            if is_own and outcome.id and outcome.trust is Trust.REPORTED:
                path = entry.origin if entry.origin in alone else haul.source.path
                groups.setdefault((path, tainted[entry.origin]), {})[outcome.id] = None
    with context.store.reading(owner.principal) as reader:
        files = [
            OwnFile(path=path, tainted=taint, records=tuple(filter(_is_open, records)))
            for (path, taint), ids in groups.items()
            for records in [load_all(reader, list(ids))]
        ]
    return [file for file in files if file.records]


def _is_open(record: Record) -> bool:
    return record.status is Status.ACTIVE and record.writer == WRITER
