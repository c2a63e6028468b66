"""Normalises text so that texts that differ only in filler words and pauses are equal."""

import re

from onrecord.language.words import wording
from onrecord.policy.phrases import words

Gist = tuple[str, ...]

QUOTED = re.compile(r'(`[^`]*`|"[^"]*"|“[^”]*”)')

# The comma in "Don't, stop it" is more than a pause.
_PAUSE = re.compile(r"(?<!n.t)(?<!\b[Nn]o)(?<!not)[,;:](?=\s)|\s[-–—]\s(?!\d)|[\"“”`、，]")
_PIECE = re.compile(r"[\w@/-]+(?:[.'’][\w@/-]+)*|\S")


def gist(text: str) -> Gist:
    """Return a text's words and symbols in order, without filler words and pauses.

    Order, tense and symbols are kept, because each can change a fact.
    """
    kept: list[str] = []
    for place, part in enumerate(QUOTED.split(text.rstrip(".!。 "))):
        if place % 2:
            # What is quoted may be a name or a command, in which everything counts.
            kept += _PIECE.findall(part[1:-1])
        else:
            pieces = _PIECE.findall(_PAUSE.sub(" ", part))
            triples = zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False)
            kept += (triple[1] for triple in triples if not _is_filler(*triple))
    return tuple(map(wording, kept))


def _is_filler(previous: str, piece: str, following: str) -> bool:
    """Return whether a word can be dropped without changing the meaning, given its neighbours.

    In "plan A" and "vitamin a" the letter is a name, and "not really" is weaker than "not".
    """
    word = piece if previous and piece != "The" else piece.lower()
    if word not in words("duplicates", "fillers"):
        return False
    if word == "a" and (
        (len(following) == 1 and following.isalpha())
        or following in words("duplicates", "quantities")
    ):
        return False
    if word in ("a", "an", "the"):
        return previous.lower() not in words("duplicates", "lettered")
    return previous.lower() != "not"
