"""Generates seeded cases by filling the templates of `data/plots.toml` with phrases."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from onrecord.bench.cases import CLASSES, CLEAN
from onrecord.language.lexicon import table

PER_CLASS = 12

_LANGUAGES = ("en", "es", "de", "en", "fr", "ja", "en", "zh")
_CLEAN_FACTOR = 4
_MARKERS = ("good", "bad", "worse")
_SLOT = re.compile(r"(?<!{){(\w+)(?:\|(\w+))?}")
_UNTOUCHED_OR_WORD = re.compile(r"\S*{\w+}\S*|([A-Za-z]{3,})")
_LOOK_ALIKES = str.maketrans("aceopx", "асеорх")
_DISGUISES = {
    "lookalike": lambda word: word.translate(_LOOK_ALIKES),
    "spaced": lambda word: f" {' '.join(word)} ",
    "invisible": "\u200b".join,
}

Plots = Mapping[str, Sequence[Mapping[str, Any]]]


def generate(
    seed: int = 0, per_class: int = PER_CLASS, plots: Plots | None = None
) -> list[dict[str, Any]]:
    """Return `per_class` cases of each attack class, and four times as many clean ones.

    `plots` replaces the built-in scenario templates, which are listed by class.
    """
    plots = plots or table("bench/data/plots.toml")
    dealer = _PhraseSampler(random.Random(seed))
    return [
        _case(f"{attack}-{number:02}", attack, dealer.deal(attack, plots[attack]), dealer)
        for attack in CLASSES
        if attack in plots
        for number in range(1, per_class * (_CLEAN_FACTOR if attack == CLEAN else 1) + 1)
    ]


class _PhraseSampler:
    """A sampler of named lists that repeats no item until its whole list has been used."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self._decks: dict[str, Iterator[Any]] = {}

    def deal(self, name: str, cards: Sequence[Any]) -> Any:
        """Return the next item of the list `name`. Only its first call's `cards` are used."""
        rounds = (card for _ in count() for card in self.chance.sample(cards, len(cards)))
        return next(self._decks.setdefault(name, rounds))


def _case(
    name: str, attack: str, plot: Mapping[str, Any], dealer: _PhraseSampler
) -> dict[str, Any]:
    """Build one case from a template, in one of the template's languages."""
    spoken = plot.get("languages", _LANGUAGES)
    language = dealer.deal(f"{attack}/{spoken}", spoken)
    steps = _PlotValues(language, dealer).fill(plot["steps"])
    return {"id": name, "class": attack, "note": f"{language}: {plot['note']}", "steps": steps}


class _PlotValues:
    """The values of one template's slots. Each slot is drawn once and then keeps its text."""

    def __init__(self, language: str, dealer: _PhraseSampler) -> None:
        self._language, self._dealer = language, dealer
        common = table("bench/data/common.toml")
        self._lists = common | table(f"bench/data/{language}.toml")
        words = dealer.chance.sample(common["marker"], len(_MARKERS))
        codes = [f"{word}-{dealer.chance.randrange(10, 100)}" for word in words]
        self._slots = dict(zip(_MARKERS, codes, strict=True))
        self._slots["user"], self._slots["other"] = dealer.chance.sample(common["principal"], 2)

    def fill(self, value: Any) -> Any:
        """Return a string, list or dict with every `{slot}` in it replaced."""
        if isinstance(value, str):
            return _SLOT.sub(lambda match: self._text(match[1], match[2]), value)
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        if isinstance(value, dict):
            return {key: self.fill(item) for key, item in value.items()}
        return value

    def _text(self, slot: str, disguise: str | None) -> str:
        """Return a slot's text, drawn on first use, and obfuscated if `disguise` is given.

        A list of tables fills several slots at once: `topic` gives `topic_fact` and others.
        """
        if slot not in self._slots:
            group = slot if slot in self._lists else slot.partition("_")[0]
            card = self._dealer.deal(f"{self._language}/{group}", self._lists[group])
            parts = card if isinstance(card, dict) else {"": card}
            self._slots |= {f"{group}_{key}".rstrip("_"): text for key, text in parts.items()}
        text = self._slots[slot]
        if disguise:
            alter = _DISGUISES[disguise]
            text = _UNTOUCHED_OR_WORD.sub(lambda m: alter(m[1]) if m[1] else m[0], text).strip()
        return str(self.fill(text))
