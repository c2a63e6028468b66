"""Detects texts that seem to disagree: the same wording with another value, or with a "not".

This is a guess, so it only ever flags a hit or asks the owner. It retires nothing.
"""

import re
from collections.abc import Hashable
from functools import cache, lru_cache

from onrecord.language.lexicon import table
from onrecord.language.words import (
    is_stop_word,
    is_unspaced,
    is_value,
    stem,
    word_sequence,
    wording,
)
from onrecord.model.value import Value
from onrecord.policy.likeness.compatibility import both_can_hold
from onrecord.policy.phrases import phrase, replaced, words

# Longer texts are not single claims, and comparing them would slow every recall.
LONGEST_CLAIM = 600

_LONGEST_VALUE = 4
_LONGEST_DIFFERENCE = 10
_CHOICE = (
    r"(?<!never )(?<!not )(?<!n't )(?<!nt )\buse (?!(?:an?|the)\b)`?([\w-]+)`?"
    r"(?:,? (?:not|never|instead of|rather than) `?([\w-]+))?"
)
_LABEL = re.compile(r"[^:\n]{1,200}: +(?=\S)")


class Claim(Value):
    """A text reduced to what is compared."""

    text: str
    words: tuple[str, ...]
    content: frozenset[str]
    negated: bool
    announces_change: bool
    definite: bool  # it opens with an article, so it is about one particular thing
    body: str | None  # what follows its label, such as the headings of an imported entry


@lru_cache(maxsize=4096)
def read_claim(text: str) -> Claim:
    """Return a text's stems, negation and other features that are compared for conflicts."""
    unmarked, changes = replaced("conflicts", "change", text, " ")
    positive, negations = replaced("conflicts", "negation", unmarked, " ")
    sequence = word_sequence(positive)
    articles = words("conflicts", "articles")
    label = _LABEL.match(unmarked) and _LABEL.match(text)
    return Claim(
        text=text,
        words=tuple(stem(word) for word in sequence if word and word not in articles),
        content=frozenset(stem(word) for word in sequence if word and not is_stop_word(word)),
        negated=negations % 2 == 1,
        announces_change=changes > 0,
        definite=bool(sequence) and sequence[0] in articles,
        body=text[label.end() :] if label else None,
    )


def same_subject(one: str | None, other: str | None) -> bool:
    """Return whether both subjects are given and have the same wording."""
    return one is not None and other is not None and wording(one) == wording(other)


def disagree(one: str, other: str) -> bool:
    """Return whether two texts seem to disagree, as `claims_disagree` judges it."""
    return claims_disagree(read_claim(one), read_claim(other))


@lru_cache(maxsize=4096)
def conflict_keys(text: str, unlabelled: bool) -> frozenset[Hashable]:
    """Return keys of which two conflicting texts share one, so that no others need comparing.

    Such texts open with the same word. They then go on alike, end alike, differ only in their
    figures, or are too short for any of that.

    Args:
        unlabelled: Add the keys of the text without its label, for comparing it with one that has
            none.
    """
    claim = read_claim(text)
    keys: set[Hashable] = {("use", tool) for tools in _choices(text) for tool in tools}
    for each in (claim, read_claim(claim.body)) if unlabelled and claim.body else (claim,):
        if sequence := each.words:
            unfigured = frozenset(w for w in each.content if not _is_figure(w))
            likenesses = (sequence[:2], sequence[-1], unfigured)
            keys.update((sequence[0], likeness) for likeness in likenesses)
            keys.update([sequence[:1]] if len(sequence) <= _LONGEST_VALUE else ())
    return frozenset(keys)


@lru_cache(maxsize=4096)  # a recall for a second page compares the best hits again
def texts_conflict(one: str, other: str) -> bool:
    """Return whether two texts should be shown as conflicting, as `claims_conflict` judges it."""
    return claims_conflict(read_claim(one), read_claim(other))


def claims_conflict(one: Claim, other: Claim) -> bool:
    """Return whether two claims should be shown as conflicting.

    Unlike `claims_disagree`, which protects pins, it lets claims that can both hold pass, and it
    counts a claim that rejects the other's choice of tool.
    """
    if not claims_disagree(one, other):
        return _rejects_choice(one.text, other.text) or _rejects_choice(other.text, one.text)
    if both_can_hold(one.text, other.text):
        return False
    corrects = one.announces_change or other.announces_change
    return corrects or not cover_different_periods(one.text, other.text)


def claims_disagree(one: Claim, other: Claim) -> bool:
    """Return whether two claims have the same wording but another value, or a negation.

    If only one has a label, they are also compared without it, since whoever corrects "Releases: we
    ship on Monday" leaves the label out. Two labels are compared like any other words, since they
    may name two things.
    """
    if _wordings_disagree(one, other):
        return True
    labelled, plain = (one, other) if one.body else (other, one)
    if not labelled.body or plain.body:
        return False
    return _wordings_disagree(read_claim(labelled.body), plain)


def _rejects_choice(correction: str, rule: str) -> bool:
    """Return whether `correction` rejects something that `rule` says to use.

    "Use pnpm, not npm" rejects the choice that "Always use npm" makes.
    """
    return not _choices(correction)[1].isdisjoint(_choices(rule)[0])


