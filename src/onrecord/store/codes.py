"""Turns words into the keyed codes that the indexes hold in their place.

A B-tree can keep the start of a deleted key as a separator between pages, and a code gives nothing
away there. Codes differ between principals, so a search never touches another's postings.
"""

import hashlib
from collections.abc import Sequence

_SIZES = _TERM_BYTES, _PHRASE_BYTES = 6, 16
_MOST_REMEMBERED = 1 << 16


class Codebook:
    """Computes one principal's keyed codes for terms and phrases."""

    def __init__(self, index_key: bytes, principal: str) -> None:
        key = hashlib.blake2b(principal.encode(), key=index_key, digest_size=32).digest()
        self._hashes = {n: hashlib.blake2b(key=key, digest_size=n) for n in _SIZES}
        self._known: dict[str, str] = {}

    def terms(self, terms: Sequence[str]) -> list[str]:
        """Return the short code of each search term."""
        known = self._known
        return [known.get(term) or self._compute_and_cache(term) for term in terms]

    def phrase(self, text: str | None) -> str | None:
        """Return the long code of a whole text or subject, which is only looked up exactly."""
        return None if text is None else self._code(text, _PHRASE_BYTES)

    def _compute_and_cache(self, term: str) -> str:
        if len(self._known) >= _MOST_REMEMBERED:
            self._known.clear()
        code = self._known[term] = self._code(term, _TERM_BYTES)
        return code

    def _code(self, text: str, size: int) -> str:
        keyed = self._hashes[size].copy()
        keyed.update(text.encode())
        return keyed.hexdigest()
