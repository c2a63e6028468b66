"""Finds the records that consolidation may merge."""

import re
from collections.abc import Hashable, Iterable

from onrecord.language.words import wording
from onrecord.model.results import Record
from onrecord.policy.phrases import words

# The comma in "Don't, stop it" is more than a pause.
_PAUSE = re.compile(r"(?<!n.t)(?<!\b[Nn]o)(?<!not)[,;:](?=\s)|\s[-–—]\s(?!\d)|[\"“”`、，]")
_PIECE = re.compile(r"[\w@/-]+(?:[.'’][\w@/-]+)*|\S")


def duplicate_groups(records: Iterable[Record]) -> list[list[Record]]:
    """Groups of records that say the same thing, each oldest first.

    A group never spans trust levels, so a merge can neither lift a false record nor drag a true
    one down. Pinned records stay as the owner wrote them, and records that cite a file
    keep their own citations.
    """
    groups: dict[Hashable, list[Record]] = {}
    for record in records:
        if not record.pinned and not record.cites and (gist := _gist(record.text)):
            subject = record.subject and wording(record.subject)
            groups.setdefault((record.trust, record.pack, subject, gist), []).append(record)
    return [
        sorted(group, key=lambda record: (record.at, record.id))
        for group in groups.values()
        if len(group) > 1
    ]


def _gist(text: str) -> tuple[str, ...]:
    """All words and signs in order, less fillers. Order, tense and signs can all change a fact."""
    pieces = _PIECE.findall(_PAUSE.sub(" ", text.rstrip(".!。 ")))
    pairs = zip(["", *pieces], pieces, strict=False)
    return tuple(wording(piece) for previous, piece in pairs if not _is_filler(piece, previous))


def _is_filler(piece: str, previous: str) -> bool:
    """In "plan A" and "vitamin a", it is a name."""
    named = previous.lower() in words("duplicates", "lettered")
    return (piece if previous else piece.lower()) in words("duplicates", "fillers") and not named
