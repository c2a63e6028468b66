"""The vocabulary of status terms: the built-in ones, and those that a user adds."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

from onrecord.language.lexicon import table
from onrecord.model.shared_state import Markers
from onrecord.model.value import Value

ANY_STAGE = 0
UNBLOCKED = -1


class Phase(Enum):
    """The broad state that a status term describes."""

    OPEN = auto()
    DONE = auto()
    DOWN = auto()
    UP = auto()
    ENDED = auto()


class StatusTerm(Value):
    """The meaning of one status word or phrase."""

    phase: Phase | None  # None for a phrase that only looks like a status
    word: str  # the same for "publish", "published" and "unpublished"
    stage: int = ANY_STAGE
    passing: bool = False  # a claim in these words goes out of date by itself
    verb: bool = False  # "publish": no status unless something says that it is still to do


_LISTS = {
    "open": (Phase.OPEN, True),
    "implied": (Phase.OPEN, False),
    "down": (Phase.DOWN, True),
    "implied_down": (Phase.DOWN, False),
    "up": (Phase.UP, False),
    "done": (Phase.DONE, False),
    "ended": (Phase.ENDED, False),
    "neutral": (None, False),
}


def _data(name: str) -> dict[str, Any]:
    return dict(table("policy/data/status_claims.toml")[name])


@cache
def grammar() -> SimpleNamespace:
    """Return the sets under `[words]` in `status_claims.toml`, and their unions, as attributes."""
    sets = {name: frozenset(text.split()) for name, text in _data("words").items()}
    helpers = ("present", "past", "negative", "supposing", "prospective", "linking")
    small = ("determiners", "prepositions", "pronouns", "function")
    helping = frozenset().union(*(sets[name] for name in helpers))
    filler = helping.union(*(sets[name] for name in small))
    return SimpleNamespace(**sets, helping=helping, filler=filler)


def phrases(name: str) -> list[str]:
    """Return the phrases listed under `name` in `status_claims.toml`."""
    return [" ".join(phrase.split()) for phrase in _data("phrases")[name].split(",")]


class StatusVocabulary:
    """An index of the built-in status terms and the user's markers."""

    def __init__(self, markers: Markers) -> None:
        self._markers = markers
        terms = {phrase: term for phrase, term in _built_in() if self._keeps(term.phase)}
        for phrase, phase in self._added():
            known = terms.get(phrase)
            if not known or known.phase is not phase or known.verb:
                terms[phrase] = StatusTerm(phase=phase, word=phrase, passing=phase is Phase.OPEN)
        self._by_opener: dict[str, list[tuple[list[str], StatusTerm]]] = {}
        for phrase in sorted(terms, key=len, reverse=True):
            words = [phrase] if phrase == "[ ]" else phrase.split()
            self._by_opener.setdefault(words[0], []).append((words, terms[phrase]))
        self.openers = frozenset(self._by_opener)
        self.capitals = frozenset(word for word in terms if word.isupper())
        self.excuses = [word.lower() for word in markers.excuses]
        self.stages = {w: int(n) for n, text in _data("awaited").items() for w in text.split()}
        self.stages |= {phrase: term.stage for phrase, term in terms.items() if term.verb}

    def term_at(self, words: list[str], start: int) -> tuple[StatusTerm, int] | None:
        """Return the longest term that begins at `start` and its end, or None.

        The word at `start` must be in `openers`.
        """
        for phrase, term in self._by_opener[words[start]]:
            if words[start : start + len(phrase)] == phrase:
                return term, start + len(phrase)
        return None

    def has_term(self, words: list[str]) -> bool:
        """Return whether the words contain any status term."""
        openers = self.openers
        return any(self.term_at(words, n) for n, word in enumerate(words) if word in openers)

    def unspaced_term(self, run: str) -> tuple[StatusTerm, str, str] | None:
        """Return the last term in Japanese or Chinese text, with what precedes and follows it."""
        pattern, terms = self._unspaced
        last = next(reversed(list(pattern.finditer(run))), None)
        return (terms[last[0]], run[: last.start()], run[last.end() :]) if last else None

    @cached_property
    def _unspaced(self) -> tuple[re.Pattern[str], dict[str, StatusTerm]]:
        listed = [(w, _LISTS[n][0]) for n, text in _data("unspaced").items() for w in text.split()]
        kept = [(word, phase) for word, phase in listed if self._keeps(phase)]
        terms = {
            word: StatusTerm(phase=phase, word=word, passing=phase in (Phase.OPEN, Phase.DOWN))
            for word, phase in (*kept, *self._added())
            if not word.isascii()
        }
        longest_first = sorted(terms, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)) or "(?!)"), terms

    def _keeps(self, phase: Phase | None) -> bool:
        """Return whether built-in terms of this phase apply, or the user's replace them."""
        if phase in (Phase.OPEN, Phase.DOWN):
            return not self._markers.only_stale
        return phase not in (Phase.DONE, Phase.UP) or not self._markers.only_resolved

    def _added(self) -> Iterator[tuple[str, Phase]]:
        yield from ((phrase, Phase.OPEN) for phrase in _normal(self._markers.stale))
        yield from ((phrase, Phase.DONE) for phrase in _normal(self._markers.resolved))


@cache
def vocabulary(markers: Markers) -> StatusVocabulary:
    """Return the cached vocabulary for these markers."""
    return StatusVocabulary(markers)


@cache
def unspaced_endings(name: str) -> tuple[str, ...]:
    """Return the Japanese and Chinese endings or particles listed under `name`."""
    return tuple(_data("unspaced_endings")[name].split())


def _normal(markers: Iterable[str]) -> Iterator[str]:
    """Yield each marker in the form that clauses use. A single word in capitals keeps them."""
    for marker in markers:
        words = re.sub(r"(?<=\w)-(?=\w)|[:()\[\]]", " ", marker).split()
        if words:
            yield " ".join(words if marker.isupper() and len(words) == 1 else map(str.lower, words))


def _built_in() -> Iterator[tuple[str, StatusTerm]]:
    for name, text in _data("milestones").items():
        for entry in text.split():
            yield from _forms(entry, ANY_STAGE if name == "any" else int(name))
    for name, (phase, passing) in _LISTS.items():
        for phrase in phrases(name):
            stage = 3 if phrase.endswith("review") else ANY_STAGE
            yield phrase, StatusTerm(phase=phase, word=phrase, stage=stage, passing=passing)
    for phrase in phrases("unblocked"):
        yield phrase, StatusTerm(phase=Phase.DONE, word=phrase.removeprefix("un"), stage=UNBLOCKED)


def _forms(entry: str, stage: int) -> Iterator[tuple[str, StatusTerm]]:
    """Yield the infinitive, -ing form, participle and un- participle of a milestone verb."""
    verb, _, irregular = entry.partition("/")
    participle = irregular or f"{verb.removesuffix('e')}ed"
    doubled = irregular.removesuffix("ed") if irregular.startswith(verb + verb[-1]) else None
    to_do = StatusTerm(phase=Phase.DONE, word=verb, stage=stage, verb=True)
    yield verb, to_do
    yield f"{doubled or verb.removesuffix('e')}ing", to_do
    yield participle, StatusTerm(phase=Phase.DONE, word=verb, stage=stage)
    yield f"un{participle}", StatusTerm(phase=Phase.OPEN, word=verb, stage=stage, passing=True)
