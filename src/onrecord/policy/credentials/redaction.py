"""Finds credentials in a text and replaces each with `[secret:kind]`.

While the rules run, each marker, old or new, is the single character `GAP`. So no rule reads a
marker's own words as a cue, and a second call sees exactly what the last pass of the first saw.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from onrecord.language.lexicon import table
from onrecord.model import inputs
from onrecord.model.limits import TEXT_BYTES
from onrecord.model.value import Value
from onrecord.policy.credentials.prose import values_near
from onrecord.policy.credentials.token_shapes import values_matching
from onrecord.policy.credentials.values import GAP, SHORTEST, compiled

# Removing one value seldom uncovers another. The limit keeps time linear on crafted input.
_MOST_PASSES = 6
# Shorter values, and plain words or numbers, turn up inside other words by chance.
_UNMISTAKABLE_LENGTH = 8
# Anything longer was found by its shape, as its repeats will be.
_LONGEST_REPEAT = 4096
_LONGEST_NOTE = 500
_DIGIT = re.compile("[0-9]")
# Characters of ordinary text. Any other is rarer still.
_RARE_TO_COMMON = "zqxjkvbpgfwycm.uldrhsnioate "


class Redaction(Value):
    """A text without its credentials. `kinds` and `values` have one entry for each new marker."""

    text: str
    kinds: tuple[str, ...]
    values: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Redaction(text={self.text!r}, kinds={self.kinds!r})"


# Start, end and kind.
_Span = tuple[int, int, str]
# What a gap stands for, and its kind: none if it was in the text already.
_Gap = tuple[str, str | None]


def redact(text: str) -> Redaction:
    """Replace each credential, wherever it stands, and leave every other character alone."""
    masked, gaps = _mask(text)
    for _ in range(_MOST_PASSES):
        spans = _find(masked)
        if not spans:
            break
        masked, gaps = _cut(masked, gaps, spans)
        masked, gaps = _cut(masked, gaps, _repeats(masked, gaps))
    if not gaps:
        return Redaction(text=text, kinds=(), values=())
    return Redaction(
        text=_fill(masked, (f"[secret:{kind}]" if kind else value for value, kind in gaps)),
        kinds=tuple(kind for _, kind in gaps if kind),
        values=tuple(value for value, kind in gaps if kind),
    )


def _mask(text: str) -> tuple[str, list[_Gap]]:
    """Replace existing markers with `GAP`, and return the text and what each gap stands for."""
    if "[secret:" not in text and GAP not in text:
        return text, []
    marker = re.compile(rf"\[secret: ?[a-z-]{{1,24}}\]|{GAP}")
    return marker.sub(GAP, text), [(found, None) for found in marker.findall(text)]


def _fill(masked: str, fillers: Iterable[str]) -> str:
    """Replace each `GAP` with the next of `fillers`."""
    first, *rest = masked.split(GAP)
    return first + "".join(filler + after for filler, after in zip(fillers, rest, strict=True))


@cache
def _rules() -> list[dict[str, Any]]:
    """Return every rule, the most specific first."""
    return [
        *table("policy/data/credentials.toml")["rule"],
        *table("policy/data/credential_contexts.toml")["rule"],
        *table("policy/data/credential_cues.toml")["rule"],
    ]


@cache
def _triggers() -> dict[str, list[tuple[str, str, int]]]:
    """Return an index of the rules' trigger keywords, by their longest word's rarest character.

    Each entry is that word, the keyword and the index of its rule.
    """
    filed: dict[str, list[tuple[str, str, int]]] = {}
    for place, rule in enumerate(_rules()):
        for keyword in rule["triggers"]:
            word = max(keyword.lstrip("^").split(), key=len)
            filed.setdefault(min(word, key=_RARE_TO_COMMON.find), []).append((word, keyword, place))
    return filed


def _keywords_in(lowered: str) -> list[tuple[str, int]]:
    """Return each keyword whose longest word is in the text, with the index of its rule."""
    return [
        (keyword.lstrip("^"), place)
        for char, triggers in _triggers().items()
        if char in lowered
        for word, keyword, place in triggers
        if word in lowered and (keyword[0] != "^" or re.search(f"(?<![a-z]){word}", lowered))
    ]


_keywords_in_word = lru_cache(maxsize=1 << 14)(_keywords_in)


def _triggered_rules(lowered: str) -> set[int]:
    """Return the indexes in `_rules` of the rules that have a keyword in the text."""
    # The words of short notes recur, so each is searched once. Digits keep a text out of the cache.
    if len(lowered) <= _LONGEST_NOTE and lowered.isascii() and not _DIGIT.search(lowered):
        found = list(chain.from_iterable(filter(None, map(_keywords_in_word, lowered.split()))))
    else:
        found = _keywords_in(lowered)
    return {place for keyword, place in found if keyword in lowered}


def _find(text: str) -> list[_Span]:
    """Return the spans of the credentials in a text, sorted and without overlaps.

    Overlapping spans are joined, and get the kind of the most specific rule.
    """
    woken = _triggered_rules(text.lower())
    if not woken:
        return []
    found: list[tuple[int, int, int]] = []
    for place in woken:
        rule = _rules()[place]
        if "needs" in rule and not compiled(rule["needs"]).search(text):
            continue
        search = values_near if "cue" in rule else values_matching
        found += ((start, end, place) for start, end in search(rule, text))
    joined: list[tuple[int, int, int]] = []
    for start, end, place in sorted(found):
        if GAP in text[start:end]:
            continue
        if joined and start < joined[-1][1]:
            first, last, best = joined[-1]
            joined[-1] = (first, max(last, end), min(best, place))
        else:
            joined.append((start, end, place))
    return [(start, end, _rules()[place]["kind"]) for start, end, place in joined]


def _cut(text: str, gaps: list[_Gap], spans: Iterable[_Span]) -> tuple[str, list[_Gap]]:
    """Replace each span with `GAP`, and return the new text and all of its gaps in order."""
    kept: list[str] = []
    merged: list[_Gap] = []
    position = passed = 0
    for start, end, kind in spans:
        kept.append(text[position:start])
        count = kept[-1].count(GAP)
        merged += [*gaps[passed : passed + count], (text[start:end], kind)]
        position, passed = end, passed + count
    return GAP.join([*kept, text[position:]]), merged + gaps[passed:]


def _repeats(text: str, gaps: list[_Gap]) -> Iterator[_Span]:
    """Yield the spans where removed values occur again, in one pass however many there are."""
    # A final "!" may have been the sentence's and not the password's.
    kinds = {form: kind for value, kind in gaps if kind for form in (value, value.rstrip("!"))}
    lengths: dict[str, list[int]] = {}
    for length, head in sorted({(len(value), value[:SHORTEST]) for value in kinds}, reverse=True):
        if SHORTEST <= length <= _LONGEST_REPEAT:
            lengths.setdefault(head, []).append(length)
    end = 0
    for start in range(len(text)):
        for length in lengths.get(text[start : start + SHORTEST], ()) if start >= end else ():
            value = text[start : start + length]
            if value in kinds and _stands_out(text, start, value):
                end = start + len(value)
                yield start, end, kinds[value]
                break


def _stands_out(text: str, start: int, value: str) -> bool:
    """Return whether an occurrence is a whole word, or too distinctive to be there by chance."""
    end = start + len(value)
    neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
    if not any(char.isascii() and char.isalnum() for char in neighbours):
        return True
    return len(value) >= _UNMISTAKABLE_LENGTH and not (value.isalpha() or value.isdigit())


def redacted_start(text: str) -> str:
    """Return as much of a text as a record can hold, without credentials.

    A word that the limit would cut is dropped, since half a credential would not be recognised.
    """
    start = text if len(text) <= TEXT_BYTES else text[:TEXT_BYTES].rpartition(" ")[0]
    return redact(inputs.storable(start)).text
