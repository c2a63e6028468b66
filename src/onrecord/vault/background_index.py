"""Embeds new records and expires scratch, in the background of a process that stays running."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from onrecord.files.locks import exclusive_lock
from onrecord.model.errors import OnrecordError
from onrecord.vault import reports
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.index import model_choice
from onrecord.vault.vault import Vault

_LOCK_FILE = "embedding.lock"
_PAUSE_SECONDS = 30


@contextmanager
def catching_up(vault: Vault, principal: str | None) -> Iterator[None]:
    """Without a principal, for all of them."""
    stop = threading.Event()
    worker = threading.Thread(target=_keep_up, args=(context_of(vault), principal, stop))
    worker.start()
    try:
        yield
    finally:
        stop.set()
        worker.join()


def _keep_up(context: Context, principal: str | None, stop: threading.Event) -> None:
    while not stop.is_set():
        # A failure is met again by the next recall or write, which has someone to tell.
        with suppress(OnrecordError):
            context.expire_scratch()
            for name in [principal] if principal else context.store.principals():
                if not stop.is_set():
                    _embed_waiting(context, name, stop)
        stop.wait(_PAUSE_SECONDS)


def _embed_waiting(context: Context, principal: str, stop: threading.Event) -> None:
    if reports.unembedded(context, principal) and (
        model := model_choice.chosen_models(context.folder)[0]
    ):
        # Each agent has a server of its own, and one at work is enough.
        with exclusive_lock(os.path.join(context.folder, _LOCK_FILE), 0) as alone:
            for _ in context.indexes.embed_all(principal, model) if alone else ():
                if stop.is_set():
                    return
