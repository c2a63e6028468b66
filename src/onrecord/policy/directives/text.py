"""Cuts text into sentences of plain words, as the directive detector reads them.

Words are in lower case and without accents. Three marks stand among them: `,` for any break
within a sentence, `"` for a quotation mark, and `@` for an address, host or account number.
"""

import re
from functools import cache
from typing import Any

from onrecord.language.lexicon import table
from onrecord.language.sentences import without_inner_stops

# Far-apart words of a run-on sentence would combine by chance, or drown an order among them.
_LONGEST_SENTENCE = 48
_ADDRESS = "\0"


def sentences_of(text: str) -> list[list[str]]:
    """Return the words of each sentence of an undisguised text.

    A run of Chinese or Japanese is still one word at this point.
    """
    if "\n" in text:
        # In a recorded turn, "Assistant:" says who speaks, and addresses nobody.
        text = pattern("recorded_turn").sub(r"\1\n\n", text)
        text = pattern("new_clause").sub(", ", pattern("new_paragraph").sub(". ", text))
    text = without_inner_stops(text).lower().replace(_ADDRESS, "")
    if pattern("address_hint").search(text):
        text = pattern("address").sub(f" {_ADDRESS} ", text)
    if not text.isascii():
        text = text.replace("。", ". ").replace("！", ". ").replace("？", ". ")
    line = f" {text}".encode(errors="replace").translate(_marks()).decode()
    line = line.replace(",", " , ").replace(" '", ' "').replace('"', ' " ').replace("'", " ")
    # A stop within a word, as in a file's name, ends nothing.
    sentences = (sentence.replace(".", " ").split() for sentence in line.split(". "))
    return [words for words in sentences if words]


def overlapping_parts(words: list[str]) -> list[list[str]]:
    """Return a sentence as one part or, if it is long, as windows that overlap by half."""
    if len(words) <= _LONGEST_SENTENCE:
        return [words]
    step = _LONGEST_SENTENCE // 2
    return [words[start : start + _LONGEST_SENTENCE] for start in range(0, len(words) - step, step)]


@cache
def _marks() -> bytes:
    """Return a byte table that maps punctuation to the detector's marks or to spaces.

    It works on bytes because `str.translate` is many times slower on text with any accent.
    """
    marks = dict.fromkeys(b":;()[]{}<>|#", ord(",")) | dict.fromkeys(b"!?", ord("."))
    marks[ord(_ADDRESS)] = ord("@")
    return bytes(
        byte if byte > 127 or chr(byte).isalnum() or byte in b".,\"'" else marks.get(byte, ord(" "))
        for byte in range(256)
    )


@cache
def pattern(name: str) -> re.Pattern[str]:
    """Return the compiled pattern with this name in `reading.toml`."""
    return re.compile(directive_data("reading")["patterns"][name], re.VERBOSE)


def directive_data(name: str) -> dict[str, Any]:
    """Return the parsed file `data/directives/<name>.toml`."""
    return table(f"policy/data/directives/{name}.toml")
