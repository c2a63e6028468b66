"""Erases memories, or a whole account, a batch at a time."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from onrecord.memory.accounts import Account, Directory
from onrecord.memory.tag_index import changed_serials, tagged
from onrecord.model.derived_files import ErasedFile
from onrecord.model.events import Role
from onrecord.store import reserve
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.erasure import backup_register, file_cleanup, record_erasure
from onrecord.vault.index.model_choice import WITH_TEXT

# Each transaction is followed by a checkpoint or a rewrite of tables, so batches are large.
_BATCH = 1_000

Files = set[ErasedFile]


def erase_records(context: Context, account: Account, ids: Collection[str]) -> Files:
    """Erase records, the versions that were proposed for them, and all that they led to."""

    def choose(reader: Reader) -> dict[str, str]:
        proposed = reader.records_naming(ids, (Role.REPLACED, Role.CONTESTED))
        rows = reader.records([*ids, *proposed])
        return {record_id: "target" for record_id, row in rows.items() if row.content}

    return set(record_erasure.forget(context, account.principal, choose, None).files)


def erase_derived(context: Context, account: Account, ids: Collection[str]) -> None:
    """Erase the facts that were extracted from these records."""
    with context.store.reading(account.principal) as reader:
        derived = record_erasure.descendants(reader, ids)
    if derived:
        erase_records(context, account, derived)


def erase_matching(
    context: Context, directory: Directory, account: Account, ids: Mapping[str, str]
) -> Files:
    """Erase the account's records that have all of these ids, whatever their status."""
    narrower = {field: value for field, value in ids.items() if field != "user_id"}
    if not narrower:
        return erase_account(context, directory, account)
    doomed: list[str] = []
    unused, is_all = dict(narrower), True
    with context.store.reading(account.principal) as reader:
        for row in (row for batch in changed_serials(reader, 0) for row in tagged(reader, batch)):
            has = row.tags.shown().items()
            if narrower.items() <= has:
                doomed.append(row.id)
            else:
                unused, is_all = dict(unused.items() - has), False
    if is_all:
        return erase_account(context, directory, account)
    files: Files = set()
    for start in range(0, len(doomed), _BATCH):
        files |= erase_records(context, account, doomed[start : start + _BATCH])
    for field, value in unused.items():
        directory.unlink(account, field, value)
    return files


def erase_account(context: Context, directory: Directory, account: Account) -> Files:
    """Erase all that an account holds, and then the account.

    In that order, an erasure that is cut short can be repeated. The second pass takes what was
    added meanwhile. No tombstone is left, since the principal is never used again.
    """
    with reserve.lent(context.folder):
        files = _empty(context, account.principal)
        directory.remove(account)
        return files | _empty(context, account.principal)


def reply(context: Context, message: str, files: Iterable[ErasedFile]) -> dict[str, Any]:
    """Return the reply to an erasure, which says so if any copy is left."""
    left = sorted({file.path for file in files if file.problem or file.outcome == "kept"})
    pending = {} if context.finish_erasure(own=True) else {"pending": True}
    return {"message": message, **pending, **({"copies": left} if left else {})}


def _empty(context: Context, principal: str) -> Files:
    context.purge_scratch(principal, lambda _: True)
    files: Files = set()
    while True:
        with context.transaction(principal) as transaction:
            ids = transaction.store.find(WITH_TEXT, _BATCH)
            backups = backup_register.backups_holding(transaction.store, ids)
            record_erasure.erase(transaction, ids)
        files.update(file_cleanup.settle(context, principal, ids))
        files.update(backup_register.settle(context, principal, backups))
        if len(ids) < _BATCH:
            return files
