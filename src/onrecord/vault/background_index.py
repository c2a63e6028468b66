"""Embeds new records and expires scratch, in the background of a process that stays running."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from onrecord.files.locks import exclusive_lock
from onrecord.model.errors import OnrecordError
from onrecord.search.model_files import ModelFiles
from onrecord.vault import reports
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.index import model_choice
from onrecord.vault.integrity.stem_upgrade import add_other_stems
from onrecord.vault.vault import Vault

_LOCK_FILE = "embedding.lock"
_FIRST_PAUSE_SECONDS = 0.25  # the client's `initialize` comes first
_PAUSE_SECONDS = 30
_RESTS_PER_VISIT, _LONGEST_REST = 9, 1.0  # in multiples of the visit's time, and in seconds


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
    pause, sweep = _FIRST_PAUSE_SECONDS, IndexSweep(context, stop)
    while not stop.wait(pause):
        # The next recall or write hits the same failure, and can report it to its caller.
        with suppress(OnrecordError):
            context.expire_scratch()
            if principal:
                _keep_indexed(context, principal, stop)
            else:
                sweep.run()
        pause = _PAUSE_SECONDS


class IndexSweep:
    """Keeps all principals indexed. A round visits only those that changed since their last visit.

    So an idle round is one query, however many users an application has.
    """

    def __init__(self, context: Context, stop: threading.Event) -> None:
        self._context, self._stop = context, stop
        self._model: ModelFiles | None = None
        self._indexed: dict[str, int] = {}  # each principal's tick before its last full visit

    def run(self) -> None:
        """Do one round. A principal whose visit fails or is put off gets another in the next."""
        if (model := model_choice.chosen_models(self._context.folder)[0]) != self._model:
            self._model, self._indexed = model, {}
        for principal, tick in self._context.store.ticks().items():
            if self._indexed.get(principal) == tick:
                continue
            start = time.monotonic()
            with suppress(OnrecordError):
                if _keep_indexed(self._context, principal, self._stop):
                    self._indexed[principal] = tick
            # The first round visits everyone, and must leave the process free for its requests.
            if self._stop.wait(min(_RESTS_PER_VISIT * (time.monotonic() - start), _LONGEST_REST)):
                return


def _keep_indexed(context: Context, principal: str, stop: threading.Event) -> bool:
    """Bring a principal's index up to date, and return False if that is left to another process."""
    if context.shared_index and context.shared_index.other_host(principal):
        return False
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
                    return False
            context.indexes.pack(principal, model)
        return alone
