"""Opens the parts of a vault."""

import os
from contextlib import suppress

from onrecord.model.errors import StoreError
from onrecord.store import folder
from onrecord.store.sqlite.database import WAIT_SECONDS
from onrecord.store.sqlite.store import LEDGER_FILE, SqliteStore
from onrecord.vault.context import Context
from onrecord.vault.ledger.checkpoints import Checkpoints
from onrecord.vault.nudging import READ_SECONDS, nudge


def open_context(path: str, patience: float = WAIT_SECONDS) -> Context:
    """`patience` is how many seconds a write waits for a lock."""
    folder.prepare(path, LEDGER_FILE)
    _refuse_lost_ledger(path)
    context = Context(path, SqliteStore(path, patience))
    # Housekeeping must not keep anyone from `verify`; the next use reports the fault.
    with suppress(StoreError):
        context.expire_scratch()
    nudge(context.folder, READ_SECONDS)
    return context


def _refuse_lost_ledger(path: str) -> None:
    """SQLite would take a missing or emptied file for a new vault."""
    ledger = os.path.join(path, LEDGER_FILE)
    if Checkpoints(path).paths() and not (os.path.exists(ledger) and os.path.getsize(ledger)):
        raise StoreError(
            "damaged",
            f"{ledger} is missing or empty, though records were written to it. "
            "Restore it from a backup, or move the folder away to start afresh.",
        )
