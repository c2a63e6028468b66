"""Orders a store's candidates, and finds the best part of a long text."""

from collections.abc import Mapping, Sequence

from onrecord.language.words import fold, plain, stem
from onrecord.model.queries import Candidate
from onrecord.search.terms import Query, index_terms

_PASSAGE_CHARACTERS = 200
_RARE_IDENTIFIER, _COMMON_IDENTIFIER = 10.0, 0.6
_FEW_HOLDERS = 3


def rank(
    candidates: Sequence[Candidate], query: Query, holders: Mapping[str, int] | None = None
) -> list[Candidate]:
    """Sort candidates by score, with a bonus for exact identifiers, then newest first.

    Args:
        holders: How many records have each term. An identifier that few have decides the order,
            and one that many have counts little.
    """
    if query.identifiers:
        bonuses = {
            name: _bonus((holders or {}).get(stem(plain(name)), 0)) for name in query.identifiers
        }
        candidates = [
            each.replace(
                score=each.score + sum(map(bonuses.__getitem__, _identifiers_in(each.text, query)))
            )
            for each in candidates
        ]
    return sorted(candidates, key=lambda each: (each.score, each.at, each.serial), reverse=True)


def _bonus(holders: int) -> float:
    return max(
        _RARE_IDENTIFIER * (_FEW_HOLDERS / max(holders, _FEW_HOLDERS)) ** 2, _COMMON_IDENTIFIER
    )


def focus(text: str, query: Query) -> int:
    """Return the offset of the passage with most of the query's terms; 0 for a short text."""
    if len(text) <= 2 * _PASSAGE_CHARACTERS:
        return 0
    wanted = set(query.terms)

    def matches(start: int) -> int:
        return len(wanted.intersection(index_terms(text[start : start + _PASSAGE_CHARACTERS])))

    return max(range(0, len(text), _PASSAGE_CHARACTERS * 3 // 4), key=matches)


def has_identifier(text: str, query: Query) -> bool:
    """Return whether `text` contains one of the query's identifiers exactly."""
    return bool(_identifiers_in(text, query))


def _identifiers_in(text: str, query: Query) -> list[str]:
    folded = fold(text)
    return [n for n in query.identifiers if _has_whole_word(text if n.isupper() else folded, n)]


def _has_whole_word(text: str, name: str) -> bool:
    """Return whether `name` is in `text` other than as part of a longer word."""
    start = text.find(name)
    while start >= 0:
        end = start + len(name)
        edges = text[max(start - 1, 0) : start] + text[end : end + 1]
        if not any(edge.isascii() and edge.isalnum() for edge in edges):
            return True
        start = text.find(name, start + 1)
    return False
