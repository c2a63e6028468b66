"""Detects frames: the words around a claim that say whose claim it is.

There is no end to the ways of saying "he says", but few ways of speaking for oneself. So a frame is
found by its shape and place, whatever its verb, and counts as someone else's unless it is known to
be the user's own. A "matrix" is the clause that embeds a claim, such as "Dave swore".
"""

import re

from onrecord.language.words import content_words, is_unspaced, is_value, pairs, tokens
from onrecord.policy.phrases import occurs, phrase

_CLAUSE_MARK = re.compile(r"[,;:](?=\s)|[，、；：()（）—]|\s[-–]+\s")
_MATRIX_CHARACTERS = 200


def embeds_a_claim(sentence: str) -> bool:
    """Return whether a sentence has a that-clause which the user does not vouch for.

    An example is "Dave swore that the rent has gone up".
    """
    for that in phrase("frames", "complementiser").finditer(sentence):
        before = sentence[max(that.start() - _MATRIX_CHARACTERS, 0) : that.start()].rstrip(", ")
        matrix = _CLAUSE_MARK.split(before)[-1].strip()
        if matrix and not _has("no_matrix", matrix) and not _vouches(matrix):
            return True
    return False


def drops_a_frame(sentence: str, noted: frozenset[str], *, strict: bool) -> bool:
    """Return whether a note omits a part of a sentence that may make the claim someone else's.

    Args:
        noted: The note's content words.
        strict: Count any omitted part that is not known to be the user's own.
    """
    clauses = [clause.strip() for clause in _CLAUSE_MARK.split(sentence)]
    kept = [clause for clause in clauses if _is_kept(clause, noted)]
    if not kept:
        return False
    before, after = _around(kept[0], noted)[0], _around(kept[-1], noted)[1]
    if _is_bare_attribution(before[-_MATRIX_CHARACTERS:]) or _has("final_matrix", after):
        return True
    dropped = [c for c in clauses if c not in kept and not is_request(c)]
    if any(map(_reports, dropped)):
        return True
    personal = any(_has("speaker", clause) or _has("own_thing", clause) for clause in kept)
    if personal or not strict:
        return False
    edges = [edge for edge in (before, after) if len(content_words(edge)) > 1]
    return not all(map(_is_own, dropped + edges))


def is_request(words: str) -> bool:
    """Return whether the words are phrased as a request."""
    return _has("request", words)


def _reports(clause: str) -> bool:
    """Return whether a clause attributes something to another source."""
    return _has("source", clause) or (_has("reporting_clause", clause) and not _is_own(clause))


def _is_kept(clause: str, noted: frozenset[str]) -> bool:
    """Return whether a note with the words `noted` retains this clause."""
    words = content_words(clause)
    return len(words & noted) >= max(min(len(words), 2), 1) or any(map(is_value, words & noted))


def _around(clause: str, noted: frozenset[str]) -> tuple[str, str]:
    """Return the parts of a clause before the first of the note's words and after the last."""
    words = (
        w for token in tokens(clause) for w in (pairs(token) if is_unspaced(token) else [token])
    )
    shared = [word for word in words if content_words(word) & noted and word in clause]
    if not shared:
        return "", ""
    return clause.partition(shared[0])[0].strip(), clause.rpartition(shared[-1])[2].strip()


def _vouches(matrix: str) -> bool:
    """Return whether a matrix clause presents the claim as the user's own belief or wish."""
    if _has("wish", matrix):
        return True
    denied = occurs("statements", "denial", matrix)
    return not (denied or _has("source", matrix)) and (
        _has("speaker", matrix) or _has("vouching", matrix)
    )


def _is_bare_attribution(words: str) -> bool:
    """Return whether the words attribute what follows to someone else, without a "that".

    An example is "Dave swore" in "Dave swore the rent has gone up".
    """
    if not _has("bare_matrix", words):
        return False
    return _has("source", words) or not (
        _vouches(words) or _is_task(words) or _has("remark", words)
    )


def _is_task(words: str) -> bool:
    return occurs("statements", "task", words)


def _is_own(words: str) -> bool:
    """Return whether words are the user's own: on themselves, a time, a courtesy or a request."""
    plain = not content_words(words) or _has("remark", words) or is_request(words)
    return plain or _vouches(words) or _is_task(words)


def _has(name: str, text: str) -> bool:
    return occurs("frames", name, text)
