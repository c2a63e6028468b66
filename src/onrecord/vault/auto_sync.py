"""Starts automatic sync, if the owner has turned it on. Otherwise it costs one failed `stat`.

The worker is a separate process that waits, syncs once and exits. Whatever is saved while it waits
is included in its run, so a save only has to check the age of the flag file.
"""

import os
import sys
import time
from contextlib import suppress

SYNC_FOLDER = "sync"
WORKER_VARIABLE = "ONRECORD_SYNC_WORKER"
DELAY_SECONDS = 10
# How often a vault that is only read fetches the other devices' changes.
READ_SECONDS = 120


def flag_path(vault_folder: str) -> str:
    """Return the path of the flag file that turns automatic sync on.

    Its modification time is when a worker was last started.
    """
    return os.path.join(vault_folder, SYNC_FOLDER, "automatic")


def start_sync_if_due(vault_folder: str, unless_within: float) -> None:
    """Start a sync worker, unless one was started in the last `unless_within` seconds.

    Does nothing if automatic sync is off, or inside a worker.
    """
    mark = flag_path(vault_folder)
    # Sync must never fail a save. `sync status` shows what is still to be published.
    with suppress(OSError):
        recent = 0 <= time.time() - os.stat(mark).st_mtime < unless_within
        if not recent and WORKER_VARIABLE not in os.environ:
            os.utime(mark)
            _start_worker(vault_folder)


def _start_worker(vault_folder: str) -> None:
    import subprocess
    from threading import Thread

    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", "onrecord.sync.worker", vault_folder, str(DELAY_SECONDS)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=vault_folder,
        env=os.environ | {WORKER_VARIABLE: "1"},
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    # A server that outlives its workers has to reap them.
    Thread(target=worker.wait, daemon=True).start()
