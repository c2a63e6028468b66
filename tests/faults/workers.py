"""Runs each job named on the command line in a process of its own, so many at once.

They are forked from this one, which saves starting Python for each. Every acknowledged write is
printed as one line.
"""

import itertools
import os
import signal
import sys
import time
import traceback
from contextlib import suppress

import apsw

from faults.disk import Watched
from onrecord import Vault


def write(folder, name, count):
    """Each writes the shared subject too, so that the transactions depend on one another."""
    with Vault.open(folder) as vault:
        owner = vault.owner("ana")
        for number in range(int(count)):
            subject = None if number % 3 else "last jar"
            record_id = owner.tell(f"Jar j{name}x{number} holds plums.", subject=subject).id
            os.write(1, f"{record_id}\n".encode())


def die_at(folder, fatal):
    """Dies without warning, with its locks held and its log half written."""
    steps = itertools.count()

    def before(_):
        if next(steps) == int(fatal):
            os.kill(os.getpid(), signal.SIGKILL)

    with Watched(folder, before).mounted():
        write(folder, fatal, sys.maxsize)


def checkpoint(folder, until):
    connection = apsw.Connection(os.path.join(folder, "ledger.db"))
    connection.pragma("user_version")
    for mode in itertools.cycle(("PASSIVE", "RESTART", "TRUNCATE")):
        with suppress(apsw.BusyError):
            connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()
        if os.path.exists(until):
            return
        time.sleep(0.002)


def _fork(folder, job):
    if process := os.fork():
        return process
    name, *arguments = job.split(":")
    try:
        globals()[name](folder, *arguments)
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    folder, at_once, jobs, codes = sys.argv[1], int(sys.argv[2]), sys.argv[3:], []
    for first in range(0, len(jobs), at_once):
        processes = [_fork(folder, job) for job in jobs[first : first + at_once]]
        codes += [os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) for process in processes]
    sys.exit(codes != [-signal.SIGKILL if job.startswith("die_at") else 0 for job in jobs])
