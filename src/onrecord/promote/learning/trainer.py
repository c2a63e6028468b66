"""Teaches a model to answer a question with the fact that it asks for, word for word."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import torch
from torch.nn.functional import kl_div, nll_loss

from onrecord.model.value import Value
from onrecord.promote.curriculum import Curriculum, lessons
from onrecord.promote.learning.causal_model import CausalModel, without_gradients

FACTS_A_STEP = 5
_WARM_UP_STEPS = 5
_REPLAYED_TOKENS = 16


class BaselineSample(Value):
    """An input unrelated to the pack, with the base model's predictions on it.

    Training replays it to keep the model's other behaviour unchanged.
    """

    question: str | None  # None for prose
    tokens: list[int]
    expected: torch.Tensor = None

    def pair(self, model: CausalModel) -> tuple[list[int], list[int]]:
        """Return the (given, continuation) tokens to pass to `CausalModel.predictions`."""
        if self.question is None:
            return self.tokens[:1], self.tokens[1:]
        return model.prompt(self.question), self.tokens


@without_gradients
def record_replays(model: CausalModel) -> list[BaselineSample]:
    """Record the base model's predictions on questions and prose unrelated to the pack."""
    questions = lessons()["replay_questions"]
    prompts = [model.prompt(question) for question in questions]
    replies = model.write(prompts, _REPLAYED_TOKENS, {model.chat.end})
    replays = [
        BaselineSample(question=q, tokens=reply)
        for q, reply in zip(questions, replies, strict=True)
    ]
    for index, text in enumerate(lessons()["replay_prose"]):
        replays.insert(3 * index, BaselineSample(question=None, tokens=model.chat.prose(text)))
    pairs = [replay.pair(model) for replay in replays]
    expected = model.predictions(pairs).split([len(continuation) for _, continuation in pairs])
    return [replay.replace(expected=e) for replay, e in zip(replays, expected, strict=True)]


class Trainer:
    """An AdamW optimiser whose learning rate warms up, holds, and then decays linearly."""

    def __init__(self, weights: Sequence[torch.Tensor], rate: float, steps: int) -> None:
        self._weights = weights
        self._optimiser = torch.optim.AdamW(weights, rate, (0.9, 0.98), weight_decay=0, fused=True)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimiser, lambda done: min((done + 1) / _WARM_UP_STEPS, 1, 2 - 2 * done / steps)
        )

    def step(
        self, model: CausalModel, practice: Sequence[tuple[str, str]], replay: BaselineSample
    ) -> None:
        """Take one training step on (question, reply) pairs and one baseline sample.

        The loss is cross-entropy on the replies plus KL divergence from the base model on the
        sample.
        """
        pairs = [(model.prompt(question), model.chat.answer(reply)) for question, reply in practice]
        wanted = torch.tensor([token for _, answer in pairs for token in answer])
        predicted = model.predictions([*pairs, replay.pair(model)])
        recital = nll_loss(predicted[: len(wanted)], wanted)
        drift = kl_div(
            predicted[len(wanted) :], replay.expected, reduction="batchmean", log_target=True
        )
        (recital + drift).backward()
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimiser.step()
        self._schedule.step()
        self._optimiser.zero_grad()


def batches(
    curriculum: Curriculum, replays: Sequence[BaselineSample], steps: int
) -> Iterator[tuple[list[tuple[str, str]], BaselineSample]]:
    """Yield the (question, reply) pairs and the baseline sample for each training step."""
    practice = curriculum.practice()
    for replay in islice(cycle(replays), steps):
        yield list(islice(practice, FACTS_A_STEP)), replay
