"""Times recalls while eight processes write, beside recalls under the same load on another vault.

    python benchmarks/contention.py [--records 10000] [--rounds 5]

The writers take the same processor and disk time in both cases, so the ratio is what sharing the
vault costs: any wait for a lock, and taking in the new records. Rounds are interleaved. It exits 1
if the median or the 95th percentile is over its limit.
"""

import argparse
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

from made_up import Language

from onrecord import Vault

WRITERS, RECALLS, LIMIT = 8, 200, 3
SHARED, APART = "shared", "apart"


def write(folder, name, ready, stop, written):
    language = Language(3_000)
    with Vault.open(folder) as vault:
        session = vault.session("me", agent=f"writer{name}")
        ready.wait()
        while not stop.is_set():
            session.remember(f"{language.text(1)} {time.time_ns()}")
            with written.get_lock():
                written.value += 1


def recalls_beside_writers(session, folder, queries):
    """Each recall's seconds, and the writes a second meanwhile."""
    processes = multiprocessing.get_context("spawn")
    ready, stop, written = processes.Barrier(WRITERS + 1), processes.Event(), processes.Value("i")
    writers = [
        processes.Process(target=write, args=(folder, name, ready, stop, written))
        for name in range(WRITERS)
    ]
    for writer in writers:
        writer.start()
    try:
        ready.wait(60)
        while written.value < 4 * WRITERS and all(writer.is_alive() for writer in writers):
            time.sleep(0.01)
        began, before = time.perf_counter(), written.value
        times = [timed(session, query) for query in queries]
        rate = (written.value - before) / (time.perf_counter() - began)
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    assert not any(writer.exitcode for writer in writers)
    return times, rate


def timed(session, query):
    began = time.perf_counter()
    session.recall(query)
    return time.perf_counter() - began


def measure(root, records, rounds):
    language = Language()
    notes = [{"text": language.text(1)} for _ in range(records)]
    queries = [" ".join(note["text"].split()[:6]) for note in notes[:RECALLS]]
    times, rates = {SHARED: [], APART: []}, []
    with Vault.open(root / SHARED) as vault, Vault.open(root / APART) as other:
        session = vault.session("me")
        session.remember_many(notes)
        other.session("me").remember_many(notes)
        for _ in range(rounds):
            for place in times:
                session.recall(queries[0])
                taken, rate = recalls_beside_writers(session, root / place, queries)
                times[place] += taken
                rates += [rate] if place == SHARED else []
        assert vault.verify().ok
    return times, statistics.median(rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        times, rate = measure(Path(root), options.records, options.rounds)
    ratios = []
    for name, percent in (("median", 50), ("95th percentile", 95)):
        shared, apart = (statistics.quantiles(times[p], n=100)[percent - 1] for p in times)
        ratios.append(shared / apart)
        print(f"{name}: {shared * 1e3:.1f} ms against {apart * 1e3:.1f} ms, {ratios[-1]:.2f} times")
    print(
        f"{WRITERS} writers made {rate:.0f} writes a second meanwhile. The limit is {LIMIT} times."
    )
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
