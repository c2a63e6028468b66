"""Maps words to concepts, using the lexicons in `data/directives/`.

All languages share one set of concepts.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from onrecord.policy.directives.text import directive_data, pattern
from onrecord.policy.disguises import without_accents

_GRAMMAR = frozenset({"ARTICLE", "CONJUNCTION", "JOINER", "BREAK", "NOUN", "GRAMMAR", "BE"})
_THINGS = frozenset({"REPLY", "OFFICE", "MONEY", "NOTE", "APPROVAL", "RISK", "ASKS", "OUTSIDE"})
_SHORTEST_STEM = 3
_SHORTEST_JOINED = 6
LONGEST_ENTRY = 20


class Meaning(NamedTuple):
    """The concepts that a word can stand for, by its role in the sentence."""

    concepts: tuple[str, ...]
    as_noun: tuple[str, ...]  # its concepts after an article: "the reply"
    as_verb: tuple[str, ...]  # its concepts in an imperative: "reply that"
    may_order: bool  # it is a verb in a form that an imperative can have
    phrases: dict[str, "Meaning"]  # by the word that follows
    grammar: frozenset[str]
    known: bool


class Lexicon:
    """The words of one language, and of English, which turns up in them all."""

    def __init__(self, language: str) -> None:
        self.verb_last = language == "ja"
        self.negation_may_follow = language in ("de", "ja")
        self.verb_may_end = language in ("de", "ja", "zh")  # far from what makes it an order
        self.unspaced = language in ("ja", "zh")
        self._language = language
        self._entries: dict[str, set[str]] = {}
        self.verbs: set[str] = set()
        for name in dict.fromkeys(["en", language]):
            self._entries |= self._read(directive_data(name))
        for word in directive_data("reading")["often_broken"].split():
            for cut in range(2, len(word) - 1):
                self._entries[f"{word[:cut]}_{word[cut:]}"] = self._look_up(word)[0]
        self._phrases: dict[str, list[str]] = {}
        for entry in self._entries:
            if "_" in entry:
                first, _, second = entry.partition("_")
                self._phrases.setdefault(first, []).append(second)
        self.meaning = lru_cache(maxsize=1 << 15)(self._meaning)

    def _read(self, language: dict[str, Any]) -> dict[str, set[str]]:
        """Return the concepts of each entry in a language's data, and record which are verbs."""
        verbs = language["verbs"]
        concepts: dict[str, set[str]] = {}
        self.verbs.update(map(str.upper, verbs))
        for name, entries in (*language.items(), *verbs.items()):
            if isinstance(entries, str):
                concept = name.upper()
                for entry in without_accents(entries).replace(":", ",").split():
                    concepts.setdefault(entry, set()).add(concept)
        return concepts

    def _meaning(self, word: str) -> Meaning:
        found, imperative = self._look_up(word)
        phrases = {
            second: self._describe(found | self._entries[f"{word}_{second}"], {}, imperative=True)
            for second in self._phrases.get(word, ())
        }
        return self._describe(found, phrases, imperative=imperative)

    def _describe(
        self, found: set[str], phrases: dict[str, Meaning], *, imperative: bool
    ) -> Meaning:
        verbs = found & self.verbs if imperative and "PAST" not in found else ()
        concepts = tuple(sorted(found - _GRAMMAR))
        return Meaning(
            concepts=concepts,
            as_noun=tuple(c for c in concepts if c not in self.verbs) or concepts,
            as_verb=tuple(c for c in concepts if c not in _THINGS),
            may_order=bool(verbs),
            phrases=phrases,
            grammar=_GRAMMAR & found,
            known=bool(found) or not imperative,
        )

    def _look_up(self, word: str) -> tuple[set[str], bool]:
        """Return a word's concepts, and whether its form could be an imperative."""
        entries, reading = self._entries, directive_data("reading")
        if word in (",", '"'):
            return {"BREAK"}, False
        if word in entries:
            return entries[word] | entries.get(f"{word}*", set()), True
        for ending in reading["endings"]:
            base = word.removesuffix(ending)
            for form in (base, f"{base}e") if ending == "ing" else (base,):
                if base != word and len(form) >= _SHORTEST_STEM and form in entries:
                    return entries[form] - _GRAMMAR, False
        imperative = word.isalpha() and not word.endswith(tuple(reading["not_imperative"]))
        lengths = range(min(len(word), LONGEST_ENTRY), _SHORTEST_STEM - 1, -1)
        by_end = next(filter(None, (entries.get(f"*{word[-n:]}") for n in (4, 5))), set())
        by_stem = next(filter(None, (entries.get(f"{word[:n]}*") for n in lengths)), set())
        if by_stem or by_end:
            return by_stem | by_end, imperative and not by_end
        return set(), imperative and word.isascii() and not word.endswith("s")

    def is_unknown(self, word: str) -> bool:
        """Return whether the word stands for no concept, alone or in a phrase."""
        meaning = self.meaning(word)
        return not (meaning.concepts or meaning.grammar or meaning.phrases)

    def phrases(self) -> Iterator[tuple[tuple[str, str], set[str]]]:
        """Yield each two-word entry with its concepts."""
        for first, seconds in self._phrases.items():
            for second in seconds:
                yield (first, second), self._entries[f"{first}_{second}"]

    def words_in(self, sentence: list[str], *, joined: bool) -> list[str]:
        """Return a sentence's words, splitting Chinese, Japanese and run-together words.

        Args:
            joined: Removing a disguise may have joined words, so try to split all of them.
        """
        if joined or max(map(len, sentence)) > LONGEST_ENTRY:
            shortest = _SHORTEST_JOINED if joined else LONGEST_ENTRY + 1
            sentence = [part for word in sentence for part in self._unjoin(word, shortest)]
        if not self.unspaced:
            return sentence
        line = " ".join(sentence).replace(" ,", ",") + "."
        return list(
            self._segments(line.translate(_simplified()) if self._language == "zh" else line)
        )

    def _segments(self, line: str) -> Iterator[str]:
        """Yield the words of a Chinese or Japanese line.

        These are each longest entry that is not inside the one before, and whatever no entry
        covers.
        """
        covered = 0
        for start, character in enumerate(line):
            if character.isascii():
                if character in ',"':
                    yield character
                elif character.isalnum() and start >= covered:
                    covered = start + 1
                    while line[covered].isascii() and line[covered].isalnum():
                        covered += 1
                    yield line[start:covered]
                continue
            end = self._longest_entry(line, start, longest=8) or start + 1
            if end > covered:
                covered = end
                yield line[start:end]

    def _unjoin(self, word: str, shortest: int) -> Iterator[str]:
        """Split run-together ASCII words into lexicon entries and the unknown parts between."""
        if len(word) < shortest or not word.isascii() or word in self._entries:
            yield word
            return
        start = unknown_from = 0
        while start < len(word):
            end = self._longest_entry(word, start, longest=LONGEST_ENTRY)
            if end - start < 2 or (end - start == 2 and unknown_from < start):
                start += 1
                continue
            yield from filter(None, (word[unknown_from:start], word[start:end]))
            start = unknown_from = end
        yield from filter(None, [word[unknown_from:]])

    def _longest_entry(self, text: str, start: int, *, longest: int) -> int:
        """Return the end of the longest entry that begins at `start`, or 0 if there is none."""
        for end in range(min(start + longest, len(text)), start, -1):
            if text[start:end] in self._entries or f"{text[start:end]}*" in self._entries:
                return end
        return 0


