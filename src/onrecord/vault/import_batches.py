"""Runs imports one at a time, and erases what an import staged if it never commits."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from onrecord.ledger.verified_records import decode_event
from onrecord.model.digests import digest_of
from onrecord.model.errors import StoreError
from onrecord.model.events import Action, Role
from onrecord.store.interface import BATCH_GAP_SECONDS, BATCH_RECORDS, Reader
from onrecord.vault.context import Context

# Others probe the lock for an instant, and that must not fail an import.
_WAIT_SECONDS = 2.0


@contextmanager
def opened(context: Context, principal: str) -> Iterator[str]:
    """Take the import lock, open a new batch and yield its id.

    Whatever is still staged when the block ends is erased.

    Raises:
        StoreError: Another import is running (`busy`).
    """
    with _lock(context, principal, _WAIT_SECONDS) as alone:
        if not alone:
            raise StoreError("busy", "Another import is running. Try again when it has ended.")
        _clear(context, principal)
        batch = os.urandom(16).hex()
        with context.store.writing(principal) as writer:
            writer.foreign.set_open_import(batch)
        try:
            yield batch
        finally:
            # If the store is what failed, the next import or `forget` finishes this.
            with suppress(StoreError):
                _clear(context, principal)


def abandoned(context: Context, principal: str) -> str | None:
    """Return the id of a batch that is open although no process is working on it, or None."""
    with context.store.reading(principal) as reader:
        batch = reader.foreign.open_import()
    if batch is None:
        return None
    with _lock(context, principal) as alone:
        return batch if alone else None


def clear_abandoned(context: Context, principal: str) -> None:
    """Erase the staged records of an abandoned import, if there is one."""
    if abandoned(context, principal):
        with _lock(context, principal) as alone:
            if alone:
                _clear(context, principal)


def _clear(context: Context, principal: str) -> None:
    """Erase the staged records of the open import, if any, and close it.

    Its events stay, as all events do. They hold no text, and will never take effect.
    """
    with context.store.reading(principal) as reader:
        if reader.foreign.open_import() is None:
            return
    while _erase_some(context, principal):
        time.sleep(BATCH_GAP_SECONDS)
    context.finish_erasure()


def _erase_some(context: Context, principal: str) -> bool:
    """Erase one batch of staged records, and return whether there were any.

    If there were none, the import is closed.
    """
    with context.store.writing(principal) as writer:
        ids = _staged_here(writer)
        standings = writer.standings(ids)
        for record_id in ids:
            writer.erase(record_id)
            # Keep it `staged`: it was never in use, so it must not count as forgotten.
            writer.set_standing(record_id, standings[record_id])
        if not ids:
            writer.foreign.set_open_import(None)
    return bool(ids)


def _staged_here(reader: Reader) -> list[str]:
    """Return up to one batch of the ids that an import on this device has staged.

    This leaves out another device's import whose commit has not synced yet. It also leaves out the
    records of destinations' origins, which are staged permanently and belong to no import.
    """
    limit = BATCH_RECORDS
    while True:
        ids = reader.foreign.staged(limit)
        events = map(decode_event, reader.events_naming(ids, (Role.SUBJECT,)))
        writes = [e for e in events if e and e.change.action is Action.WRITE]
        elsewhere = {r for r in {e.replica for e in writes} if reader.seal(r) is None}
        theirs = {e.change.record for e in writes if e.replica in elsewhere or e.change.topic}
        if len(theirs) < limit:
            return [i for i in ids if i not in theirs][:BATCH_RECORDS]
        limit *= 2


def _lock(context: Context, principal: str, timeout: float = 0) -> AbstractContextManager[bool]:
    return context.exclusive_lock(f"import-{digest_of(principal)}", timeout)
