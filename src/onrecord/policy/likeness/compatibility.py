"""Tells when two texts with like wording and different values can both hold."""

import re
from itertools import takewhile

from onrecord.language.words import content_words, stem, word_sequence
from onrecord.policy.phrases import phrase


def both_can_hold(one: str, other: str) -> bool:
    """Return whether the texts' values stand side by side, so that neither replaces the other."""
    tests = (_only_one_states, _are_two_of_several, _are_for_other_days, _are_of_other_things)
    return any(test(one, other) for test in tests)


def _cue(name: str) -> re.Pattern[str]:
    return phrase("conflicts", name)


def _only_one_states(one: str, other: str) -> bool:
    """Return whether one text only asks, adds a value, or is in the past."""
    cues = (_cue("question"), _cue("addition"))
    if any(bool(cue.search(one)) != bool(cue.search(other)) for cue in cues):
        return True
    pairs = zip(word_sequence(one), word_sequence(other), strict=False)
    first = next(((a, b) for a, b in pairs if a != b), ("", ""))
    return stem(first[0]) == stem(first[1]) and first[0].endswith("ed") != first[1].endswith("ed")


def _are_two_of_several(one: str, other: str) -> bool:
    """Return whether both give one of several values, such as allergies, and deny none."""
    shared, *rests = _split(one, other)
    if _cue("denial").search(f"{one} {other}"):
        return False
    traits = all(rest.islower() and not _cue("figure").search(rest) for rest in rests)
    several = _cue("one_of_several").search(shared)
    return bool(several or (traits and _cue("one_of_several_traits").search(shared)))


def _are_for_other_days(one: str, other: str) -> bool:
    """Return whether the texts tell of two days' events, or of habits on different days."""
    texts = one.lower(), other.lower()
    if all(map(_cue("happened").search, texts)):
        day, other_day = (set(_cue("day").findall(text)) for text in texts)
        return bool(day and other_day) and day != other_day
    days, other_days = (set(_cue("weekdays").findall(text)) for text in texts)
    figures, other_figures = map(_cue("figure").findall, texts)
    return bool(days and other_days) and days != other_days and figures != other_figures


def _are_of_other_things(one: str, other: str) -> bool:
    """Return whether the values answer different questions, as a name and a description do."""
    if _cue("denial").search(f"{one} {other}"):
        return False
    sort, other_sort = map(_cue("sort_of_thing").search, (one, other))
    if sort and other_sort:
        return content_words(sort[1]).isdisjoint(content_words(other_sort[1]))
    rests = _split(one, other)[1:]
    for rest, other_rest in (rests, rests[::-1]):
        if _cue("describing").search(rest) and _cue("name_or_number").search(other_rest):
            return True
    use, other_use = map(_cue("for_a_purpose").search, rests)
    if not (use and other_use):
        return False
    parts = zip(use.groups(), other_use.groups(), strict=True)
    return all(content_words(part).isdisjoint(content_words(beside)) for part, beside in parts)


def _split(one: str, other: str) -> tuple[str, str, str]:
    """Return the words that both texts open with, and what each says after them."""
    first, second = (_cue("change").sub(" ", text).rstrip(" .!").split() for text in (one, other))
    alike = (a.lower() == b.lower() for a, b in zip(first, second, strict=False))
    shared = sum(takewhile(bool, alike))
    return " ".join(first[:shared]), " ".join(first[shared:]), " ".join(second[shared:])
