"""The register of files that were written from records, which `forget` walks.

A file is registered before it is written, and the transaction that erases a record marks its
files overdue. So after a crash at any point, the next opening of the vault knows what is left.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from onrecord.files.private import sync_folder
from onrecord.model.derived_files import PACK_EXPORT, STATE_TABLE, DerivedFile, ErasedFile
from onrecord.model.errors import InputError, OnrecordError
from onrecord.model.vocabulary import Status
from onrecord.store import reserve
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.erasure import backup_register

# The kinds that may be a person's only other copy. `forget` names them, and leaves them alone.
_KEPT = frozenset({"bundle", "sync_batch", STATE_TABLE})


@contextmanager
def writing(
    context: Context, principal: str, kind: str, path: str, records: Collection[str]
) -> Iterator[None]:
    """Write the file at `path`, from these records, inside this block.

    A folder will do if it is inside the vault's. If one of the records has been forgotten since
    it was read, the file is not written, or else is dealt with as `forget` would have.
    """
    file = DerivedFile(kind=kind, path=_stored_path(context, path))
    # A full disk must not keep anyone from copying their memory to another.
    with reserve.lent(context.folder), context.store.writing(principal) as writer:
        if _any_forgotten(writer, records):
            raise _changed()
        # Until the write has succeeded, the file may still hold its earlier records.
        held = {*records, *writer.records_in_file(file.path)}
        writer.register_file(file.replace(overdue=_any_forgotten(writer, held)), held)
    yield
    with reserve.lent(context.folder), context.store.writing(principal) as writer:
        overdue = _any_forgotten(writer, records)
        writer.register_file(file.replace(overdue=overdue), records)
    if overdue:
        settle(context, principal)
        raise _changed()


def records_in(context: Context, principal: str, path: str) -> list[str]:
    with context.store.reading(principal) as reader:
        return reader.records_in_file(_stored_path(context, path))


def note(context: Context, principal: str, kind: str, path: str, records: Collection[str]) -> None:
    """For a file that has come to hold these records by someone else's hand."""
    with context.store.writing(principal) as writer:
        overdue = _any_forgotten(writer, records)
        file = DerivedFile(kind=kind, path=_stored_path(context, path), overdue=overdue)
        writer.register_file(file, records)


def unregister(context: Context, principal: str, path: str) -> None:
    """For a file that its writer has deleted."""
    with context.store.writing(principal) as writer:
        writer.unregister_file(_stored_path(context, path))


def planned(context: Context, reader: Reader, ids: Collection[str]) -> tuple[ErasedFile, ...]:
    """What forgetting these records would do."""
    files = (_plan(context, file) for file in reader.files_holding(ids))
    return (*files, *map(backup_register.kept, backup_register.holding(reader, ids)))


def settle(context: Context, principal: str) -> tuple[ErasedFile, ...]:
    """Deletes or refreshes each overdue file. One that fails stays overdue, for the next try."""
    with context.store.reading(principal) as reader:
        overdue = reader.overdue_files()
    return tuple(_settle(context, principal, file) for file in overdue)


def settle_all(context: Context) -> None:
    for principal in context.store.principals_with_overdue_files():
        settle(context, principal)


def _plan(context: Context, file: DerivedFile) -> ErasedFile:
    outcome = "refreshed" if file.kind == PACK_EXPORT else "deleted"
    outcome = "kept" if file.kind in _KEPT else outcome
    path = os.path.join(context.folder, file.path)
    if file.elsewhere:
        problem = f"It is on {file.elsewhere}. Run any onrecord command there."
        return ErasedFile(kind=file.kind, path=path, outcome="failed", problem=problem)
    return ErasedFile(kind=file.kind, path=path, outcome=outcome)


def _settle(context: Context, principal: str, file: DerivedFile) -> ErasedFile:
    result = _plan(context, file)
    if file.elsewhere:
        return result
    try:
        if not _exists(result.path) and not _is_away(file):
            result = result.replace(outcome="missing")
        elif file.kind == PACK_EXPORT:
            # It registers what it writes, and so imports this module.
            from onrecord.vault.markdown.pack_export import refresh

            refresh(context, principal, result.path)
            return result
        elif file.kind in _KEPT:
            _keep(context, principal, file)
            return result
        else:
            _delete(result.path, in_vault=not os.path.isabs(file.path))
        with context.store.writing(principal) as writer:
            writer.unregister_file(file.path)
    except OSError as error:
        return result.replace(outcome="failed", problem=f"{error.strerror or error}.")
    except OnrecordError as error:
        return result.replace(outcome="failed", problem=error.message)
    return result


def _keep(context: Context, principal: str, file: DerivedFile) -> None:
    """It stays registered, so that forgetting another of its records names it again."""
    with context.store.writing(principal) as writer:
        writer.register_file(file.replace(overdue=False), writer.records_in_file(file.path))


def _is_away(file: DerivedFile) -> bool:
    """A USB stick comes back, and `sync purge` goes by the register."""
    return file.kind == "sync_batch" and not _exists(os.path.dirname(file.path))


def _exists(path: str) -> bool:
    """Unlike `os.path.lexists`, it does not take a file that is out of reach for a missing one."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _delete(path: str, *, in_vault: bool) -> None:
    """A folder of the user's may hold more than we put there, so unlinking it is left to fail."""
    if in_vault and os.path.isdir(path):
        from shutil import rmtree

        rmtree(path)
    else:
        os.unlink(path)
    sync_folder(os.path.dirname(path))


def _stored_path(context: Context, path: str) -> str:
    return os.path.realpath(path).removeprefix(os.path.realpath(context.folder) + os.sep)


def _any_forgotten(reader: Reader, ids: Iterable[str]) -> bool:
    return any(s.status is Status.FORGOTTEN for s in reader.standings(list(ids)).values())


def _changed() -> InputError:
    return InputError("changed", "A record was forgotten while it was being used. Try again.")
