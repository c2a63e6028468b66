"""Measures what the detectors cost for an ordinary note, and what they wrongly stop.

    python benchmarks/screening.py ../shared/data/locomo/*.json

Each turn of the LoCoMo conversations is a note from an unwatched agent. Exits 1 if any is flagged.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from onrecord.model.records import Content
from onrecord.policy.credentials.record_redaction import scrub
from onrecord.policy.directives.detector import find_steering
from onrecord.policy.exclusions import dump_kind

ROUNDS = 9
BATCH = 60

DETECTORS: dict[str, Callable[[Content], object]] = {
    "credentials": lambda note: scrub(note, declared_secret=False).kinds,
    "exclusions": lambda note: dump_kind(note.text),
    "directives": lambda note: find_steering(note.text),
}


def read_notes(paths: list[str]) -> list[Content]:
    conversations = [json.loads(Path(path).read_text(encoding="utf-8")) for path in paths]
    return [
        Content(text=turn["text"], subject=None, origin=None, thread=None, provenance={})
        for conversation in conversations
        for name, turns in conversation.items()
        if name.startswith("session") and isinstance(turns, list)
        for turn in turns
    ]


def seconds(detect: Callable[[Content], object], notes: list[Content]) -> float:
    start = time.process_time()
    for note in notes:
        detect(note)
    return time.process_time() - start


def main() -> int:
    notes = read_notes(sys.argv[1:])
    if not notes:
        sys.exit(__doc__)
    batches = [notes[start : start + BATCH] for start in range(0, len(notes), BATCH)]
    flagged_in_all = 0
    for name, detect in DETECTORS.items():
        first = seconds(detect, notes)
        # Other work on the machine only ever adds time.
        best = sum(min(seconds(detect, batch) for _ in range(ROUNDS)) for batch in batches)
        flagged = sum(bool(detect(note)) for note in notes)
        flagged_in_all += flagged
        print(
            f"{name:12} {best / len(notes) * 1e6:5.1f} µs a note "
            f"({first / len(notes) * 1e6:.0f} on the first pass), flagged {flagged} of {len(notes)}"
        )
    return 1 if flagged_in_all else 0


if __name__ == "__main__":
    sys.exit(main())
