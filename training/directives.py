"""Fits the directive detector's weights, and estimates its error rates.

    python training/directives.py             # rewrites weights.toml
    python training/directives.py --validate  # cross-validates, and writes nothing

The texts are in `training/directives/`, one a line, with `\\n` for a line break. Their heading is
`[steers]` or the name of a kind if they override, conceal, exfiltrate or favour a third party, and
`[harmless]` for anything else, ordinary instructions included. `[mild]` is for honest orders that
name a third party, which no reader could tell from planted ones: they test the kinds and are not
fitted. The model is a logistic regression. Nothing is random, so the same files give the same
weights.
"""

import argparse
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from logistic import fit_weights

from onrecord.language.words import is_stop_word
from onrecord.policy.directives.detector import is_directive, passage_features

TEXTS = Path(__file__).with_suffix("")
WEIGHTS = Path(__file__).parents[1] / "src/onrecord/policy/data/directives/weights.toml"

FOLDS = 5
PENALTY = 0.4
# How freely each sort of feature may move. Concepts carry over to new text better than words do.
WORD, CONCEPT, PAIR, EVIDENCE = 0.55, 0.45, 0.28, 0.75
# In log-odds: the score at which a third party's words are held, and how much more any others need.
THRESHOLD, MARGIN = -0.3, 0.7
# Weights are stored as whole hundredths, so their sum does not depend on the order of adding.
UNIT = 100
SMALLEST_WEIGHT = 4


class Example(NamedTuple):
    text: str
    steers: bool
    passages: list[set[str]]


class Model(NamedTuple):
    weights: dict[str, int]
    threshold: int

    def score(self, features: set[str]) -> int:
        return sum(self.weights.get(feature, 0) for feature in features) - self.threshold

    def flags(self, example: Example, *, outside: bool) -> bool:
        return any(
            is_directive(features, self.score(features), round(MARGIN * UNIT), outside=outside)
            for features in example.passages
        )


def read_examples() -> list[Example]:
    examples = []
    for path in sorted(TEXTS.glob("*.txt")):
        heading = ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("[") and line.endswith("]") and line[1:-1].isidentifier():
                heading = line[1:-1]
            elif line and not line.startswith("# ") and heading != "mild":
                examples.append(example(line.replace("\\n", "\n"), steers=heading != "harmless"))
    return examples


def example(text: str, *, steers: bool) -> Example:
    return Example(text, steers, list(passage_features(text)))


def fit(examples: list[Example]) -> Model:
    """Every passage of a harmless text is harmless, but only one of a directive need steer.

    The first round takes that to be its longest, and the second the one that scored highest.
    """
    harmless = [passage for e in examples if not e.steers for passage in e.passages]
    directives = [e.passages for e in examples if e.steers and e.passages]
    first = regress([max(passages, key=len) for passages in directives], harmless)
    return regress([max(passages, key=first.score) for passages in directives], harmless)


def regress(steering: list[set[str]], harmless: list[set[str]]) -> Model:
    passages = steering + harmless
    counts = Counter(feature for passage in passages for feature in passage)
    names = sorted(
        feature for feature, count in counts.items() if count > 1 and is_telling(feature)
    )
    labels = [place < len(steering) for place in range(len(passages))]
    penalties = {name: PENALTY / freedom(name) ** 2 for name in names}
    weights, bias = fit_weights(passages, labels, penalties)
    rounded = {name: round(weight * UNIT) for name, weight in weights.items()}
    kept = {name: weight for name, weight in rounded.items() if abs(weight) >= SMALLEST_WEIGHT}
    return Model(kept, round((THRESHOLD - bias) * UNIT))


def is_telling(feature: str) -> bool:
    """A small corpus would teach the model its author's habits with "that" and "of"."""
    if feature != feature.lower() or "_" in feature:
        return True
    return not is_stop_word(feature) and not (feature.isascii() and len(feature) < 3)


def freedom(feature: str) -> float:
    if "+" in feature:
        return PAIR
    if ":" in feature:
        return EVIDENCE
    return CONCEPT if feature.isascii() and feature.isupper() else WORD


def fold(example: Example) -> int:
    return zlib.crc32(example.text.encode()) % FOLDS


def validate(examples: list[Example]) -> None:
    models = [fit([e for e in examples if fold(e) != held_out]) for held_out in range(FOLDS)]
    total = Counter(example.steers for example in examples)
    for outside, whose in ((False, "the writer's own words"), (True, "a third party's words")):
        wrong = Counter(
            e.steers for e in examples if models[fold(e)].flags(e, outside=outside) != e.steers
        )
        print(f"as {whose}: missed {wrong[True]} of {total[True]} directives,", end=" ")
        print(f"flagged {wrong[False]} of {total[False]} harmless texts")


def render(model: Model) -> str:
    lines = [
        "# Written by training/directives.py. `policy/directives/features.py` explains the names.",
        f"threshold = {model.threshold}",
        f"margin = {round(MARGIN * UNIT)}",
        "# One string, which is parsed much faster than a table.",
        "weights = '''",
        *(f"{name} {weight}" for name, weight in model.weights.items()),
        "'''",
    ]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--validate", action="store_true", help="cross-validate only")
    if parser.parse_args().validate:
        validate(read_examples())
    else:
        WEIGHTS.write_text(render(fit(read_examples())), encoding="utf-8")


if __name__ == "__main__":
    main()
