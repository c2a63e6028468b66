"""Embeds new records and expires scratch, in the background of a process that stays running."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from onrecord.files.locks import exclusive_lock
from onrecord.model.errors import OnrecordError
from onrecord.vault import reports
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.index import model_choice
from onrecord.vault.integrity.stem_upgrade import add_other_stems
from onrecord.vault.vault import Vault

_LOCK_FILE = "embedding.lock"
_FIRST_PAUSE_SECONDS = 0.25  # the client's `initialize` comes first
_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 30, 600
_RESTS_PER_ROUND = 20


@contextmanager
def indexing_in_background(vault: Vault, principal: str | None) -> Iterator[None]:
    """Run the background thread for the duration of the `with` block.

    Args:
        principal: Whose records to embed, or None for every principal's.
    """
    stop = threading.Event()
    worker = threading.Thread(target=_run_until_stopped, args=(context_of(vault), principal, stop))
    worker.start()
    try:
        yield
    finally:
        stop.set()
        worker.join()


def _run_until_stopped(context: Context, principal: str | None, stop: threading.Event) -> None:
    """Expire scratch and embed new records at intervals, until `stop` is set."""
    pause = _FIRST_PAUSE_SECONDS
    while not stop.wait(pause):
        start = time.monotonic()
        # The next recall or write hits the same failure, and can report it to its caller.
        with suppress(OnrecordError):
            context.expire_scratch()
            for name in [principal] if principal else context.store.principals():
                if not stop.is_set():
                    _keep_indexed(context, name, stop)
        # A round of thousands of principals must leave the process free for its requests.
        spent = 0 if principal else time.monotonic() - start
        pause = max(_PAUSE_SECONDS, min(_RESTS_PER_ROUND * spent, _LONGEST_PAUSE_SECONDS))


def _keep_indexed(context: Context, principal: str, stop: threading.Event) -> None:
    """Bring a principal's index up to date, unless another process does."""
    if context.shared_index and context.shared_index.other_host(principal):
        return
    # Each agent runs its own server process, and only one of them needs to do this.
    with exclusive_lock(os.path.join(context.folder, _LOCK_FILE), 0) as alone:
        while alone and not stop.is_set() and add_other_stems(context, principal):
            pass
        if (
            alone
            and reports.unembedded(context, principal)
            and (model := model_choice.chosen_models(context.folder)[0])
        ):
            for _ in context.indexes.embed_all(principal, model, in_background=True):
                if stop.is_set():
                    return
            context.indexes.pack(principal, model)
