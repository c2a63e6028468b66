"""Stems words in languages other than English.

Every word has an English stem (`words.stem`). A word in another language also has that language's
stem, with a mark that keeps it from matching an English word. The script shows some languages, and
a text's commonest words show the others.
"""

from collections.abc import Collection, Iterable
from functools import cache, lru_cache

from onrecord.language.lexicon import table
from onrecord.language.stemmers import new_stemmer
from onrecord.language.words import fold, stem

_MARK = "~"
_DATA = "language/data/languages.toml"
_ENGLISH = "english"
_SHORTEST = 3  # a shorter word has no ending to lose
_END_OF_LATIN = "ɐ"


def languages_of(terms: Iterable[str]) -> tuple[str, ...] | None:
    """Return the likeliest languages in the Latin script for a text with these English stems.

    The result is empty for an English text, and None if no word tells.
    """
    by_marker = _languages_by_marker()
    if not (markers := by_marker.keys() & terms):
        return None
    if markers <= _markers()[_ENGLISH]:
        return ()
    named = {language for marker in markers for language in by_marker[marker]}
    counts = {language: len(markers & _markers()[language]) for language in sorted(named)}
    most = max(counts.values())
    best = tuple(language for language, count in counts.items() if count == most)
    return () if _ENGLISH in best else best


@cache
def latin_languages() -> tuple[str, ...]:
    """Return the languages in the Latin script that are stemmed, other than English."""
    return tuple(language for language in _markers() if language != _ENGLISH)


def other_stems(word: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    """Return a word's marked stems: in the language of its script, or else in each of these."""
    if len(word) < _SHORTEST or not word[0].isalpha():
        return ()
    return _stems(word.lower(), languages if word[0] < _END_OF_LATIN else ())


def is_other_stem(term: str) -> bool:
    """Return whether a term is one that `other_stems` gives."""
    return term.endswith(_MARK)


@lru_cache(maxsize=1 << 16)
def _stems(word: str, languages: Collection[str]) -> tuple[str, ...]:
    if word[0] >= _END_OF_LATIN:
        scripts = table(_DATA)["scripts"].items()
        languages = [language for language, (first, last) in scripts if first <= word[0] <= last]
    elif not word.isalpha():
        return ()
    stems = (new_stemmer(language).stemWord(word) for language in languages)
    return tuple(dict.fromkeys(fold(each) + _MARK for each in stems if each))


@cache
def _markers() -> dict[str, frozenset[str]]:
    listed = table(_DATA)["markers"].items()
    return {language: frozenset(map(stem, words.split())) for language, words in listed}


@cache
def _languages_by_marker() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for language, markers in _markers().items():
        for marker in markers:
            languages.setdefault(marker, []).append(language)
    return languages
