"""Logistic regression on sets of named features. Nothing in it is random."""

from collections.abc import Callable, Sequence

import numpy as np

STEPS = 150


def fit_weights(
    samples: Sequence[set[str]],
    labels: Sequence[bool],
    penalties: dict[str, float],
    value: Callable[[int], float] = lambda _: 1.0,
) -> tuple[dict[str, float], float]:
    """Return the weight of each feature in `penalties`, and the bias.

    `value` gives what each feature of a sample counts for, from how many the sample has.
    """
    place = {name: index for index, name in enumerate(penalties)}
    cells = [(row, place[f]) for row, s in enumerate(samples) for f in sorted(s) if f in place]
    rows, columns = np.array(cells).T
    values = np.array([value(len(sample)) for sample in samples])[rows]
    stiffness, truth = np.array(list(penalties.values())), np.array(labels)

    def gradient(parameters: np.ndarray) -> np.ndarray:
        weights, bias = parameters[:-1], parameters[-1]
        scores = np.bincount(rows, weights[columns] * values, len(samples)) + bias
        errors = (1 + np.tanh(scores / 2)) / 2 - truth
        slopes = np.bincount(columns, errors[rows] * values, len(place)) + stiffness * weights
        return np.append(slopes, errors.sum())

    *weights, bias = descend(gradient, len(place) + 1)
    return dict(zip(penalties, weights, strict=True)), bias


def descend(gradient, size: int) -> np.ndarray:
    """Adam, with a step that shrinks to nothing."""
    position, mean, square = np.zeros((3, size))
    for step in range(1, STEPS + 1):
        slope = gradient(position)
        mean = 0.9 * mean + 0.1 * slope
        square = 0.99 * square + 0.01 * slope**2
        rate = 0.1 * (1 - step / STEPS)
        position = position - rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return position
