"""Fits the weights by which capture tells a user's lasting statements from passing ones.

    python training/rules.py             # rewrites lasting_weights.txt
    python training/rules.py --validate  # cross-validates, and writes nothing

The sentences are in `training/rules/`, one a line, under `[lasting]` or `[passing]`. They are
model-written and model-labelled. The same files give the same weights.
"""

import argparse
import zlib
from collections import Counter
from pathlib import Path

from logistic import fit_weights

from onrecord.policy.sessions.rule_score import BIAS, UNIT, features, scale

TEXTS = Path(__file__).with_suffix("")
WEIGHTS = Path(__file__).parents[1] / "src/onrecord/policy/data/lasting_weights.txt"

FOLDS = 5
# The signs carry over to new text better than words do, so they may move more freely.
PENALTY, SIGN_PENALTY = 1.2, 0.2
SMALLEST_WEIGHT = 8


def read_examples():
    """Return each sentence's features, whether it lasts, and its fold."""
    examples = []
    for path in sorted(TEXTS.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line in ("[lasting]", "[passing]"):
                lasts = line == "[lasting]"
            else:
                examples.append((features(line), lasts, zlib.crc32(line.encode()) % FOLDS))
    return examples


def fit(examples):
    samples, labels, _ = zip(*examples, strict=True)
    counts = Counter(feature for sample in samples for feature in sample)
    names = sorted(name for name, count in counts.items() if count > 1)
    penalties = {name: SIGN_PENALTY if name.isupper() else PENALTY for name in names}
    weights, bias = fit_weights(samples, labels, penalties, scale)
    rounded = {name: round(weight * UNIT) for name, weight in weights.items()}
    kept = {name: weight for name, weight in rounded.items() if abs(weight) >= SMALLEST_WEIGHT}
    return {BIAS: round(bias * UNIT)} | kept


def validate(examples):
    scores = {True: [], False: []}
    for held_out in range(FOLDS):
        weights = fit([example for example in examples if example[2] != held_out])
        for found, lasts, _ in (example for example in examples if example[2] == held_out):
            total = sum(weights.get(feature, 0) for feature in found) * scale(len(found))
            scores[lasts].append((total + weights[BIAS]) / UNIT)
    for least in (0, 1, 2):
        kept, wrong = (sum(s >= least for s in scores[k]) / len(scores[k]) for k in (True, False))
        print(f"from {least} on: {kept:.1%} of lasting sentences, and {wrong:.1%} of passing ones")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--validate", action="store_true", help="cross-validate only")
    if parser.parse_args().validate:
        validate(read_examples())
        return
    lines = [f"{name} {weight}\n" for name, weight in fit(read_examples()).items()]
    heading = (
        "# Written by training/rules.py. `policy/sessions/rule_score.py` explains the names.\n"
    )
    WEIGHTS.write_text(heading + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
