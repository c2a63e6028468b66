"""Tracks which backups hold a record, so that `forget` can name them.

A backup holds everything written before it. Its entry in the file register therefore lists the
length of each replica's chain instead of every record, and costs the same for a vault of any size.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from onrecord.files.litter import names_in
from onrecord.ledger.verified_records import decode_event
from onrecord.model.derived_files import DerivedFile, ErasedFile
from onrecord.model.errors import StoreError
from onrecord.model.events import Action, Role
from onrecord.store.interface import Reader, Writer
from onrecord.vault.context import Context

_KIND = "backup"
# A placeholder id listed for every backup, so that one query finds all. No record has it.
_ANY = "*"


def register_backup(writer: Writer, path: str, lengths: Mapping[str, int]) -> None:
    """Register a backup file, with the length of each replica's chain when it was made."""
    ends = (f"{replica} {length}" for replica, length in lengths.items())
    writer.register_file(DerivedFile(kind=_KIND, path=os.path.realpath(path)), [_ANY, *ends])


def extend_backups(writer: Writer, replica: str, shared: int, length: int) -> None:
    """Count a chain's first `length` events as held by each backup that may have its later ones.

    A recovery from a rollback gives the events after `shared` new positions. A folder of backups
    may also have been added to in the lost time, of which the register knows nothing.
    """
    for file in writer.files_holding([_ANY]):
        listed = writer.records_in_file(file.path)
        may_hold = _includes_write(listed, {replica: shared + 1}) or os.path.isdir(file.path)
        # Registering another host's file would make it this host's.
        if may_hold and not file.elsewhere:
            writer.register_file(file, [*listed, f"{replica} {length}"])


def backups_holding(reader: Reader, ids: Collection[str]) -> list[DerivedFile]:
    """Return the backups that hold any of these records.

    Call this before the records are erased: a record that is already forgotten matches no backup.
    """
    files = reader.files_holding([_ANY])
    first = _first_writes(reader, ids) if files else {}
    return [file for file in files if _includes_write(reader.records_in_file(file.path), first)]


def kept(file: DerivedFile) -> ErasedFile:
    """Return the result that reports a backup as left in place."""
    return ErasedFile(kind=file.kind, path=file.path, outcome="kept")


def settle(
    context: Context, principal: str, files: Iterable[DerivedFile]
) -> tuple[ErasedFile, ...]:
    """Report each backup as kept or missing, and unregister those that the owner deleted."""
    results = tuple(
        kept(f).replace(outcome="missing") if _is_deleted(f) else kept(f) for f in files
    )
    if deleted := [result.path for result in results if result.outcome == "missing"]:
        # The record is erased by now. The next `forget` can try this again.
        with suppress(StoreError), context.store.writing(principal) as writer:
            for path in deleted:
                writer.unregister_file(path)
    return results


def _first_writes(reader: Reader, ids: Collection[str]) -> dict[str, int]:
    """Return, by replica, the position at which it first wrote one of these records."""
    with_text = [i for i, row in reader.records(ids).items() if row.content]
    events = filter(None, map(decode_event, reader.events_naming(with_text, (Role.SUBJECT,))))
    writes = [(e.replica, e.position) for e in events if e.change.action is Action.WRITE]
    return dict(sorted(writes, reverse=True))


def _includes_write(listed: list[str], first: Mapping[str, int]) -> bool:
    """Return whether a backup's listed chain lengths include any of these first writes."""
    ends = (end.split() for end in listed if end != _ANY)
    return any(replica in first and first[replica] <= int(length) for replica, length in ends)


def _is_deleted(file: DerivedFile) -> bool:
    """Return whether a backup on this host has been deleted.

    It does not count as deleted if its folder is missing or empty, since that may be a disk which
    is not plugged in.
    """
    folder = os.path.dirname(file.path)
    with suppress(OSError):
        return not file.elsewhere and bool(names_in(folder)) and not os.path.lexists(file.path)
    return False
