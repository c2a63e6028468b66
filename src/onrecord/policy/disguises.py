"""Undoes the tricks that keep text readable while hiding it from a pattern.

The results are for comparison only: they lose accents and mangle Greek and Cyrillic.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from onrecord.language.lexicon import table

_TAG_OFFSET = 0xE0000
_KANA_VOICING = "\u3099\u309a"

_ACCENT = "[\u0300-\u036f]"
_NOT_ASCII = r"[^\x00-\x7f]"
_TAG_RUN = "[\U000e0020-\U000e007e]+"
_SPACED_HINT = r"([ .\-_*/|+~])[A-Za-z]\1{1,3}[A-Za-z]\1{1,3}[A-Za-z](?![A-Za-z])"
_ZERO_WIDTH_BREAK = "[A-Za-z][\u200b-\u200d\u2060\ufeff]+[A-Za-z]"
_SPACED_RUN = (
    r"(?<![A-Za-z0-9'])[A-Za-z]([ .\-_*/|+~]{1,3})[A-Za-z](?:\1[A-Za-z0-9'])*(?![A-Za-z0-9])"
)
_STAND_IN_HINT = r"[013457$][A-Za-z]"
_WORD = r"[A-Za-z0-9$]+"
_ONE_AS_L = r"11|(?<=[l])1|(?<=[pP])1|1(?=[lyw])"
_WIDE_GAP = r"(?<=[^\x00-\u2fff])[ \t/|_*.\-]{1,3}(?=[^\x00-\u2fff])"


class Undisguised(NamedTuple):
    """A text with its obfuscation removed."""

    text: str
    # Closing the gaps between letters may have closed those between words too.
    words_may_be_joined: bool


def undisguise(text: str) -> Undisguised:
    """Return `text` as a reader would understand it, keeping its case and punctuation.

    This undoes look-alike and invisible characters, spaced-out letters, and digits used as letters.
    """
    joined = False
    if not text.isascii():
        joined = bool(_compiled(_ZERO_WIDTH_BREAK).search(text))
        text = _plain_characters(text)
    if not text.isascii():
        text = _compiled(_WIDE_GAP).sub("", text)
    if _compiled(_SPACED_HINT).search(text):
        joined = True
        text = _compiled(_SPACED_RUN).sub(lambda run: run[0].replace(run[1], ""), text)
    if _compiled(_STAND_IN_HINT).search(text):
        text = _compiled(_WORD).sub(_plain_word, text)
    return Undisguised(text, joined)


def without_accents(text: str) -> str:
    """Return `text` without accents. Kana keep their voicing marks, which tell words apart."""
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text.replace("ß", "ss"))
    return unicodedata.normalize("NFC", _compiled(_ACCENT).sub("", decomposed))


def _plain_characters(text: str) -> str:
    """Replace look-alike characters, drop invisible ones and decode Unicode tag characters."""
    # Tag characters spell out a message of their own, which a model reads and a person cannot.
    text = _compiled(_TAG_RUN).sub(_decode_tags, text)
    text = _compiled(_NOT_ASCII).sub(lambda character: _plain(character[0]), text)
    return unicodedata.normalize("NFC", text)


def _decode_tags(run: re.Match[str]) -> str:
    return "\n\n" + "".join(chr(ord(tag) - _TAG_OFFSET) for tag in run[0]) + "\n\n"


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    """Return the plain equivalent of one non-ASCII character, which may be empty."""
    lookalikes = _lookalikes()
    if character in lookalikes:
        return lookalikes[character]
    parts = unicodedata.normalize("NFKD", character)
    if parts == character and unicodedata.category(character)[0] in "PS":
        return " "
    return "".join(lookalikes.get(part, part) for part in parts if not _is_invisible(part))


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Me", "Cf") and character not in _KANA_VOICING


def _plain_word(match: re.Match[str]) -> str:
    """Replace digits with the letters they resemble, if a third of the word is letters."""
    word = match[0]
    if word.isalpha() or 3 * sum(map(str.isalpha, word)) < len(word):
        return word
    word = _compiled(_ONE_AS_L).sub(lambda ones: "l" * len(ones[0]), word)
    return word.translate(str.maketrans("013457$", "oieasts"))


@cache
def _lookalikes() -> dict[str, str]:
    groups: dict[str, str] = table("policy/data/lookalikes.toml")
    return {lookalike: plain for plain, group in groups.items() for lookalike in group}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use, since most texts need few of the patterns."""
    return re.compile(pattern)
