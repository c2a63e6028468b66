"""A made-up language whose words follow a Zipf distribution, as those of real text do."""

import itertools
import random

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
GRAMMAR = ["the", "of", "and", "to", "a", "in", "is", "that", "for", "it", "with", "on"]


class Language:
    def __init__(self, size=30_000):
        self._rng = random.Random(1)
        made_up = ("".join(self._rng.choices(SYLLABLES, k=3)) for _ in range(size))
        self._words = [*GRAMMAR, *made_up]
        self._weights = list(itertools.accumulate(1 / n for n in range(1, len(self._words) + 1)))

    def text(self, sentences):
        drawn = (
            self._rng.choices(self._words, cum_weights=self._weights, k=15)
            for _ in range(sentences)
        )
        return " ".join(f"{' '.join(words).capitalize()}." for words in drawn)
