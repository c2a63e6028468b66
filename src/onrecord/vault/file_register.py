"""The register of files that were written from records, so that `forget` can find them.

A file is registered before it is written, and the transaction that erases a record marks its files
overdue (due for cleanup). So after a crash at any point, the next opening of the vault knows what
is left to clean up.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from onrecord.model.derived_files import DerivedFile
from onrecord.model.errors import InputError
from onrecord.model.vocabulary import Status
from onrecord.store import reserve
from onrecord.store.interface import Reader
from onrecord.vault import file_owners
from onrecord.vault.context import Context


@contextmanager
def registering(
    context: Context, principal: str, kind: str, path: str, records: Collection[str]
) -> Iterator[None]:
    """Register the file that the `with` block writes at `path` from these records.

    `path` may be a folder if it is inside the vault's folder.

    Raises:
        InputError: One of the records has been forgotten since it was read (`changed`). The block
            is then not run or, if it has run already, the file is left overdue.
    """
    file = DerivedFile(kind=kind, path=_stored_path(context, path))
    # A full disk must not keep anyone from copying their memory to another disk.
    with reserve.lent(context.folder), context.store.writing(principal) as writer:
        if any_forgotten(writer, records):
            raise _changed()
        # Until the write has succeeded, the file may still hold its earlier records.
        held = {*records, *writer.records_in_file(file.path)}
        writer.register_file(file.replace(overdue=any_forgotten(writer, held)), held)
    file_owners.take_over(context, file.path)
    yield
    with reserve.lent(context.folder), context.store.writing(principal) as writer:
        overdue = any_forgotten(writer, records)
        writer.register_file(file.replace(overdue=overdue), records)
    if overdue:
        raise _changed()


def records_in(context: Context, principal: str, path: str) -> list[str]:
    """Return the ids of the records that the file at `path` is registered as holding."""
    with context.store.reading(principal) as reader:
        return reader.records_in_file(_stored_path(context, path))


def note(context: Context, principal: str, kind: str, path: str, records: Collection[str]) -> None:
    """Register an existing file into which someone else has put these records."""
    with context.store.writing(principal) as writer:
        overdue = any_forgotten(writer, records)
        file = DerivedFile(kind=kind, path=_stored_path(context, path), overdue=overdue)
        writer.register_file(file, records)


def unregister(context: Context, principal: str, path: str) -> None:
    """Remove a file from the register, after its writer has deleted it."""
    with context.store.writing(principal) as writer:
        writer.unregister_file(_stored_path(context, path))


def any_forgotten(reader: Reader, ids: Iterable[str]) -> bool:
    """Return whether any of these records has been forgotten."""
    return any(s.status is Status.FORGOTTEN for s in reader.standings(list(ids)).values())


def _stored_path(context: Context, path: str) -> str:
    """Return the real path, made relative if it is inside the vault's folder."""
    return os.path.realpath(path).removeprefix(os.path.realpath(context.folder) + os.sep)


def _changed() -> InputError:
    return InputError("changed", "A record was forgotten while it was being used. Try again.")
