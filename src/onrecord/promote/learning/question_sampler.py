"""Uses the model to generate questions and topic words for each fact."""

from collections.abc import Iterator, Sequence

import torch

from onrecord.promote.curriculum import Study, lessons
from onrecord.promote.facts import in_first_person
from onrecord.promote.learning.causal_model import CausalModel, without_gradients

_FACTS_AT_ONCE = 4
_MOST_TOKENS = 16
_TOPICS = 8


def study(model: CausalModel, facts: Sequence[str], seed: int) -> Iterator[tuple[str, Study]]:
    """Yield each fact with the questions and topic words that the model generates for it."""
    chance = torch.Generator().manual_seed(seed)
    # Facts in the same grammatical person share examples, which a batch then reads only once.
    ordered = sorted(facts, key=in_first_person)
    for start in range(0, len(ordered), _FACTS_AT_ONCE):
        batch = ordered[start : start + _FACTS_AT_ONCE]
        questions = _questions(model, batch, chance)
        for fact, topics in zip(batch, _topics(model, batch), strict=True):
            yield fact, Study(questions=tuple(dict.fromkeys(questions[fact])), topics=topics)


def _questions(
    model: CausalModel, facts: Sequence[str], chance: torch.Generator
) -> dict[str, list[str]]:
    """Sample a question for each fact and each opening, and keep the well-formed ones."""
    chat = model.chat
    asked = [(fact, opening) for fact in facts for opening in lessons()["openings"]]
    prompts = [
        chat.prose(f"{_prompt(fact, _person(fact), 'Question')} {opening}".rstrip())
        for fact, opening in asked
    ]
    stops = {chat.encode(text)[-1] for text in ("it?", "it\n", "it.")}
    written = model.write(prompts, _MOST_TOKENS, stops, chance)
    found: dict[str, list[str]] = {fact: [] for fact in facts}
    for (fact, opening), tokens in zip(asked, written, strict=True):
        question = chat.decode(chat.encode(opening) + tokens)
        if question.endswith("?") and "\n" not in question:
            found[fact].append(question)
    return found


@without_gradients
def _topics(model: CausalModel, facts: Sequence[str]) -> list[tuple[str, ...]]:
    """Return for each fact the words that it makes likelier than a neutral note does."""
    notes = ["It is so.", *facts]
    prompts = [model.chat.prose(_prompt(note, "topics", "Topic")) for note in notes]
    blank, *informed = model.predictions([(prompt, [model.chat.end]) for prompt in prompts])
    best = ((likely.exp() * (likely - blank)).topk(_TOPICS).indices for likely in informed)
    return [tuple(model.chat.decode([token]) for token in tokens.tolist()) for tokens in best]


def _person(fact: str) -> str:
    return "first" if in_first_person(fact) else "third"


def _prompt(fact: str, examples: str, label: str) -> str:
    """Return a few-shot prompt that ends with the fact and `label`."""
    shown = lessons()["examples"][examples]
    pairs = "".join(f"Note: {note}\n{label}: {wanted}\n\n" for note, wanted in shown)
    return f"{pairs}Note: {fact}\n{label}:"
