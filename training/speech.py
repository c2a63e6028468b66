"""Fits the weights that tell the user's own sentences from those that they pass on.

    python training/speech.py             # rewrites speech_weights.txt
    python training/speech.py --validate  # cross-validates by template, and writes nothing

`training/speech/README.md` describes the templates. The same files give the same weights.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from logistic import descend
from speech_prompts import NAMES, Prompt, prompts

from onrecord.policy.sessions.speech_features import (
    GRAMMAR,
    features,
    has_destination,
    language_of,
    left_out,
    read_words,
)
from onrecord.policy.sessions.speech_marks import marks
from onrecord.policy.sessions.speech_score import UNIT, Doubt, Roles

WEIGHTS = Path(__file__).parents[1] / "src/onrecord/policy/data/speech_weights.txt"

FOLDS = 4
ROLES = len(Roles._fields)
ALONE, BEFORE, AFTER, SUBJECT, BETWEEN, LAST_TURN, NEXT_TURN, OPENING, CLOSING = range(ROLES)
# A row of parameters for each role, and one that is added to every role which raises a doubt.
MIXING = np.vstack([np.eye(ROLES), [1, 1, 1, 0, 0, 0.5, 0.5, 1, 1]])
ROLE_PENALTIES = np.array([1, 1, 1, 3, 10, 2, 2, 1, 1, 0.7])
# Classes carry over to new text better than runs of them and words do, so they move more freely.
CLASS_PENALTY, RUN_PENALTY, WORD_PENALTY = 0.4, 6.0, 5.0
RELAYED_IMPORTANCE, OWN_IMPORTANCE = 0.6, 0.5
WHOLE_PROMPT_IMPORTANCE = 2.5
FEWEST_TEMPLATES = 4
SMALLEST_WEIGHT = 10


class Example(NamedTuple):
    prompt: Prompt
    place: int  # of its sentence in the prompt
    relayed: bool
    has_destination: bool


class Examples:
    """Labelled sentences, each with its possible causes of doubt as sums of (text, role)."""

    def __init__(self):
        self.texts, self.templates = [], []
        self.labelled, self.terms, self.causes = [], [], []
        for prompt in prompts():
            language = language_of(" ".join(prompt.sentences))
            sentences = [read_words(text, language, NAMES) for text in prompt.sentences]
            self._add_sentences(prompt, sentences)
            self._add_frame(prompt, sentences, language)

    def _add_sentences(self, prompt, sentences):
        places = [self._text(words, prompt) for words in sentences]
        earlier, later = [(p, BEFORE) for p in places], [(p, AFTER) for p in places]
        last, following = (
            [(self._text(read_words(text, language_of(text), NAMES), prompt), role)] if text else []
            for text, role in ((prompt.last, LAST_TURN), (prompt.next, NEXT_TURN))
        )
        for at in prompt.labels:
            causes = [[(places[at], ALONE)]]
            for side in (last + earlier[:at], following + later[:at:-1]):
                for start, source in enumerate(side):
                    passed = [(place, BETWEEN) for place, _ in side[start + 1 :]]
                    causes.append([source, *passed, (places[at], SUBJECT)])
            if causes[1:] and prompt.source == "whole" and is_only_a_relayed_claim(prompt, at):
                del causes[0]
            self._add(prompt, at, sentences[at], causes)

    def _add_frame(self, prompt, sentences, language):
        """Add what surrounds the claim in its sentence, unless another sentence may frame it."""
        for at, relayed in prompt.labels.items():
            claims = (c for c in prompt.claims if c.lower() in prompt.sentences[at].lower())
            is_alone = len(sentences) == 1 and not (prompt.last or prompt.next)
            if (claim := next(claims, None)) and (is_alone or not relayed):
                parts = zip(
                    left_out(sentences[at], claim, language), (OPENING, CLOSING), strict=True
                )
                if causes := [
                    [(self._text(words, prompt, whole=False), role)]
                    for words, role in parts
                    if words
                ]:
                    self._add(prompt, at, sentences[at], causes)

    def _add(self, prompt, at, words, causes):
        for cause in causes:
            self.terms += [(len(self.causes), *term) for term in cause]
            self.causes.append(len(self.labelled))
        self.labelled.append(Example(prompt, at, prompt.labels[at], has_destination(words)))

    def _text(self, words, prompt, *, whole=True):
        self.texts.append(features(words) | (marks(words) if whole else set()))
        self.templates.append(prompt.template)
        return len(self.texts) - 1


class Model:
    """The doubts of `speech_score.doubts` and their gradient, for all examples at once."""

    def __init__(self, examples):
        seen = {}
        for found, template in zip(examples.texts, examples.templates, strict=True):
            seen.setdefault(template, set()).update(found)
        counts = Counter(feature for found in seen.values() for feature in found)
        self.names = sorted(name for name, count in counts.items() if count >= FEWEST_TEMPLATES)
        index = {name: place for place, name in enumerate(self.names)}
        rows = [sorted(index[f] for f in found if f in index) for found in examples.texts]
        self.cause, sentence, role = np.array(examples.terms).T
        # Each (sentence, role) that occurs is summed once, however many causes it is part of.
        parts, self.part = np.unique(sentence * ROLES + role, return_inverse=True)
        self.sizes = np.array([len(rows[part // ROLES]) for part in parts])
        self.cells = np.concatenate(
            [np.array(rows[p // ROLES]) + p % ROLES * len(index) for p in parts]
        )
        self.example = np.array(examples.causes)
        self.truth = np.array([example.relayed for example in examples.labelled])
        self.penalties = np.outer(ROLE_PENALTIES, list(map(penalty, self.names)))

    def doubts(self, weights):
        """Return each example's log-odds, and each cause's share in them."""
        parts = np.add.reduceat(weights.ravel()[self.cells], np.cumsum(self.sizes) - self.sizes)
        odds = np.exp(np.bincount(self.cause, parts[self.part]).clip(-50, 50))
        totals = np.bincount(self.example, odds)
        return np.log(totals), odds / totals[self.example]

    def fit(self, importance):
        """Return the weights by role and feature. `importance` weighs each example."""

        def gradient(flat):
            parameters = flat.reshape(self.penalties.shape)
            odds, shares = self.doubts(MIXING.T @ parameters)
            errors = ((1 + np.tanh(odds / 2)) / 2 - self.truth) * importance
            by_part = np.bincount(self.part, (errors[self.example] * shares)[self.cause])
            slopes = np.bincount(self.cells, by_part.repeat(self.sizes), ROLES * len(self.names))
            return (MIXING @ slopes.reshape(ROLES, -1) + self.penalties * parameters).ravel()

        return MIXING.T @ descend(gradient, self.penalties.size).reshape(self.penalties.shape)


def is_only_a_relayed_claim(prompt, at):
    """Return whether all that gives a claim away is in other sentences, so it is not to blame."""
    claims = {claim.lower() for claim in prompt.claims}
    return prompt.labels[at] and prompt.sentences[at].lower().rstrip(".。") in claims


def penalty(name):
    if name == "^":  # every sentence has it, so it is the bias
        return 0.01
    if name.startswith("~"):
        return WORD_PENALTY
    return (
        CLASS_PENALTY if name.isalpha() and name.isupper() and name not in GRAMMAR else RUN_PENALTY
    )


def validate(examples, model, importance):
    """Print the errors on the sentences of templates that the weights were not fitted to."""
    folds = np.array([example.prompt.template % FOLDS for example in examples.labelled])
    odds = np.zeros(len(folds))
    for fold in range(FOLDS):
        held_out = folds == fold
        odds[held_out] = model.doubts(model.fit(importance * ~held_out))[0][held_out]
    doubted = defaultdict(lambda: defaultdict(bool))
    for example, each in zip(examples.labelled, odds, strict=True):
        group = doubted[example.prompt.source, example.relayed]
        group[id(example.prompt), example.place] |= Doubt(each, example.has_destination).is_too_high
    for (source, relayed), group in sorted(doubted.items()):
        kind = "relayed" if relayed else "own"
        print(
            f"{source}: {np.mean([*group.values()]):.1%} of {len(group)} {kind} sentences doubted"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--validate", action="store_true", help="cross-validate only")
    validating = parser.parse_args().validate
    examples = Examples()
    model = Model(examples)
    importance = np.where(model.truth, RELAYED_IMPORTANCE, OWN_IMPORTANCE)
    importance[[e.prompt.source == "whole" for e in examples.labelled]] *= WHOLE_PROMPT_IMPORTANCE
    if validating:
        validate(examples, model, importance)
        return
    rows = np.rint(model.fit(importance).T * UNIT).astype(int)
    lines = [
        f"{name} {' '.join(map(str, row))}\n"
        for name, row in zip(model.names, rows, strict=True)
        if abs(row).max() >= SMALLEST_WEIGHT
    ]
    heading = (
        "# Written by training/speech.py. The columns are `Roles` in sessions/speech_score.py.\n"
    )
    WEIGHTS.write_text(heading + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
