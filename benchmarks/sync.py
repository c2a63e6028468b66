"""Syncs a large vault to a second device, and then single records, each step in its own process.

    python benchmarks/sync.py [--records 100000] [--folder DIR]

Times are CPU times, and memory is the process's peak. The bulk steps are also run on a tenth of the
records, to show whether memory grows with them. "Lock" is the most CPU time that one transaction
held the write lock for. A later record is timed from its save to its arrival, turn and turn about
with the same between two vaults that began empty. With --folder, a run resumes where one stopped.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from costs import measure
from made_up import Language

from onrecord import Vault
from onrecord.sync import exchanges, sync_run
from onrecord.uamp import key_documents

SIDES = ("laptop", "desktop")
SINGLE_RECORDS = 21
MOST_MEMORY_RATIO = MOST_SINGLE_RATIO = 1.5


@contextmanager
def owners(folder):
    with ExitStack() as stack:
        yield [stack.enter_context(Vault.open(folder / side)).owner("me") for side in SIDES]


def pair(folder):
    folder.mkdir(exist_ok=True)
    with owners(folder) as both:
        for one, other in (both, both[::-1]):
            (folder / "key").write_text(json.dumps(key_documents.own_document(one)), "utf-8")
            key_documents.trust(other, str(folder / "key"), own_device=True)
            exchanges.add(other, str(folder / "shared"))


def write(vault, records):
    language = Language()
    vault.session("me").remember_many({"text": language.text(1)} for _ in range(records))


def publish(vault, records):
    assert sync_run.run(vault.owner("me")).sent > records


def receive(vault, records):
    assert sync_run.run(vault.owner("me")).received > records
    assert vault.owner("me").summary().records > 0.99 * records  # a few texts are repeats


STEPS = {
    "write": (write, "laptop"),
    "publish": (publish, "laptop"),
    "receive": (receive, "desktop"),
}


def in_bulk(folder, records):
    pair(folder)
    figures = {}
    for name in STEPS:
        result = folder / f"{name}.json"
        if not result.exists():
            options = ["--step", name, "--folder", folder, "--records", str(records)]
            result.write_bytes(subprocess.check_output([sys.executable, __file__, *options]))
        figures[name] = json.loads(result.read_bytes())
    return figures


def one_record(laptop, desktop):
    started = time.process_time()
    saved = laptop.tell(f"A later note, number {time.time_ns():,}.")
    sync_run.run(laptop)
    sync_run.run(desktop)
    spent = time.process_time() - started
    assert desktop.get(saved.id).status == "active"
    return spent


def singly(full, empty):
    pair(empty)
    with owners(full) as large, owners(empty) as small:
        rounds = [(one_record(*large), one_record(*small)) for _ in range(SINGLE_RECORDS)]
    return [statistics.median(times) * 1000 for times in zip(*rounds, strict=True)]


def report(folder, records):
    tenth, whole = (in_bulk(folder / str(count), count) for count in (records // 10, records))
    print(
        f"{'':<8} {'µs a record':>12} {'ratio':>6} {'peak MB':>8} {'at a tenth':>11} {'lock s':>7}"
    )
    for name, (spent, peak, hold) in whole.items():
        each, ratio, less = spent / records * 1e6, spent / whole["write"][0], tenth[name][1]
        print(f"{name:<8} {each:>12.0f} {ratio:>6.1f} {peak:>8.0f} {less:>11.0f} {hold:>7.2f}")
    large, small = singly(folder / str(records), folder / "empty")
    print(f"A later record: {large:.1f} ms, and {small:.1f} ms when empty ({large / small:.2f}×)")
    growth = max(whole[name][1] / tenth[name][1] for name in ("publish", "receive"))
    return growth <= MOST_MEMORY_RATIO and large / small <= MOST_SINGLE_RATIO


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--folder", type=Path, help="Keep the vaults here.")
    parser.add_argument("--step", choices=STEPS, help="Run only this step, in --folder.")
    options = parser.parse_args()
    if options.step:
        step, side = STEPS[options.step]
        print(json.dumps(measure(options.folder / side, step, options.records)))
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).absolute()
        folder.mkdir(exist_ok=True)
        if not report(folder, options.records):
            sys.exit("Memory, or the cost of a later record, grew too much with the vault.")


if __name__ == "__main__":
    main()
