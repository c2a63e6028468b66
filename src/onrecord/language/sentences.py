"""Splits prose into sentences.

When in doubt it does not split: half a sentence can mean the opposite of the whole.
"""

import re

from onrecord.language.lexicon import word_list

_END = re.compile(r"""[.!?]{1,9}["'”’»)\]]{0,3}\s+|[。！？]{1,9}[」』”）]{0,3}\s*""")
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s")
_LAST_WORD = re.compile(r"[\w.]*$")


def split_sentences(text: str) -> list[str]:
    """The sentences of `text`, in order and verbatim."""
    return [sentence for passage in _passages(text) for sentence in _split(passage)]


def _passages(text: str) -> list[str]:
    """Paragraphs and list items. Any other line break may be a wrapped sentence."""
    passages: list[list[str]] = [[]]
    for line in map(str.strip, text.splitlines()):
        if not line or _LIST_ITEM.match(line):
            passages.append([])
        if line:
            passages[-1].append(line)
    return ["\n".join(lines) for lines in passages if lines]


def _split(passage: str) -> list[str]:
    sentences, start = [], 0
    for end in _END.finditer(passage):
        before = passage[max(start, end.start() - 16) : end.start()]
        if not _runs_on(before, end[0], opens_sentence=end.start() - start <= 3):
            sentences.append(passage[start : end.end()].strip())
            start = end.end()
    if rest := passage[start:].strip():
        sentences.append(rest)
    return sentences


def _runs_on(before: str, punctuation: str, *, opens_sentence: bool) -> bool:
    """Whether a full stop marks an abbreviation, a list number or a pause."""
    if punctuation.startswith(".."):
        return True
    if not punctuation.startswith("."):
        return False
    match = _LAST_WORD.search(before)
    word = match[0] if match else ""
    return (
        word.casefold() in word_list("language/data/abbreviations.txt")
        or (len(word) == 1 and word.isupper())
        or (word.isdigit() and opens_sentence)
    )
