"""Reduces text to 32-bit checksums, by which its words can be recognised later without keeping it.

Nearly every tool hook calls this, so it imports little.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations
from zlib import crc32

from onrecord.language.lexicon import derived
from onrecord.language.stemmers import new_stemmer

# Tags of checksums that stand for a destination.
NAMED = "named"  # outside content, or a dependency's file, gave it as one
RAN = "ran"  # the session made a call with it
WRITTEN = "written"  # an agent wrote it to a file, which therefore does not make it known
MARKED = "marked"  # it is marked, on this machine at least
REMOTE = "remote"  # an agent added it as a git remote

_ASCII_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_COMPOUND = re.compile(r"(?<![\w@.-])@?[^\W_]++(?:[-_./][^\W_]++)++")
_SHORTEST_RARE_WORD = 4
_MOST_PAIRED = 12


def stems(text: str) -> list[str]:
    """Return the stems of the words in order. Numbers are left out, and identifiers are split."""
    if text.isascii():
        words = " ".join(_ASCII_WORD.findall(text)).lower().split()
    else:
        words = _unicode_words(text)
    distinct = list(set(words))
    stem_of = dict(zip(distinct, new_stemmer("english").stemWords(distinct), strict=True))
    return [stem_of[word] for word in words]


def _unicode_words(text: str) -> list[str]:
    from onrecord.language.words import fold, is_unspaced, pairs, tokens

    words: list[str] = []
    for token in tokens(text):
        if is_unspaced(token):
            words += pairs(token)
        elif token.isascii():
            words += map(str.lower, _ASCII_WORD.findall(token))
        else:
            words += filter(None, re.split(r"[-.:@'/\\_\d]+", fold(token)))
    return words


def is_rare(stem: str) -> bool:
    """Return whether a stem lies outside the vocabulary that an agent needs no source for."""
    long_enough = len(stem) >= _SHORTEST_RARE_WORD or not stem.isascii()
    return long_enough and stem not in _listed("ordinary") and not is_basic(stem)


def is_basic(stem: str) -> bool:
    """Return whether a stem is so common that sharing it with another text shows nothing."""
    return (
        (len(stem) <= 2 and stem.isascii()) or stem in _listed("basic") or stem in _listed("stop")
    )


@cache
def _listed(name: str) -> frozenset[str]:
    """Return the stems of one of the word lists in `language/data/`."""

    def stemmed(source: str) -> frozenset[str]:
        return frozenset(stems(re.sub("#.*", "", source)))

    return frozenset(derived(f"language/data/{name}_words.txt", stemmed))


def checksum(text: str) -> int:
    """Return the CRC-32 of a text."""
    return crc32(text.encode(errors="replace"))


def tagged(tag: str, text: str) -> int:
    """Return a checksum that cannot be taken for that of a word, or of another tag."""
    return checksum(f"{tag}\0{text}")


def triples(sequence: Sequence[str]) -> list[int]:
    """Return the checksum of each three stems in a row."""
    return [
        checksum(" ".join(three)) for three in zip(*(sequence[n:] for n in range(3)), strict=False)
    ]


def rare_pairs(sequence: Iterable[str]) -> dict[int, tuple[str, str]]:
    """Return each pair of rare stems in a sentence, by its checksum."""
    rare = sorted(list(dict.fromkeys(filter(is_rare, sequence)))[:_MOST_PAIRED])
    return {tagged("pair", " ".join(pair)): pair for pair in combinations(rare, 2)}


def compound_name(name: str) -> str:
    """Return a name such as `left_pad` in the one spelling under which it is compared."""
    return name.lower().replace("_", "-")


def telling_checksums(text: str) -> set[int]:
    """Return those of a text's checksums that could help to confirm a guess at it."""
    return checksums_of(text) - {checksum(stem) for stem in stems(text) if not is_rare(stem)}


def checksums_of(text: str, most_triples: int | None = None) -> set[int]:
    """Return the checksums of a text's stems, its compound names and its first triples."""
    sequence = stems(text)
    names = map(compound_name, set(_COMPOUND.findall(text)))
    return {*map(checksum, {*sequence, *names}), *triples(sequence[:most_triples])}
