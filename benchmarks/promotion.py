"""Compares a bare model, a pack in its prompt, a trained cache and an adapter, on unseen questions.

    python benchmarks/promotion.py [--pack third-person] [--tier cache] [--seed 0] [--vault FOLDER]

It needs the promote extra, and takes about ten minutes of one core for each pack in promotion.toml.
A reply is correct if it has the expected words. No question in that file is trained on, even if the
model writes the same one for itself. It exits 1 if a target is missed.
"""

import argparse
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import torch

from onrecord import Vault
from onrecord.promote import pack_answers
from onrecord.promote.artifact_manifest import ArtifactManifest
from onrecord.promote.artifact_store import ArtifactStore
from onrecord.promote.curriculum import Curriculum, fact_in
from onrecord.promote.facts import key
from onrecord.promote.promotion_results import MOST_PERPLEXITY, Tier
from onrecord.promote.torch_import import DEFAULT_MODEL, load_learner

PACKS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
PROSE = PACKS.pop("prose")
TARGETS = {Tier.CACHE: 16, Tier.PARAMETERS: 18}
REPLY_TOKENS = 40


def quiet(*_):
    pass


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


class Benchmark:
    def __init__(self, learner, owner, name, seed):
        self.learner, self.model, self.seed = learner, learner.model, seed
        self.facts, self.questions, self.expected = zip(*PACKS[name]["facts"], strict=True)
        self.unanswerable = PACKS[name]["unanswerable"]
        self.ids = [owner.tell(fact, pack=name).id for fact in self.facts]
        self.shelf = ArtifactStore(owner, name)

    def run(self, tiers):
        """Whether every target is met."""
        started = time.process_time()
        self.studies = self.learner.study(self.facts, self.seed, quiet)
        print(f"Writing questions, once for both tiers: {time.process_time() - started:.0f} CPU s")
        row("Tier", "Correct", "Pack tokens", "Training CPU s", "Perplexity", "Own check")
        _, base = self.score("bare")
        self.model.prefix = self.model.keys_and_values(self.model.chat.notes(self.facts))
        self.score("prompt")
        self.model.prefix = ()
        met = [self.promote(tier, base) for tier in tiers]
        row("`ask`", "Right record", "Wrong record", "By the model", "Unanswerable, declined")
        for tier in (Tier.TEXT, *tiers):
            self.ask(tier)
        return all(met)

    def promote(self, tier, base):
        curriculum = Curriculum(self.studies, self.seed)
        curriculum.barred |= set(map(key, [*self.questions, *self.unanswerable]))
        started = time.process_time()
        trained = self.learner.train(tier, curriculum, None, quiet)
        seconds, check = time.process_time() - started, trained.check
        manifest = ArtifactManifest(
            model=DEFAULT_MODEL,
            fingerprint=self.learner.fingerprint,
            steps=trained.steps,
            check=check,
            studies=self.studies,
        )
        self.shelf.keep(tier, {**trained.files, **manifest.files()}, self.ids)
        passed = check.learned and check.unharmed
        verdict = f"{check.correct}/{check.asked}, {'passed' if passed else 'refused'}"
        with self.learner.using(tier, trained.files):
            correct, perplexity = self.score(tier, fact_in, f"{seconds:.0f}", verdict)
        return passed and correct >= TARGETS[tier] and perplexity <= MOST_PERPLEXITY * base

    def score(self, name, read=str, seconds="", verdict=""):
        replies = map(read, self.model.replies(self.questions, REPLY_TOKENS))
        pairs = zip(self.expected, replies, strict=True)
        correct = sum(expected.lower() in reply.lower() for expected, reply in pairs)
        perplexity = self.model.perplexity(PROSE)
        accuracy = f"{correct}/{len(self.questions)}"
        row(name, accuracy, self.model.slots, seconds, f"{perplexity:.1f}", verdict)
        return correct, perplexity

    def ask(self, tier):
        def ask(question):
            return pack_answers.ask(self.shelf, question, tier, lambda _: self.learner)

        answers = list(map(ask, self.questions))
        pairs = zip(answers, self.ids, strict=True)
        right = sum(answer.known and answer.records[0].id == id for answer, id in pairs)
        wrong = sum(answer.known for answer in answers) - right
        by_model = sum(answer.tier is not Tier.TEXT for answer in answers)
        declined = sum(not ask(question).known for question in self.unanswerable)
        row(
            tier, f"{right}/{len(answers)}", wrong, by_model, f"{declined}/{len(self.unanswerable)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pack", choices=PACKS, action="append")
    parser.add_argument("--tier", type=Tier, choices=TARGETS, action="append")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--vault", type=Path, help="a new folder in which to keep the results")
    options = parser.parse_args()
    torch.set_num_threads(1)
    learner = load_learner(DEFAULT_MODEL, download=True)
    met = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        Vault.open((options.vault or Path(scratch, "vault")).absolute()) as vault,
    ):
        vault.fetch_model()
        for name in options.pack or PACKS:
            print(f"\n{name}")
            benchmark = Benchmark(learner, vault.owner("me"), name, options.seed)
            vault.update_index()
            met.append(benchmark.run(options.tier or list(TARGETS)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
