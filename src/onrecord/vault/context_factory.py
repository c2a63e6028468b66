"""Opens the `Context` of a vault, in a folder or in PostgreSQL."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from onrecord.ledger.checkpoints import Checkpoints
from onrecord.ledger.transaction import affected_by
from onrecord.ledger.verified_records import decode_event
from onrecord.model.errors import InputError, StoreError
from onrecord.model.events import UNDO, Role
from onrecord.store import folder
from onrecord.store.sqlite.database import WAIT_SECONDS
from onrecord.store.sqlite.store import LEDGER_FILE, SqliteStore
from onrecord.vault.context import Context

if TYPE_CHECKING:
    from onrecord.store.urls import DatabaseUrl


def open_context(
    location: "str | os.PathLike[str] | DatabaseUrl | None",
    timeout: float = WAIT_SECONDS,
    *,
    hooked: bool = False,
    create: bool = True,
    may_sync: bool = True,
) -> Context:
    """Open the vault at `location`, or the default one, and expire its old scratch.

    Args:
        timeout: How many seconds a write waits for a lock.
        hooked: The caller is a local hook. It never starts automatic sync.
        create: Create the vault if it does not exist, rather than raise `InputError`.
        may_sync: Allow this context to start automatic sync.
    """
    if location is not None and not isinstance(location, str | os.PathLike):
        context = _open_database(location, timeout, hooked, create)
    elif url := folder.database_url(location):
        context = _open_database(url, timeout, hooked, create)
    else:
        context = _open_folder(folder.resolve(location), timeout, create)
    # Housekeeping must not keep anyone from `verify`; the next use reports the fault.
    with suppress(StoreError):
        context.expire_scratch()
    context.starts_sync = may_sync and not hooked
    context.start_sync_if_due()
    return context


def _open_folder(path: str, timeout: float, create: bool) -> Context:
    if not create and not os.path.lexists(os.path.join(path, LEDGER_FILE)):
        raise InputError("no_vault", f"There is no vault at {path}. Check the path.")
    folder.prepare(path, LEDGER_FILE)
    _refuse_lost_ledger(path)
    store = SqliteStore(path, timeout)
    context = Context(path, store)
    if store.was_upgraded:
        _apply_undos(context)
    return context


def _apply_undos(context: Context) -> None:
    """Correct the standings that release 0.1.0 stored for undos, which it took for holds."""
    for principal in context.store.principals():
        with context.store.reading(principal) as reader:
            undos = list(
                filter(None, map(decode_event, reader.events_naming([UNDO], (Role.TOPIC,))))
            )
        if undos:
            with context.transaction(principal) as transaction:
                for event in undos:
                    transaction.recompute_standings(affected_by(transaction.store, event.change))


def require_driver() -> None:
    """Raise `InputError` unless the PostgreSQL driver is installed."""
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise InputError(
            "missing_extra", "PostgreSQL needs an extra: pip install 'onrecord[postgres]'"
        ) from None


def _open_database(url: "DatabaseUrl", timeout: float, hooked: bool, create: bool) -> Context:
    require_driver()
    from onrecord.vault.shared_context import SharedContext

    context = SharedContext(url, timeout, hooked=hooked, create=create)
    if context.store.database.was_upgraded:
        _apply_undos(context)
    return context


def _refuse_lost_ledger(path: str) -> None:
    """Raise `StoreError` if there are checkpoints but the ledger file is missing or empty.

    SQLite would take such a file for a new vault.
    """
    ledger = os.path.join(path, LEDGER_FILE)
    if Checkpoints(path).paths() and not (os.path.exists(ledger) and os.path.getsize(ledger)):
        raise StoreError(
            "damaged",
            f"{ledger} is missing or empty, though records were written to it. "
            "Restore it from a backup, or move the folder away to start afresh.",
        )