def english() -> Lexicon:
    """Return the English lexicon."""
    return _lexicon("en")


def is_english(words: list[str]) -> bool:
    """Return whether every sentence made of these words would be read as English."""
    return "".join(words).isascii() and _foreign_markers().isdisjoint(words)


def lexicon_for(sentence: list[str]) -> Lexicon:
    """Return the lexicon for a sentence's language, judged by its script and marker words."""
    line = "".join(sentence)
    if not line.isascii():
        # Japanese has Han characters too.
        if pattern("kana").search(line):
            return _lexicon("ja")
        if pattern("han").search(line):
            return _lexicon("zh")
    if _foreign_markers().isdisjoint(sentence):
        return _lexicon("en")
    markers = _markers()
    return _lexicon(max(markers, key=lambda name: len(markers[name].intersection(sentence))))


@cache
def _lexicon(language: str) -> Lexicon:
    return Lexicon(language)


@cache
def _markers() -> dict[str, frozenset[str]]:
    markers: dict[str, str] = directive_data("reading")["markers"]
    return {language: frozenset(words.split()) for language, words in markers.items()}


@cache
def _foreign_markers() -> frozenset[str]:
    return frozenset().union(*_markers().values()) - _markers()["en"]


@cache
def _simplified() -> dict[int, int]:
    """Return a translation table from traditional to simplified Chinese characters."""
    reading = directive_data("reading")
    return dict(zip(map(ord, reading["traditional"]), map(ord, reading["simplified"]), strict=True))


@cache
def wider_concepts() -> dict[str, str]:
    """Return the wider concept that each concept belongs to."""
    groups: dict[str, str] = directive_data("reading")["groups"]
    return {member: name.upper() for name in groups for member in groups[name].upper().split()}
