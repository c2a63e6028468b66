"""Recognises a repeated failure by checksums of its error lines, keeping none of their text."""

import json
import re
from collections.abc import Mapping, Sequence
from zlib import crc32

from onrecord.language.words import is_stop_word, stem
from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.digests import digest_of
from onrecord.model.grounding import FAILURE
from onrecord.policy.phrases import words

MOST_LINES = 12
# The index finds an entry by its lines' buckets, which are too few to confirm a guess.
_BUCKETS = 1_024
_FEWEST_WORDS = 2
_CODE_DIGITS = 12


def signature(error_lines: str) -> tuple[int, ...]:
    """Return a checksum of each line that tells one failure from another.

    Numbers, ids and the place before the message differ from run to run, and are left out.
    """
    checksums = []
    for line in error_lines.lower().splitlines():
        message = re.sub(r"^\S+[:(]\d+\S*", "", line)
        said = [word for word in re.findall(r"[^\W_]+", message) if word.isalpha()]
        if len(set(said) - words("journal", "of_any_failure")) >= _FEWEST_WORDS:
            checksums.append(crc32(" ".join(said).encode(errors="replace")))
    return tuple(dict.fromkeys(checksums))


def telling_words(text: str) -> set[int]:
    """Return checksums of a text's distinctive words, for matching a reply to a failure."""
    found = {*re.findall(r"[^\W\d_]{4,}", text.lower())} - words("journal", "of_any_failure")
    return {crc32(stem(word).encode()) for word in found if not is_stop_word(word)}


def buckets(failure: Sequence[int]) -> list[str]:
    """Return the names under which the entries that may have fixed this failure are indexed."""
    return sorted({f"failure-{checksum % _BUCKETS:03x}" for checksum in failure})


def failure_attachment(failure: Sequence[int], salt: str) -> dict[str, str]:
    """Return the entry of `Content.attachments` that holds a signature, keyed with `salt`."""
    kept = failure[-MOST_LINES:]
    fields = {"salt": salt, "codes": sorted(_codes(kept, salt)), "buckets": buckets(kept)}
    return {FAILURE: canonical(fields)} if kept else {}


def shared_lines(attachments: Mapping[str, str], failure: Sequence[int]) -> int:
    """Return how many lines of a failure are among those that a record's turn fixed."""
    try:
        fields = json.loads(attachments[FAILURE])
        return len(_codes(failure, str(fields["salt"])).intersection(fields["codes"]))
    except MALFORMED:
        return 0


def _codes(failure: Sequence[int], salt: str) -> set[str]:
    return {digest_of(salt, str(checksum))[:_CODE_DIGITS] for checksum in failure}
