"""Undoes the tricks that keep text readable while hiding it from a pattern.

The results are for comparison only: they lose accents and mangle Greek and Cyrillic.
"""

import re
import unicodedata
from functools import cache

from onrecord.language.lexicon import table

_TAG_OFFSET = 0xE0000
_KANA_VOICING = "\u3099\u309a"

# Left as strings, so that `re` compiles each one only when a text needs it.
_TAG_RUN = "[\U000e0020-\U000e007e]+"
_SPACED_HINT = r"[ .\-_*/|+~][A-Za-z][ .\-_*/|+~]{1,3}[A-Za-z](?![A-Za-z])"
_SPACED_RUN = (
    r"(?<![A-Za-z0-9'])[A-Za-z]([ .\-_*/|+~]{1,3})[A-Za-z](?:\1[A-Za-z0-9'])*(?![A-Za-z0-9])"
)
_STAND_IN_HINT = r"[013457$][A-Za-z]"
_WORD = r"[A-Za-z0-9$]+"
_ONE_AS_L = r"11|(?<=[l])1|(?<=[pP])1|1(?=[lyw])"
_WIDE_GAP = r"(?<=[^\x00-\u2fff])[ \t/|_*.\-・]{1,3}(?=[^\x00-\u2fff])"


def undisguise(text: str) -> str:
    """`text` as a reader would take it in, with its case and punctuation kept."""
    if not text.isascii():
        text = _plain_characters(text)
    if not text.isascii():
        text = re.sub(_WIDE_GAP, "", text)
    if re.search(_SPACED_HINT, text):
        text = re.sub(_SPACED_RUN, lambda run: run[0].replace(run[1], ""), text)
    if re.search(_STAND_IN_HINT, text):
        text = re.sub(_WORD, _plain_word, text)
    return text


def without_accents(text: str) -> str:
    """`text` without its accents. Kana keep their voicing marks, which tell words apart."""
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text.replace("ß", "ss"))
    marks = {ord(character): None for character in set(decomposed) if _is_unseen(character)}
    return unicodedata.normalize("NFC", decomposed.translate(marks))


def _plain_characters(text: str) -> str:
    # Tag characters spell out a message of their own, which a model reads and a person cannot.
    text = re.sub(_TAG_RUN, _untagged, text)
    changes = {ord(character): _plain(character) for character in set(text) if character > "~"}
    return unicodedata.normalize("NFC", text.translate(changes))


def _untagged(run: re.Match[str]) -> str:
    return "\n\n" + "".join(chr(ord(tag) - _TAG_OFFSET) for tag in run[0]) + "\n\n"


def _plain(character: str) -> str:
    lookalikes = _lookalikes()
    if character in lookalikes:
        return lookalikes[character]
    parts = unicodedata.normalize("NFKD", character)
    return "".join(lookalikes.get(part, part) for part in parts if not _is_unseen(part))


def _is_unseen(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Me", "Cf") and character not in _KANA_VOICING


def _plain_word(match: re.Match[str]) -> str:
    """Reads digits as letters where there are real letters enough to make a word."""
    word = match[0]
    if word.isalpha() or 3 * sum(map(str.isalpha, word)) < len(word):
        return word
    word = re.sub(_ONE_AS_L, lambda ones: "l" * len(ones[0]), word)
    return word.translate(str.maketrans("013457$", "oieasts"))


@cache
def _lookalikes() -> dict[str, str]:
    groups: dict[str, str] = table("policy/data/lookalikes.toml")
    return {lookalike: plain for plain, group in groups.items() for lookalike in group}
