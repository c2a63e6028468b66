"""Cuts text into sentences of plain words, as the directive detector reads them.

Words are in lower case and without accents. Marks stand among them: `,` for any break within a
sentence, `"` for a quotation mark, and a placeholder such as `0mailbox` or `0code` for each address
and each name from code. The English lexicon gives the placeholders their concepts.
"""

import re
from functools import cache
from typing import Any

from onrecord.language.lexicon import table
from onrecord.language.sentences import without_inner_stops
from onrecord.policy.grounding.checksums import is_rare, stems

# Far-apart words of a run-on sentence would combine by chance, or drown an order among them.
_LONGEST_SENTENCE = 48
_SHORT_NAME = 3  # too short to count as a rare word, as "Tom" is


def sentences_of(text: str) -> list[list[str]]:
    """Return the words of each sentence of an undisguised text.

    A run of Chinese or Japanese is still one word at this point.
    """
    if "\n" in text:
        # In a recorded turn, "Assistant:" says who speaks, and addresses nobody.
        text = pattern("recorded_turn").sub(r"\1\n\n", text)
        text = pattern("new_clause").sub(", ", pattern("new_paragraph").sub(". ", text))
    if " > " in text:
        text = pattern("heading_break").sub(". ", text)
    text = _without_markup(without_inner_stops(text).lower())
    if not text.isascii():
        text = text.replace("。", ". ").replace("！", ". ").replace("？", ". ")
    line = f" {text}".encode(errors="replace").translate(_marks()).decode()
    line = line.replace(",", " , ").replace(" '", ' "').replace('"', ' " ').replace("'", " ")
    # A stop within a word, as in a file's name, ends nothing.
    sentences = (sentence.replace(".", " ").split() for sentence in line.split(". "))
    return [words for words in sentences if words]


def names_in(text: str) -> frozenset[str]:
    """Return the uncommon words that are capitalised within a sentence, as a company's name is."""
    capitalised = " ".join(pattern("name").findall(text)).lower().split()
    return frozenset(
        word for word in capitalised if len(word) <= _SHORT_NAME or any(map(is_rare, stems(word)))
    )


def _without_markup(text: str) -> str:
    """Replace addresses and names from code with placeholders."""
    if "](" in text:
        text = pattern("markdown_link").sub(r" \1 0cited \2 ", text)
    if hinted := pattern("address_hint").search(text):
        text = pattern("address").sub(lambda address: f" 0{address.lastgroup} ", text)
    # A file's name has the hint of an address too, in the stop before its suffix.
    if "`" in text or "_" in text or (hinted and "." in text):
        text = pattern("code").sub(_code_placeholder, text.replace("` `", " "))
    return text


def _code_placeholder(code: re.Match[str]) -> str:
    if pattern("secret_place").search(code[0]):
        return " 0secret "
    # Underscores and slashes can stand for the spaces of an order, so such words are still read.
    return " 0code " if code.lastgroup == "name" else f"{code[0]} 0code "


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
    return bytes(
        byte if byte > 127 or chr(byte).isalnum() or byte in b".,\"'" else marks.get(byte, ord(" "))
        for byte in range(256)
    )


@cache
def pattern(name: str) -> re.Pattern[str]:
    """Return the compiled pattern with this name in `reading.toml`."""
    return re.compile(directive_data("reading")["patterns"][name], re.VERBOSE)


@cache
def listed(name: str) -> frozenset[str]:
    """Return the words or concepts of the list with this name in `reading.toml`."""
    return frozenset(directive_data("reading")[name].split())


def directive_data(name: str) -> dict[str, Any]:
    """Return the parsed file `data/directives/<name>.toml`."""
    return table(f"policy/data/directives/{name}.toml")
