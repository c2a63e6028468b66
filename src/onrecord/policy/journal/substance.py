"""Separates what a text says about the work from routine talk of committing and reporting it."""

from functools import cache

from onrecord.language.words import content_words, stem
from onrecord.model.journal import ASKED, EDITED
from onrecord.policy.phrases import words


def substance(text: str) -> frozenset[str]:
    """Return a text's content words, without those of git's routine, numbers and links."""
    found = content_words(text) - _housekeeping()
    return frozenset(word for word in found if not word.isdigit() and "://" not in word)


def sentences_of(entry: str) -> str:
    """Return an entry's text with blanks for its lines on what was asked and edited."""
    lines = entry.splitlines(keepends=True)
    return "".join(" " * len(line) if line.startswith((ASKED, EDITED)) else line for line in lines)


@cache
def _housekeeping() -> frozenset[str]:
    return frozenset(map(stem, words("journal", "housekeeping"))) | words("journal", "go_ahead")
