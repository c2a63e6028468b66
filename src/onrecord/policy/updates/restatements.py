"""Tells when a sentence gives another's value anew, whatever the attribute or the language.

"The standup is in room Lapwing now" restates "The standup is in room Osprey": both open alike, up
to a value of the same kind. Each must be one clause, so the older says nothing that still holds.
"""

import re
from functools import cache, lru_cache
from itertools import takewhile
from typing import NamedTuple

from onrecord.language.words import (
    content_words,
    is_stop_word,
    is_unspaced,
    is_value,
    pairs,
    plain,
    stem,
    tokens,
)
from onrecord.policy.likeness.compatibility import both_can_hold
from onrecord.policy.likeness.conflicts import read_claim
from onrecord.policy.phrases import first_match, replaced, words
from onrecord.policy.updates.vocabulary import vocabulary

_LONGEST = 200
_LONGEST_VALUE = 6
_SHORTEST_CLAUSE = 3  # words before a value, if none of them is a known verb


class Restatable(NamedTuple):
    """A sentence of one clause, without the words that announce a correction."""

    text: str
    written: tuple[str, ...]
    plain: tuple[str, ...]
    topic: str  # its first content word as a search term, which any restatement shares
    announced: bool
    rejected: frozenset[str]  # the stems of what it rules out, as in "euros, never cents"


def announces_correction(text: str) -> bool:
    """Return whether a short text has a word such as "now", "instead" or "no longer"."""
    return len(text) <= _LONGEST and any(_cue(n, text) for n in ("announcement", "ending"))


@lru_cache(maxsize=8192)
def read_restatable(text: str) -> Restatable | None:
    """Return a text as it is compared, or None if it is not one short, lasting statement."""
    if len(text) > _LONGEST:
        return None
    bare = replaced("capture", "request", text)[0]
    bare = re.sub(" +", " ", _without("announcement", bare).strip())
    rejected: frozenset[str] = frozenset()
    if contrast := _cue("contrast", bare):
        bare, rejected = bare[: contrast.start()], content_words(contrast[1] or contrast[2])
    bare = _without("emphasis", bare)
    if _cue("unfit", bare):
        return None
    runs = tokens(_without("ending", bare, " "))
    terms = (t for run in runs for t in (pairs(run) if is_unspaced(run) else [plain(run)]))
    if not (topic := next((term for term in terms if term and not is_stop_word(term)), None)):
        return None
    written = tuple(word for run in runs for word in (run if is_unspaced(run) else [run]))
    announced = announces_correction(text)
    return Restatable(bare, written, tuple(map(plain, written)), stem(topic), announced, rejected)


def names_a_rejected_value(text: str) -> bool:
    """Return whether a short text ends by ruling a value out."""
    return len(text) <= _LONGEST and bool(_cue("contrast", text))


def rules_out(old: Restatable, new: Restatable) -> bool:
    """Return whether `new` says what `old` does, but names its value as the wrong one."""
    if not new.rejected or read_claim(old.text).negated or read_claim(new.text).negated:
        return False
    before, after = content_words(old.text), content_words(new.text)
    value = new.rejected - after
    # With more words than the value's, it may be an exception: "Prices in the report are …".
    return (
        bool(value)
        and value < before
        and before - value < after
        and len(after - before) <= len(value)
    )


def restates(old: Restatable, new: Restatable) -> bool:
    """Return whether `new` is `old` with another value, or says that it no longer holds."""
    if rules_out(old, new):
        return True
    before, after = read_claim(old.text), read_claim(new.text)
    if before.negated or after.negated:
        ends = not before.negated and bool(_cue("ending", new.text))
        return ends and before.words == after.words
    start = _shared(old.plain, new.plain)
    end = _shared(old.plain[start:][::-1], new.plain[start:][::-1])
    value, other = (each.written[start : len(each.plain) - end] for each in (old, new))
    if not (0 < len(value) <= _LONGEST_VALUE and 0 < len(other) <= _LONGEST_VALUE):
        return False
    opening, rests = old.plain[:start], (old.plain[start:], new.plain[start:])
    return (
        _names_one_thing(opening)
        and (new.announced or _is_sure_unannounced(opening, value))
        and _are_alternatives(value, other)
        and _leads_to_a_value(opening, rests, is_plain=_kind(value) == "words")
        and not both_can_hold(old.text, new.text)
    )


