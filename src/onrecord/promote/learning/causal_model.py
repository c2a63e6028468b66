"""A causal language model that reads and writes many sequences in one pass."""

from collections.abc import Collection, Sequence
from typing import Any, TypeVar, cast

import torch
from transformers import DynamicCache

from onrecord.promote.learning.chat_format import Chat

_SAMPLED_AMONG = 30
_TEMPERATURE = 0.7
_QUESTIONS_AT_ONCE = 40

# The keys and values of each layer in turn, each of shape (1, heads, slots, width).
Prefix = Sequence[tuple[torch.Tensor, torch.Tensor]]

_Function = TypeVar("_Function")
Tokens = Sequence[int]


def without_gradients(function: _Function) -> _Function:
    """Decorate a function with `torch.no_grad`, keeping its type."""
    return cast(_Function, torch.no_grad()(function))


class CausalModel:
    """A frozen language model that runs many sequences packed into one row.

    While `prefix` is set, every input is read as following those cached keys and values.
    """

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network = network.eval().requires_grad_(False)
        self.chat = Chat(tokenizer)
        self.prefix: Prefix = ()
        self.most_tokens: int = getattr(network.config, "max_position_embeddings", 1 << 20)

    @property
    def slots(self) -> int:
        """The number of token positions in `prefix`."""
        return int(self.prefix[0][0].shape[-2]) if self.prefix else 0

    def prompt(self, question: str) -> list[int]:
        """Return the tokens that ask a question, continuing from `prefix` if it is set."""
        return self.chat.question(question, after_notes=bool(self.prefix))

    def predictions(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> torch.Tensor:
        """Return log probabilities at each continuation token of (given, continuation) pairs.

        The result has one row for each such token, with the pairs concatenated in order.
        """
        row = TokenRow([[*given, *continuation[:-1]] for given, continuation in pairs])
        starts = (len(given) - 1 for given, _ in pairs)
        wanted = [at for path, start in zip(row.paths, starts, strict=True) for at in path[start:]]
        logits = self._forward(row.tokens, row.depths, row.visibility(), self._cache(), wanted)
        return logits.log_softmax(-1)

    @without_gradients
    def keys_and_values(self, tokens: Tokens) -> Prefix:
        """Run the model on tokens, and return each layer's attention keys and values."""
        row, cache = TokenRow([tokens]), self._cache()
        self._forward(row.tokens, row.depths, row.visibility(), cache, [0])
        return [(layer.keys, layer.values) for layer in cache.layers]

    @without_gradients
    def perplexity(self, text: str) -> float:
        """Return the model's perplexity on a text."""
        first, *rest = self.chat.prose(text)
        return float(
            torch.nn.functional.nll_loss(
                self.predictions([([first], rest)]), torch.tensor(rest)
            ).exp()
        )

    def replies(self, questions: Sequence[str], most: int) -> list[str]:
        """Return the greedy reply to each question, of at most `most` tokens."""
        prompts = [self.prompt(question) for question in questions]
        return [
            self.chat.decode(reply)
            for start in range(0, len(prompts), _QUESTIONS_AT_ONCE)
            for reply in self.write(
                prompts[start : start + _QUESTIONS_AT_ONCE], most, {self.chat.end}
            )
        ]

    @without_gradients
    def write(
        self,
        prompts: Sequence[Tokens],
        most: int,
        stops: Collection[int],
        chance: torch.Generator | None = None,
    ) -> list[list[int]]:
        """Generate up to `most` tokens for each prompt, ending with the first stop token.

        Tokens are sampled with the generator `chance`, or chosen greedily if it is None.
        """
        row, cache = TokenRow(prompts), self._cache()
        ends, visible = [path[-1] for path in row.paths], row.visibility()
        logits = self._forward(row.tokens, row.depths, visible, cache, ends)
        visible = visible[ends]
        written: list[list[int]] = [[] for _ in prompts]
        going = list(range(len(prompts)))
        while True:
            for index, token in zip(going, _choose(logits, chance), strict=True):
                written[index].append(token)
            kept = [written[i][-1] not in stops and len(written[i]) < most for i in going]
            going = [index for index, keep in zip(going, kept, strict=True) if keep]
            if not going:
                return written
            visible = torch.cat(
                [visible[torch.tensor(kept)], torch.eye(len(going), dtype=torch.bool)], 1
            )
            depths = [len(prompts[index]) + len(written[index]) - 1 for index in going]
            latest = [written[index][-1] for index in going]
            logits = self._forward(latest, depths, visible, cache, range(len(going)))

    def _cache(self) -> Any:
        return DynamicCache(self.prefix or None)

    def _forward(
        self,
        tokens: Tokens,
        depths: Sequence[int],
        visible: torch.Tensor,
        cache: Any,
        wanted: Sequence[int],
    ) -> torch.Tensor:
        """Run one forward pass, and return the logits at the `wanted` positions.

        Other logits are not computed: in a small model they are a fifth of the work.
        """
        visible = torch.nn.functional.pad(visible, (self.slots, 0), value=True)
        mask = torch.zeros(visible.shape).masked_fill(~visible, torch.finfo(torch.float32).min)
        result = self.network(
            input_ids=torch.tensor([tokens]),
            position_ids=torch.tensor([depths]) + self.slots,
            attention_mask=mask[None, None],
            cache=cache,
            use_cache=True,
            logits_to_keep=torch.tensor(list(wanted)),
        )
        return result.logits[0]


def _choose(logits: torch.Tensor, chance: torch.Generator | None) -> list[int]:
    """Pick a token for each row of logits: greedily, or by top-k sampling with `chance`."""
    if chance is None:
        return list(logits.argmax(-1).tolist())
    best = logits.topk(_SAMPLED_AMONG)
    drawn = torch.multinomial((best.values / _TEMPERATURE).softmax(-1), 1, generator=chance)
    return list(best.indices.gather(1, drawn)[:, 0].tolist())


class TokenRow:
    """Token sequences packed into one row as a trie, so that shared prefixes occur once.

    `depths` has each token's position in its sequence, and `paths` each sequence's indices in the
    row.
    """

    def __init__(self, sequences: Sequence[Tokens]) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self._places: dict[tuple[int, int], int] = {}
        self.paths = [self._add(sequence) for sequence in sequences]

    def visibility(self) -> torch.Tensor:
        """Return the attention mask: each token sees itself and its sequence's earlier tokens."""
        visible = torch.zeros(len(self.tokens), len(self.tokens), dtype=torch.bool)
        for path in self.paths:
            places = torch.tensor(path)
            visible[places[:, None], places] = True
        return visible.tril()

    def _add(self, sequence: Tokens) -> list[int]:
        """Add a sequence, reusing any shared prefix, and return its indices in the row."""
        path: list[int] = []
        for depth, token in enumerate(sequence):
            place = self._places.setdefault((path[-1] if path else -1, token), len(self.tokens))
            if place == len(self.tokens):
                self.tokens.append(token)
                self.depths.append(depth)
            path.append(place)
        return path
