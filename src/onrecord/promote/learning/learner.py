"""Trains a model on facts, checks the result, and has a trained one recite."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256

import torch

from onrecord.model.value import Value
from onrecord.promote.curriculum import Curriculum, Study, fact_in, lessons
from onrecord.promote.facts import key
from onrecord.promote.learning import question_sampler
from onrecord.promote.learning.causal_model import CausalModel
from onrecord.promote.learning.tiers import Adapter, Cache
from onrecord.promote.learning.trainer import Trainer, batches, record_replays
from onrecord.promote.promotion_results import Check, Tier

# Called with the stage, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]

_KINDS: dict[Tier, type[Cache] | type[Adapter]] = {Tier.CACHE: Cache, Tier.PARAMETERS: Adapter}
_CHECKED_AT_ONCE = 40
_HEADING_TOKENS = 32
_WEIGHTS_SAMPLED = 64


class Trained(Value):
    """The result of training: the artifact's files, the number of steps, and the check."""

    files: Mapping[str, bytes]
    steps: int
    check: Check


class Learner:
    """A base model with the operations to train and query caches and adapters.

    Every method leaves the model as it found it.
    """

    def __init__(self, model: CausalModel) -> None:
        self.model = model

    @cached_property
    def fingerprint(self) -> str:
        """A hash of a sample of each weight tensor, to tell models apart cheaply."""
        samples = (w.flatten()[:_WEIGHTS_SAMPLED] for w in self.model.network.parameters())
        return sha256(torch.cat(list(samples)).numpy().tobytes()).hexdigest()

    def study(self, facts: Sequence[str], seed: int, progress: Progress) -> dict[str, Study]:
        """Generate questions and topic words for each fact."""
        studies: dict[str, Study] = {}
        progress("Writing questions", 0, len(facts))
        for fact, study in question_sampler.study(self.model, facts, seed):
            studies[fact] = study
            progress("Writing questions", len(studies), len(facts))
        return studies

    def train(
        self, tier: Tier, curriculum: Curriculum, steps: int | None, progress: Progress
    ) -> Trained:
        """Train a cache or adapter, and check it on the held-out questions and on prose.

        If `steps` is None, it is derived from the number of facts.
        """
        kind, model = _KINDS[tier], self.model
        steps = steps or max(kind.STEPS_A_FACT * len(curriculum.facts), kind.FEWEST_STEPS)
        progress("Training", 0, steps)
        replays, base = record_replays(model), model.perplexity(lessons()["check_prose"])
        torch.manual_seed(curriculum.seed)
        learned = kind.untrained(model, curriculum.headings)
        try:
            trainer = Trainer(learned.weights(), kind.RATE, steps)
            for done, batch in enumerate(batches(curriculum, replays, steps), start=1):
                trainer.step(model, *batch)
                progress("Training", done, steps)
            files = learned.files()
        finally:
            learned.detach()
        # Reload from the serialised files, so that the check tests what would be stored.
        with self.using(tier, files):
            return Trained(files=files, steps=steps, check=self._check(curriculum, base, progress))

    @contextmanager
    def using(self, tier: Tier, files: Mapping[str, bytes]) -> Iterator[None]:
        """Attach a stored cache or adapter to the model for the length of the `with` block."""
        learned = _KINDS[tier].restored(self.model, files)
        try:
            yield
        finally:
            learned.detach()

    def recite(self, questions: Sequence[str], facts: Collection[str]) -> list[str | None]:
        """Return for each question the fact that the model gives word for word, or None."""
        longest = max(len(self.model.chat.answer(fact)) for fact in facts)
        by_words = {key(fact): fact for fact in facts}
        replies = map(fact_in, self.model.replies(questions, longest + _HEADING_TOKENS))
        return [reply if reply in facts else by_words.get(key(reply)) for reply in replies]

    def _check(self, curriculum: Curriculum, base: float, progress: Progress) -> Check:
        """Measure held-out accuracy and perplexity. `base` is the untrained perplexity."""
        correct, asked = 0, len(curriculum.check)
        for start in range(0, asked, _CHECKED_AT_ONCE):
            progress("Checking", start, asked)
            questions, facts = zip(*curriculum.check[start : start + _CHECKED_AT_ONCE], strict=True)
            recited = self.recite(questions, curriculum.facts)
            correct += sum(said == fact for said, fact in zip(recited, facts, strict=True))
        perplexity = self.model.perplexity(lessons()["check_prose"])
        progress("Checking", asked, asked)
        return Check(asked=asked, correct=correct, base_perplexity=base, perplexity=perplexity)
