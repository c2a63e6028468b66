"""Deletes or rewrites the registered files that hold a forgotten record.

Such a file is *overdue* until that is done, and to *settle* it is to do it.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from onrecord.files.folders import sync_folder
from onrecord.model.derived_files import PACK_EXPORT, STATE_TABLE, DerivedFile, ErasedFile
from onrecord.model.errors import InputError, OnrecordError
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.erasure import backup_register
from onrecord.vault.file_register import registering

# The kinds that may be a person's only other copy. `forget` names them, and leaves them alone.
_KEPT = frozenset({"bundle", "sync_batch", STATE_TABLE})


@contextmanager
def writing(
    context: Context, principal: str, kind: str, path: str, records: Collection[str]
) -> Iterator[None]:
    """Register the file that this block writes, and clean up if a record is forgotten meanwhile."""
    with settling(context, principal), registering(context, principal, kind, path, records):
        yield


@contextmanager
def settling(context: Context, principal: str) -> Iterator[None]:
    """Settle the overdue files if the block finds that a record was forgotten while it wrote."""
    try:
        yield
    except InputError as error:
        if error.code == "changed":
            settle(context, principal)
        raise


def planned(context: Context, reader: Reader, ids: Collection[str]) -> tuple[ErasedFile, ...]:
    """Return what forgetting these records would do to each file that holds them."""
    files = (_plan(context, file) for file in reader.files_holding(ids))
    return (*files, *map(backup_register.kept, backup_register.backups_holding(reader, ids)))


def settle(context: Context, principal: str) -> tuple[ErasedFile, ...]:
    """Delete or refresh each overdue file, and return the outcomes.

    A file that fails stays overdue for the next try.
    """
    with context.store.reading(principal) as reader:
        overdue = reader.overdue_files()
    return tuple(_settle(context, principal, file) for file in overdue)


def settle_all(context: Context) -> None:
    """Settle the overdue files of every principal."""
    for principal in context.store.principals_with_overdue_files():
        settle(context, principal)


def _plan(context: Context, file: DerivedFile) -> ErasedFile:
    """Return the expected outcome for a file, without touching it."""
    outcome = "refreshed" if file.kind == PACK_EXPORT else "deleted"
    outcome = "kept" if file.kind in _KEPT else outcome
    path = os.path.join(context.folder, file.path)
    if file.elsewhere:
        problem = f"It is on {file.elsewhere}. Run any onrecord command there."
        return ErasedFile(kind=file.kind, path=path, outcome="failed", problem=problem)
    return ErasedFile(kind=file.kind, path=path, outcome=outcome)


def _settle(context: Context, principal: str, file: DerivedFile) -> ErasedFile:
    """Delete, refresh or keep one overdue file, and report any failure in the result."""
    result = _plan(context, file)
    if file.elsewhere:
        return result
    try:
        if not _exists(result.path) and not _is_on_absent_disk(file):
            result = result.replace(outcome="missing")
        elif file.kind == PACK_EXPORT:
            # Few processes need the Markdown parser.
            from onrecord.vault.markdown.export_writer import refresh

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
    """Clear a kept file's overdue flag.

    The file stays registered, so that forgetting another of its records names it again.
    """
    with context.store.writing(principal) as writer:
        writer.register_file(file.replace(overdue=False), writer.records_in_file(file.path))


def _is_on_absent_disk(file: DerivedFile) -> bool:
    """Return whether a sync batch's folder is missing, as when its disk is unplugged.

    The batch must stay registered: the disk may come back, and `sync purge` relies on the register.
    """
    return file.kind == "sync_batch" and not _exists(os.path.dirname(file.path))


def _exists(path: str) -> bool:
    """Return whether a path exists, and raise `OSError` if that cannot be determined.

    `os.path.lexists` would report an inaccessible file as missing.
    """
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _delete(path: str, *, in_vault: bool) -> None:
    """Delete a file, or a folder that is inside the vault.

    A folder outside the vault may also hold the user's own files, so unlinking it is left to fail.
    """
    if in_vault and os.path.isdir(path):
        from shutil import rmtree

        rmtree(path)
    else:
        os.unlink(path)
    sync_folder(os.path.dirname(path))
