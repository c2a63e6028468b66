"""Starts automatic sync, if the owner has turned it on, and tells when it has stopped working.

While it is off, it costs one failed `stat`. The worker is a separate process that waits, syncs once
and exits. Whatever is saved while it waits is included in its run, so a save only has to check the
age of the flag file.

A worker that cannot start, or that dies, reports nothing. So whoever wants a run leaves a file, and
only a run that reaches its end takes it away.
"""

import os
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from onrecord.files.permissions import FILE_MODE
from onrecord.model.digests import digest_of

SYNC_FOLDER = "sync"
WORKER_VARIABLE = "ONRECORD_SYNC_WORKER"
DELAY_SECONDS = 10
# How often a vault that is only read fetches the other devices' changes.
READ_SECONDS = 120


class Trouble(NamedTuple):
    """Since when something has been so, in seconds since 1970, and why if that is known."""

    since: float
    reason: str


class TroubleFile:
    """A file that exists while something is so. Its time is the start, and its text the reason."""

    def __init__(self, vault_folder: str, name: str) -> None:
        self._path = os.path.join(vault_folder, SYNC_FOLDER, name)

    def note(self, reason: str = "") -> None:
        """Record that it is so. An earlier start stays, and so does a reason if none is given."""
        with suppress(OSError):
            descriptor = os.open(self._path, os.O_CREAT | os.O_WRONLY, FILE_MODE)
            with open(descriptor, "wb", buffering=0) as file:
                if reason:
                    since = os.fstat(descriptor).st_mtime_ns
                    file.truncate(file.write(reason.encode(errors="replace")))
                    os.utime(self._path, ns=(since, since))

    def read(self) -> Trouble | None:
        """Return what is recorded, or None."""
        with suppress(OSError), open(self._path, encoding="utf-8", errors="replace") as file:
            return Trouble(os.fstat(file.fileno()).st_mtime, file.read())
        return None

    def clear(self) -> None:
        """Record that it is no longer so."""
        with suppress(OSError):
            os.unlink(self._path)


def wanted_run(vault_folder: str) -> TroubleFile:
    """Return the file that says that a run was wanted, and none has ended since."""
    return TroubleFile(vault_folder, "wanted")


def failing_runs(vault_folder: str, principal: str) -> TroubleFile:
    """Return the file that says that a principal's runs end, but do not get through."""
    return TroubleFile(vault_folder, f"failing-{digest_of(principal)}")


def flag_path(vault_folder: str) -> str:
    """Return the path of the flag file that turns automatic sync on.

    Its modification time is when a worker was last started.
    """
    return os.path.join(vault_folder, SYNC_FOLDER, "automatic")


def want_sync(vault_folder: str) -> None:
    """Ask for a run without starting one, if automatic sync is on."""
    if os.path.exists(flag_path(vault_folder)):
        wanted_run(vault_folder).note()


def start_sync_if_due(vault_folder: str, unless_within: float) -> None:
    """Start a sync worker, unless one was started in the last `unless_within` seconds.

    Does nothing if automatic sync is off, or inside a worker.
    """
    mark = flag_path(vault_folder)
    # Sync must never fail a save. `sync status` shows what is still to be published.
    with suppress(OSError):
        recent = 0 <= time.time() - os.stat(mark).st_mtime < unless_within
        if not recent and WORKER_VARIABLE not in os.environ:
            wanted_run(vault_folder).note()
            try:
                os.utime(mark)
                _start_worker(vault_folder)
            except OSError as error:
                wanted_run(vault_folder).note(f"It cannot be started: {error.strerror}.")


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

    def reap() -> None:
        if status := worker.wait():
            wanted_run(vault_folder).note(f"Its process ended with status {status}.")

    # A server that outlives its workers has to reap them.
    Thread(target=reap, daemon=True).start()
