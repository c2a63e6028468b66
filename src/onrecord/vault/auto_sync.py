"""Starts automatic sync, if the owner has asked for it. Otherwise it costs one failed `stat`.

The worker is a process of its own, which waits, syncs once and ends. Whatever is saved while it
waits is part of its run, so the mark's age is all that a save has to look at.
"""

import os
import sys
import time
from contextlib import suppress

SYNC_FOLDER = "sync"
WORKER_VARIABLE = "ONRECORD_SYNC_WORKER"
DELAY_SECONDS = 10
# A vault that is only read asks this often for the other devices' news.
READ_SECONDS = 120


def mark_path(vault_folder: str) -> str:
    return os.path.join(vault_folder, SYNC_FOLDER, "automatic")


def nudge(vault_folder: str, unless_within: float) -> None:
    mark = mark_path(vault_folder)
    # A save never fails for sync's sake. `sync status` shows what is still to be published.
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
