"""Keeps out of an import what a host wrote down while onrecord was not to remember."""

from onrecord.importers.sources import Remark, SourceEntries
from onrecord.model.imports import ImportEntry
from onrecord.policy.host_memory_entries import is_off_record, off_record_codes
from onrecord.store.written_codes import WrittenCodes
from onrecord.vault.workspace.off_switch import OffSwitch

_SWITCHED_OFF = "onrecord is off in its project"
_OFF_RECORD = "it was written during a turn that was off the record"


def without_private(
    haul: SourceEntries, vault_folder: str, principal: str
) -> tuple[SourceEntries, list[ImportEntry]]:
    """Return a source with its private entries listed as skipped, and those entries."""
    if OffSwitch(vault_folder).off_at([haul.source.project_folder]):
        remark = Remark(file=haul.source.path, message=_SWITCHED_OFF)
        return haul.replace(entries=(), files=(), undated=0, skipped=(remark,)), []
    written = WrittenCodes(vault_folder, principal)
    if written.is_empty:
        return haul, []
    codes = [off_record_codes(e.body) if e.origin.endswith(".md") else [] for e in haul.entries]
    marked = written.among({code for lines in codes for line in lines for code in line})
    kept: list[ImportEntry] = []
    private: list[ImportEntry] = []
    for entry, lines in zip(haul.entries, codes, strict=True):
        (private if is_off_record(lines, marked) else kept).append(entry)
    remarks = (Remark(file=e.origin, place=e.place, message=_OFF_RECORD) for e in private)
    left = {"entries": tuple(kept), "undated": min(haul.undated, len(kept))}
    return haul.replace(**left, skipped=(*haul.skipped, *remarks)), private
