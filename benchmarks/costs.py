"""What one step costs, for the benchmarks that run each step in a process of its own."""

import resource
import sys
import time
from contextlib import contextmanager

from onrecord import Vault
from onrecord.store.sqlite.store import SqliteStore


def measure(folder, step, *arguments):
    """CPU seconds, the process's peak MB, and the most CPU seconds that the write lock was held."""
    holds, writing = [0.0], SqliteStore.writing

    @contextmanager
    def timed(*given, **options):
        started = time.process_time()
        with writing(*given, **options) as writer:
            yield writer
        holds.append(time.process_time() - started)

    SqliteStore.writing = timed
    with Vault.open(folder) as vault:
        started = time.process_time()
        step(vault, *arguments)
        spent = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return spent, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10), max(holds)
