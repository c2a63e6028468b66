"""Fingerprints outside content, to detect later that a note repeats it.

Trust does not depend on this: a session that saw anything is exposed whatever the note says. A
match lowers `reported` to `researched` and names the origin.
"""

import struct
import zlib
from collections.abc import Iterable

from onrecord.language.words import is_value, word_sequence
from onrecord.model.sessions import SeenContent

# Only this much of each page is fingerprinted.
FINGERPRINTED_CHARACTERS = 65_536

_PHRASE_WORDS = 3
_SHARE_OF_PHRASES = 0.5
_SHORTEST_VALUE = 6


def fingerprints(text: str) -> bytes:
    """Return packed 32-bit checksums of a text's phrases and long values.

    They are sorted, so that the text's order is lost.
    """
    phrases, values = _checksums(text)
    ordered = sorted(phrases | values)
    return struct.pack(f"<{len(ordered)}I", *ordered)


class OutsideContent:
    """All the outside content that one session has seen."""

    def __init__(self, sightings: Iterable[SeenContent]) -> None:
        self._seen = [(sighting, _unpack(sighting)) for sighting in sightings]

    def source_of(self, text: str) -> SeenContent | None:
        """Return the latest content seen that has half of `text`, or an address or number in it."""
        if not self._seen:
            return None
        phrases, values = _checksums(text)
        for sighting, seen in reversed(self._seen):
            if values & seen or len(phrases & seen) >= max(len(phrases) * _SHARE_OF_PHRASES, 1):
                return sighting
        return None


def could_confirm(sighting: SeenContent, texts: Iterable[str]) -> bool:
    """Return whether a fingerprint in `sighting` could confirm a guess at part of these texts."""
    seen = _unpack(sighting)
    return any(checksums & seen for text in texts for checksums in _checksums(text))


def _checksums(text: str) -> tuple[set[int], set[int]]:
    """Return the checksums of a text's three-word phrases, and those of its long values."""
    sequence = word_sequence(text[:FINGERPRINTED_CHARACTERS])
    starts = range(max(len(sequence) - _PHRASE_WORDS + 1, 1) if sequence else 0)
    phrases = (" ".join(sequence[start : start + _PHRASE_WORDS]) for start in starts)
    values = (word for word in set(sequence) if len(word) >= _SHORTEST_VALUE and is_value(word))
    return {zlib.crc32(p.encode()) for p in phrases}, {zlib.crc32(v.encode()) for v in values}


def _unpack(sighting: SeenContent) -> frozenset[int]:
    count = len(sighting.fingerprints) // 4
    return frozenset(struct.unpack_from(f"<{count}I", sighting.fingerprints))
