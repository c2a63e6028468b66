"""Detects a note that says more than the user's sentence that it rests on."""

import re

from onrecord.language.words import content_words
from onrecord.policy.phrases import occurs, phrase

_CLAUSE_END = re.compile(r"[,;:(，、] ?| [-–—] | (?:so|but|and|because|since|if|when|unless) ")


def changes_force(note: str, sentence: str) -> bool:
    """Return whether a note drops the sentence's negation, or makes a rule of its exception."""
    return _drops_negation(note, sentence) or _drops_occasion(note, sentence)


def _drops_negation(note: str, sentence: str) -> bool:
    """Return whether a note has no negative word, and is mostly what the sentence negates.

    "Use pnpm" is not what "Use pnpm, not npm" negates.
    """
    if occurs("statements", "negative", note) or occurs("conflicts", "negation", note):
        return False
    negated, affirmed = set[str](), set[str]()
    # "Don't forget that …" negates nothing.
    for clause in _CLAUSE_END.split(phrase("statements", "request_to_remember").sub("", sentence)):
        found = phrase("conflicts", "negation").search(clause)
        start = found.start() if found else len(clause)
        affirmed |= content_words(clause[:start])
        negated |= content_words(clause[start:])
    noted = content_words(note)
    return len(noted & negated - affirmed) >= max(len(noted & affirmed), 1)


def _drops_occasion(note: str, sentence: str) -> bool:
    """Return whether a note leaves out that the clause which it restates was for one occasion."""
    found = phrase("statements", "one_occasion").search(sentence)
    if found is None or occurs("statements", "one_occasion", note):
        return False
    # "I'll drive this time, my car is a Kia" limits only its first clause.
    clauses = [content_words(clause) for clause in _CLAUSE_END.split(sentence)]
    at = len(_CLAUSE_END.findall(sentence[: found.start()]))
    limited = clauses[at] - content_words(found[0]) or frozenset().union(*clauses)
    return len(limited & content_words(note)) * 2 > min(len(limited), len(content_words(note)))
