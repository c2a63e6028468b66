"""Measures recall's quality and speed beside its peers, and draws the plot for the manual.

    python benchmarks/recall LOCOMO_FOLDER [--only peers|scale] [--plot docs/evidence/recall.svg]

It needs the dev extra, fastembed (for Mem0's BM25) and `onrecord model fetch`. It exits 1 if a
target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import corpora
import peers
import plots
import scale


def figures(options, scratch):
    conversations, coding = corpora.conversations(options.locomo), corpora.coding()
    if not conversations:
        sys.exit(f"There are no LoCoMo conversations in {options.locomo}.")
    if options.only != "scale":
        yield from peers.measure(scratch, conversations, coding)
    if options.only != "peers":
        memories = [*conversations, coding]
        questions = [question for memory in memories for question, _ in memory.questions]
        notes = corpora.made_up(memories, 1_000_000)
        million = not options.no_million
        yield from scale.measure(scratch, notes, questions[::2], options.vectors, million=million)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--only", choices=["peers", "scale"])
    parser.add_argument("--no-million", action="store_true", help="Stop at 100,000 records.")
    parser.add_argument("--vectors", type=Path, help="An .npy file that keeps them between runs.")
    parser.add_argument("--plot", type=Path, help="Where to draw the comparison with Mem0.")
    options = parser.parse_args()
    measured = []
    print("| | Figure | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for figure in figures(options, Path(scratch).resolve()):
            print(figure.row(), flush=True)
            measured.append(figure)
    if options.plot and options.only != "scale":
        plots.draw(measured, options.plot)
    return not all(figure.met for figure in measured)


if __name__ == "__main__":
    sys.exit(main())
