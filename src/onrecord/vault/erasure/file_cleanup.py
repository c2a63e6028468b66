"""Deletes or rewrites the registered files that hold a forgotten record.

Such a file is *overdue* until that is done, and to *settle* it is to do it. An export that is not
there stays overdue, since it may be on a disk that comes back.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from onrecord.files.folders import sync_folder
from onrecord.files.litter import names_in
from onrecord.model.derived_files import PACK_EXPORT, STATE_TABLE, DerivedFile, ErasedFile
from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.store.interface import Reader
from onrecord.vault import file_owners
from onrecord.vault.context import Context
from onrecord.vault.erasure import backup_register
from onrecord.vault.file_register import registering

# The kinds that may be a person's only other copy. `forget` names them, and leaves them alone.
_KEPT = frozenset({"bundle", "sync_batch", STATE_TABLE})
_UNPLUGGED = (
    "Its disk may be unplugged. If it is gone for good, run `onrecord pack unregister` on it."
)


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


def settle(context: Context, principal: str, ids: Collection[str] = ()) -> tuple[ErasedFile, ...]:
    """Delete or refresh each overdue file, and return the outcomes.

    A file that fails stays overdue for the next try.

    Args:
        ids: What has just been forgotten. An absent export is reported only if it holds some.
    """
    with context.store.reading(principal) as reader:
        overdue = reader.overdue_files()
        concerned = reader.files_holding(ids) if overdue and ids else []
    due = (file for file in overdue if file in concerned or not _is_absent_export(file))
    return tuple(_settle(context, principal, file) for file in due)


def is_pending(file: DerivedFile) -> bool:
    """Return whether an overdue file may still exist, unlike an export that has been deleted."""
    return not _is_absent_export(file) or _is_on_absent_disk(file)


def settle_all(context: Context) -> None:
    """Settle the overdue files of every principal."""
    with suppress(StoreError):
        file_owners.note_place(context)
    for principal in context.store.principals_with_overdue_files():
        settle(context, principal)


def _plan(context: Context, file: DerivedFile) -> ErasedFile:
    """Return the expected outcome for a file, without touching it."""
    outcome = "refreshed" if file.kind == PACK_EXPORT else "deleted"
    outcome = "kept" if file.kind in _KEPT or file_owners.original_of(context, file) else outcome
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
    if result.outcome != "kept" and _is_absent_export(file):
        failed = result.replace(outcome="failed", problem=_UNPLUGGED)
        return failed if _is_on_absent_disk(file) else result.replace(outcome="missing")
    try:
        if not _exists(result.path) and not (result.outcome == "kept" and _is_on_absent_disk(file)):
            result = result.replace(outcome="missing")
        elif result.outcome == "kept":
            _keep(context, principal, file)
            return result
        elif file.kind == PACK_EXPORT:
            # Few processes need the Markdown parser.
            from onrecord.vault.markdown.export_writer import refresh

            refresh(context, principal, result.path)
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
    """Return whether a file that is not there may be on a disk that is unplugged.

    Its folder is then missing, or is an empty mount point. A sync folder is never a mount point.
    """
    folder = os.path.dirname(file.path)
    if file.kind == "sync_batch":
        return not _exists(folder)
    return os.path.isabs(folder) and (_is_void(folder) or os.path.isdir(file.path))


def _is_absent_export(file: DerivedFile) -> bool:
    """Return whether a file is an export of this host whose folder is missing or empty."""
    outside = os.path.isabs(file.path) and not file.elsewhere
    return file.kind == PACK_EXPORT and outside and _is_void(file.path)


def _is_void(folder: str) -> bool:
    """Return whether a folder is known to be missing or empty."""
    try:
        return not names_in(folder)
    except OSError as error:
        return isinstance(error, FileNotFoundError)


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
