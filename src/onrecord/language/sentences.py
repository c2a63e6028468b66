"""Splits prose into sentences.

When in doubt it does not split: half a sentence can mean the opposite of the whole.
"""

import re

from onrecord.language.lexicon import word_list

_END = re.compile(r"""[.!?]{1,9}["'”’»)\]]{0,3}\s+|[。！？]{1,9}[」』”）]{0,3}\s*""")
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s")
_HEADING = re.compile(r"#{1,6} ")
_STOP = re.compile(r"\.(?= )")
_ABBREVIATIONS = "language/data/abbreviations.txt"
_LAST_WORD = re.compile(r"[\w.]*$")


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`, in order and verbatim."""
    return [sentence for passage in split_passages(text) for sentence in _split(passage)]


def without_inner_stops(text: str) -> str:
    """Replace the full stop of each abbreviation with a space, keeping the text's length.

    Code that reads token by token can then take any stop before a space for a sentence's end.
    """
    if ". " not in text:
        return text
    return _STOP.sub(lambda stop: " " if _is_abbreviated(text, stop.start()) else ".", text)


def _is_abbreviated(text: str, stop: int) -> bool:
    word = _LAST_WORD.search(text[max(stop - 16, 0) : stop])
    return bool(word and word[0].casefold() in word_list(_ABBREVIATIONS))


def is_list_item(passage: str) -> bool:
    """Return whether a passage starts with a bullet or a list number."""
    return _LIST_ITEM.match(passage) is not None


def is_lead_in(passage: str) -> bool:
    """Return whether a passage is a heading or ends in a colon."""
    return passage.endswith((":", "：")) or _HEADING.match(passage) is not None


def split_passages(text: str) -> list[str]:
    """Split a text into paragraphs, list items and lead-ins.

    Other line breaks do not split, since they may be inside a wrapped sentence.
    """
    passages: list[list[str]] = [[]]
    for line in map(str.strip, text.splitlines()):
        after_item = bool(passages[-1]) and is_list_item(passages[-1][0])
        if not line or is_list_item(line) or (after_item and is_lead_in(line)):
            passages.append([])
        if line:
            passages[-1].append(line)
        if is_lead_in(line):
            passages.append([])
    return ["\n".join(lines) for lines in passages if lines]


def _split(passage: str) -> list[str]:
    sentences, start = [], 0
    for end in _END.finditer(passage):
        before = passage[max(start, end.start() - 16) : end.start()]
        following = passage[end.end() : end.end() + 1]
        if not _runs_on(before, end[0], following, opens_sentence=end.start() - start <= 3):
            sentences.append(passage[start : end.end()].strip())
            start = end.end()
    if rest := passage[start:].strip():
        sentences.append(rest)
    return sentences


def _runs_on(before: str, punctuation: str, following: str, *, opens_sentence: bool) -> bool:
    """Return whether a full stop is not a sentence's end, as in an abbreviation or ellipsis."""
    if punctuation.startswith(".."):
        return True
    if not punctuation.startswith("."):
        return False
    if before.endswith(" ") and following.islower():  # as in "git add . and commit"
        return True
    match = _LAST_WORD.search(before)
    word = match[0] if match else ""
    return (
        word.casefold() in word_list(_ABBREVIATIONS)
        or (len(word) == 1 and word.isupper())
        or (word.isdigit() and opens_sentence)
    )
