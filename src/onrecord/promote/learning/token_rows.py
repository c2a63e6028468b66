"""Lays many token sequences out as one row, in which a common beginning appears only once.

On a CPU the cost is the number of tokens, so there is no padding, and a chat template's preamble
is paid for once a step. Each token attends to its own ancestors and to nothing else.
"""

from collections.abc import Sequence

import torch

Tokens = Sequence[int]


class Row:
    def __init__(self, sequences: Sequence[Tokens]) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self._places: dict[tuple[int, int], int] = {}
        self.paths = [self._add(sequence) for sequence in sequences]

    def visibility(self) -> torch.Tensor:
        """For each token, the tokens that it may attend to."""
        visible = torch.zeros(len(self.tokens), len(self.tokens), dtype=torch.bool)
        for path in self.paths:
            places = torch.tensor(path)
            visible[places[:, None], places] = True
        return visible.tril()

    def _add(self, sequence: Tokens) -> list[int]:
        path: list[int] = []
        for depth, token in enumerate(sequence):
            place = self._places.setdefault((path[-1] if path else -1, token), len(self.tokens))
            if place == len(self.tokens):
                self.tokens.append(token)
                self.depths.append(depth)
            path.append(place)
        return path
