"""Measures which of a user's statements capture keeps as lasting.

    python benchmarks/capture.py [PROMPTS.jsonl ...] [--verbose]

A line has a `prompt`, and for each of its lasting `rules` the substrings that a stored copy needs
to make sense alone. The prompts are model-written and model-labelled, without sight of the code.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from onrecord.model.sessions import Prompt
from onrecord.policy.sessions.rule_selection import lasting_statements

DATA = Path(__file__).with_name("capture_data")


def measure(path, verbose):
    counts = Counter()
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        kept = lasting_statements(Prompt(text=case["prompt"], long=False))
        parts = [part for rule in case["rules"] for part in rule]
        wrong = [text for text in kept if not any(p in text or text in p for p in parts)]
        missed = [r for r in case["rules"] if not any(all(p in t for p in r) for t in kept)]
        counts.update(kept=len(kept), lasting=len(kept) - len(wrong), rules=len(case["rules"]))
        counts.update(found=len(case["rules"]) - len(missed))
        if verbose and (wrong or missed):
            print(f"{'wrong' if wrong else 'missed'}: {case['prompt']!r} -> {kept}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(DATA.glob("prompts_*")))
    parser.add_argument("--verbose", action="store_true", help="list each error")
    options = parser.parse_args()
    row = "| {} | {lasting} of {kept} | {found} of {rules} |"
    rows = [row.format(path.stem, **measure(path, options.verbose)) for path in options.files]
    print("| Prompts | Kept statements that last | Rules kept whole |", "|---|---|---|", sep="\n")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
