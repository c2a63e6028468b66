"""Starts automatic sync for what hooks have saved, from a process that stays running.

A hook starts no process, and an agent may go a whole session without an MCP call.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from onrecord.vault.auto_sync import DELAY_SECONDS, READ_SECONDS, start_sync_if_due, wanted_run

_PAUSE_SECONDS = 30


@contextmanager
def starting_wanted_sync(vault_folder: str) -> Iterator[None]:
    """Start a worker whenever a run is wanted, at intervals during the block and at its end."""
    stop = threading.Event()

    def start(unless_within: float) -> None:
        if wanted_run(vault_folder).read():
            start_sync_if_due(vault_folder, unless_within)

    def watch() -> None:
        while not stop.wait(_PAUSE_SECONDS):
            start(READ_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        start(DELAY_SECONDS)
