"""Cuts text into words, and reduces words to the form in which they are compared."""

import re
import unicodedata
from functools import cache, lru_cache

from onrecord.language.lexicon import word_list
from onrecord.language.stemmers import new_stemmer

# Combining marks and the vowel signs of Indic and South-East Asian scripts, which \w leaves out.
_LETTER = "[\\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff\u1000-\u103f]"
_EMOJI = "[\u2600-\u27bf\U0001f300-\U0001faff]"
# Scripts that put no spaces between words, or that join particles on, each as runs of its own.
_UNSPACED = (
    "[\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f]+",  # Han
    "[\u3041-\u3096]+",  # hiragana
    "[\u30a1-\u30fa\u30fc]+",  # katakana
    "[\uac00-\ud7a3]+",  # Hangul
    "[\u0e01-\u0eff\u1000-\u103f\u1780-\u17d3]+",  # Thai, Lao, Myanmar, Khmer
)
_MARKS = (range(0x300, 0x370), range(0x591, 0x5BE), range(0x64B, 0x660))
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "ı": "i"}
_PLAIN_PUNCTUATION = str.maketrans("’ʼ‐‑", "''--", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_CASE_MATTERS = re.compile(r"[/_\\]|-(?<!\w-)\w|[bB](?<=(?<![a-zA-Z])[kKmMgGtT].)\b")
_CLITIC = re.compile(r"^(?:[cdjlmnst]|qu)'(?=.)|'(?:s|ll|ve|re|d|m)$")


def _token_pattern(letter: str) -> str:
    return rf"{letter}+(?:(?:[-.:@'/\\]|://|::){letter}+)*(?:(?:\+\+|#)(?!{letter}))?"


_ASCII_TOKEN = re.compile(_token_pattern(r"\w"))


@cache
def _unicode_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return the patterns for an unspaced run and for a token in any script.

    They are compiled on demand, since ranges this wide take milliseconds.
    """
    return re.compile("|".join(_UNSPACED)), re.compile(f"{_token_pattern(_LETTER)}|{_EMOJI}")


@cache
def _accent_table() -> dict[int, str | None]:
    plain = {ord(letter): replacement for letter, replacement in _PLAIN_LETTERS.items()}
    return {**dict.fromkeys(mark for marks in _MARKS for mark in marks), **plain}


def tokens(text: str) -> list[str]:
    """Return the words of `text` as written. `pve-01`, `src/a.py` and `C++` stay in one piece."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    unspaced, token = _unicode_patterns()
    return token.findall(unspaced.sub(r" \g<0> ", text))


def is_unspaced(token: str) -> bool:
    """Return whether `token` is in a script without spaces, and so may hold several words."""
    return not token.isascii() and _unicode_patterns()[0].match(token) is not None


def fold(text: str) -> str:
    """Return `text` without letter case or accents."""
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFKD", text.casefold()).translate(_accent_table())
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=1 << 16)
def plain(token: str) -> str:
    """Return the folded word without what an apostrophe adds to it: `José's` is `jose`."""
    word = fold(token)
    return _CLITIC.sub("", word).replace("'", "") if "'" in word else word


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Return a word's English stem. A word with anything but letters is unchanged."""
    if not word.isalpha():
        return word
    # A stemmer must not be shared between threads, and is cheap to make.
    return str(new_stemmer("english").stemWord(word))


@lru_cache(maxsize=1 << 16)
def is_stop_word(word: str) -> bool:
    """Return whether a plain word or character pair is grammar rather than content."""
    return word in word_list("language/data/stop_words.txt") or "ぁ" <= word[0] <= "ゖ"


def pairs(run: str) -> list[str]:
    """Return overlapping character pairs, which stand in for the words of an unspaced run."""
    return [run[start : start + 2] for start in range(max(len(run) - 1, 1))]


def word_sequence(text: str) -> list[str]:
    """Return all plain words in order, with each character of an unspaced script as a word."""
    if text.isascii():
        return list(map(plain, tokens(text)))
    sequence: list[str] = []
    for token in tokens(text):
        sequence.extend(token if is_unspaced(token) else (plain(token),))
    return sequence


def content_words(text: str) -> frozenset[str]:
    """Return the stems of the words in `text` that are not stop words."""
    words: list[str] = []
    for token in tokens(text):
        words.extend(pairs(token) if is_unspaced(token) else (plain(token),))
    return frozenset(stem(word) for word in words if word and not is_stop_word(word))


@lru_cache(maxsize=1 << 16)
def is_value(word: str) -> bool:
    """Return whether a word is a number, date, address or the like."""
    return any(character.isdigit() or character in "@./" for character in word)


@lru_cache(maxsize=512)  # a write asks several times
def wording(text: str) -> str:
    """Normalise a text's case, spacing and final stop, so that its repeats compare equal.

    Words in which case matters, such as paths, keep theirs.
    """
    text = unicodedata.normalize("NFC", text)
    if _keeps_case(text):
        spaced = " ".join(word if _keeps_case(word) else word.casefold() for word in text.split())
    else:
        spaced = " ".join(text.casefold().split())
    return spaced.rstrip(".!。 ") or spaced


def _keeps_case(text: str) -> bool:
    """Return whether a text has a path, identifier, flag or unit, in which case matters."""
    return _CASE_MATTERS.search(text) is not None