def _names_one_thing(opening: tuple[str, ...]) -> bool:
    """Return whether the words are about a particular thing that has one value at a time."""
    known, stems = vocabulary(), set(map(stem, opening))
    if not opening or stems & (known.several | _stems("restatements", "many_valued")):
        return False
    verb = "".join(opening[1:2]) if opening[0] in known.selves else ""
    if verb in known.irregular or (verb.endswith("ed") and not verb.endswith("eed")):
        return False  # what someone did once stays true when they do it again
    return not (is_stop_word(opening[0]) and _listed("particular").isdisjoint(opening[:-1]))


def _is_sure_unannounced(opening: tuple[str, ...], value: tuple[str, ...]) -> bool:
    """Return whether the words say what name, figure, day or address a thing has."""
    # "The meeting" may be another one each time, unlike "the budget meeting".
    any_one = all(is_stop_word(w) or stem(w) in vocabulary().occasions for w in opening)
    return not (any_one or _kind(value) == "words" or _listed("being").isdisjoint(opening))


def _are_alternatives(value: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Return whether two values are of one kind, and neither only says more than the other."""
    one, two = ({plain(word) for word in each} for each in (value, other))
    return _kind(value) == _kind(other) and not (one <= two or two <= one)


def _leads_to_a_value(
    opening: tuple[str, ...], rests: tuple[tuple[str, ...], ...], *, is_plain: bool
) -> bool:
    """Return whether the sentences part at a value, and not within the name of their subject.

    Args:
        is_plain: The values are ordinary words, which after a bare "is" may be any two traits.
    """
    prepositions, linking = _listed("prepositions"), _stems("conflicts", "verbs")
    if any(stem(word) in linking for rest in rests for word in rest):
        return False
    has_verb = any(stem(word) in linking or stem(word) in vocabulary().verbs for word in opening)
    own = opening[0] in vocabulary().selves
    if own and prepositions.isdisjoint(opening):
        # "Black" can replace "with milk", but "at night" stands beside it.
        longer = [rest for rest in rests if len(rest) > 1]
        return len(longer) < 2 and all(rest[0] in prepositions for rest in longer)
    if opening[-1] in _listed("particular") or opening[-1] in words("conflicts", "articles"):
        opening = opening[:-1] or opening
    if opening[-1] in prepositions:
        last = all(len(rest) == 1 for rest in rests) and not is_plain
        return has_verb or last or len(opening) > _SHORTEST_CLAUSE
    if all(rest[0] in prepositions for rest in rests):
        return not (is_plain or has_verb) and len(opening) >= _SHORTEST_CLAUSE
    return has_verb and not is_plain


def _kind(value: tuple[str, ...]) -> str:
    stems = {stem(plain(word)) for word in value}
    if stems & vocabulary().weekdays or stems & set(map(stem, vocabulary().months - {"may"})):
        return "day"
    if any("@" in word for word in value):
        return "address"
    if any(map(is_value, stems)) or stems & _stems("conflicts", "values"):
        return "figure"
    return "words" if all(map(str.islower, value)) else "name"


def _shared(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return sum(takewhile(bool, (a == b for a, b in zip(one, other, strict=False))))


def _cue(name: str, text: str) -> re.Match[str] | None:
    return first_match("restatements", name, text)


def _without(name: str, text: str, by: str = "") -> str:
    return replaced("restatements", name, text, by)[0]


def _listed(name: str) -> frozenset[str]:
    return frozenset(words("restatements", name))


@cache
def _stems(table: str, name: str) -> frozenset[str]:
    return frozenset(map(stem, words(table, name)))