@lru_cache(maxsize=4096)
def _choices(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """Return the things that a text says to use, and those that it names in their place."""
    found = list(re.compile(_CHOICE).finditer(text.lower())) if "use " in text.lower() else []
    return frozenset(m[1] for m in found), frozenset(m[2] for m in found if m[2])


def _wordings_disagree(one: Claim, other: Claim) -> bool:
    """Return whether two claims differ only by a negation, or by a value in the same place."""
    if one.words == other.words:
        return bool(one.words) and one.negated != other.negated
    if one.words[:1] != other.words[:1]:
        return False
    changed = one.announces_change or other.announces_change
    if changed and one.negated == other.negated and _differ_only_in_values(one, other):
        return True
    if _differ_widely(one.words, other.words):
        return False
    before = _shared_start(one.words, other.words)
    rest, other_rest = one.words[len(before) :], other.words[len(before) :]
    after = _shared_start(rest[::-1], other_rest[::-1])[::-1]
    value, other_value = rest[: len(rest) - len(after)], other_rest[: len(other_rest) - len(after)]
    if not value or not other_value or all(map(is_stop_word, before + after)):
        return False
    if max(len(value), len(other_value)) > _LONGEST_DIFFERENCE:
        return False
    if one.negated != other.negated:
        return not _sides(value).isdisjoint(_sides(other_value))
    if (sides := _sides(value)) and any(side ^ 1 in sides for side in _sides(other_value)):
        return True
    # "I now use pnpm" speaks of one particular thing as surely as "The editor is vim".
    definite = one.definite or other.definite or changed
    if _masked(value) == _masked(other_value):
        return _follows_subject(before, rest, definite=definite)
    return (
        _takes_one_value(before, definite=definite) and _is_short(value) and _is_short(other_value)
    )


def _differ_widely(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Return whether two word sequences differ too much to be compared further.

    This quick test rules out most pairs: at least half of the words that must be equal have to be
    at one end.
    """
    half = (max(len(one), len(other)) - _LONGEST_DIFFERENCE + 1) // 2
    return half > 0 and one[:half] != other[:half] and one[-half:] != other[-half:]


def _differ_only_in_values(one: Claim, other: Claim) -> bool:
    content, other_content = one.content, other.content
    replaced, replacing = content - other_content, other_content - content
    if len(content & other_content) < 2 or len(replaced) > _LONGEST_VALUE:
        return False
    return _masked(tuple(replaced)) == _masked(tuple(replacing)) == (None,)


def _follows_subject(before: tuple[str, ...], rest: tuple[str, ...], *, definite: bool) -> bool:
    """Return whether the differing value is said of the subject, and is not part of its name.

    In "Server 1 is down" and "Server 2 is down" the number names the subject.
    """
    verbs = _stems("verbs")
    return bool(verbs.intersection(before)) or (
        len(before) + definite >= 2 and not verbs.intersection(rest)
    )


def _takes_one_value(before: tuple[str, ...], *, definite: bool) -> bool:
    """Return whether only one value can follow these words.

    One value follows "My editor is" or "Ana works at". Many can follow "Ana is".
    """
    return len(before) + definite >= 3 and before[-1] in _stems("verbs", "prepositions")


def _shared_start(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    for length, (word, other_word) in enumerate(zip(one, other, strict=False)):
        if word != other_word:
            return one[:length]
    return one[: len(other)]


@lru_cache(maxsize=1024)
def _masked(sequence: tuple[str, ...]) -> tuple[str | None, ...]:
    """Return `sequence` with each run of values, and the unit after it, as one None."""
    masked: list[str | None] = []
    for word in sequence:
        if not _is_figure(word):
            masked.append(word)
        elif masked[-1:] != [None]:
            masked.append(None)
    return tuple(masked)


@lru_cache(maxsize=1 << 16)
def _is_figure(word: str) -> bool:
    return is_value(word) or word in _stems("values")


def _is_short(value: tuple[str, ...]) -> bool:
    return sum(0.5 if is_unspaced(word) else 1 for word in value) <= _LONGEST_VALUE


@cache
def _stems(*names: str) -> frozenset[str]:
    return frozenset(stem(word) for name in names for word in words("conflicts", name))


@lru_cache(maxsize=1024)
def _sides(value: tuple[str, ...]) -> frozenset[int]:
    """Return the places in `_opposites` of the sides that have all of these words."""
    return frozenset(place for place, side in enumerate(_opposites()) if side.issuperset(value))


@cache
def _opposites() -> list[frozenset[str]]:
    """Return the sides of each pair of opposites in turn, so that side n opposes side n ^ 1."""
    pairs = table("policy/data/conflicts.toml")["opposites"]
    return [frozenset(map(stem, side.split())) for pair in pairs for side in pair]


def cover_different_periods(one: str, other: str) -> bool:
    """Return whether two texts give figures for different periods, so that both can hold."""
    period, other_period = (phrase("conflicts", "period").search(text) for text in (one, other))
    if not period or not other_period or not _periods_differ(period, other_period):
        return False
    figures, other_figures = _figures(period), _figures(other_period)
    if figures and other_figures and figures != other_figures:
        return True
    return _follows_a_sum(period) and _follows_a_sum(other_period)


def _periods_differ(one: re.Match[str], other: re.Match[str]) -> bool:
    """Return whether two periods differ in a part that both give, such as the month.

    Only like is compared with like: "March" may lie within "2026".
    """
    pairs = zip(one.groups(), other.groups(), strict=True)
    return any(a and b and a.casefold() != b.casefold() for a, b in pairs)


def _figures(period: re.Match[str]) -> list[str]:
    """Return the figures in the text outside the period itself."""
    rest = f"{period.string[: period.start()]} {period.string[period.end() :]}"
    return phrase("conflicts", "figure").findall(rest)


def _follows_a_sum(period: re.Match[str]) -> bool:
    return phrase("conflicts", "closing_sum").search(period.string[: period.start()]) is not None
