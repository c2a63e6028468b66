"""Reads the values in a clause: figures of each kind, names, places and products."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from onrecord.language.lexicon import word_list
from onrecord.language.words import is_stop_word, stem
from onrecord.policy.updates.clauses import LONG_AGO, Word
from onrecord.policy.updates.vocabulary import vocabulary

_NUMBER = re.compile(r"([$€£]?)(\d[\d,]*(?:\.\d+)*)(%|[a-z]{0,3})")
_CLOCK = re.compile(r"(\d\d?)(?:[:.](\d\d))?([ap])?(?:\.?m)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_LONGEST_UNIT = 4


class ReadFigure(NamedTuple):
    """A number, time or rate, and the places of its words."""

    kind: str  # "clock", "weekday", "date", "rate", "code" or "number"
    value: str
    start: int
    end: int
    unit: str = ""  # of a number: the class of its unit, or the noun that it counts


def figures(words: Sequence[Word]) -> Iterator[ReadFigure]:
    """Yield the figures among some words, in order."""
    plain, place = [*(word.plain for word in words), "", "", "", ""], 0
    while place < len(words):
        found = _rate(words, plain, place) or _moment(words, plain, place)
        if found := found or _number(words, plain, place):
            yield found
        place = found.end if found else place + 1


def _rate(words: Sequence[Word], plain: list[str], at: int) -> ReadFigure | None:
    """Read "weekly", "every two weeks" or "three times a week"."""
    known, word = vocabulary(), plain[at]
    if word in known.rates:
        return ReadFigure("rate", known.rates[word], at, at + 1)
    if word == "every":
        gap = "2" if plain[at + 1] == "other" else _digits(plain[at + 1])
        count, unit = f"1 {gap}".strip(), at + 1 + bool(gap)
    elif word in ("once", "twice") and plain[at + 1] in ("a", "per", "every"):
        count, unit = "1" if word == "once" else "2", at + 2
    elif plain[at + 1] in ("times", "days") and plain[at + 2] in ("a", "per", "each", "every"):
        count, unit = _digits(word), at + 3
    else:
        return None
    if count and plain[unit].removesuffix("s") in ("hour", "day", "week", "month", "year"):
        return ReadFigure("rate", f"{count} {words[unit].stem}", at, unit + 1)
    return None


def _moment(words: Sequence[Word], plain: list[str], at: int) -> ReadFigure | None:
    """Read a weekday, a date or a time of day."""
    known, word, after = vocabulary(), plain[at], plain[at + 1]
    if words[at].stem in known.weekdays:
        return ReadFigure("weekday", words[at].stem, at, at + 1)
    for month, day in ((word, after), (after, word)):
        if month in known.months and day[:1].isdigit() and not _YEAR.fullmatch(day):
            return ReadFigure("date", f"{month} {day.rstrip('stndrh')}", at, at + 2)
    if word in known.months and words[at].capital:
        return ReadFigure("date", word, at, at + 1)
    if word in ("noon", "midnight"):
        return ReadFigure("clock", "0:00", at, at + 1)
    if not (clock := _CLOCK.fullmatch(known.numbers.get(word, word))):
        return None
    suffixed = after in ("am", "pm", "a.m", "p.m")
    bare = plain[at - 1] == "at" and (not after or is_stop_word(after) or after in known.filler)
    if suffixed or clock[3] or ":" in word or bare:
        value = f"{int(clock[1]) % 12}:{clock[2] or '00'}"
        return ReadFigure("clock", value, at, at + 1 + suffixed)
    return None


def _number(words: Sequence[Word], plain: list[str], at: int) -> ReadFigure | None:
    """Read a number with its unit or the noun that it counts, or else an address or a code."""
    known, word = vocabulary(), plain[at]
    if word == "twice":
        return ReadFigure("number", "2", at, at + 1, "time")
    ordinal = known.ordinals.get(word) if plain[at - 1] == "my" else None
    if not (number := _NUMBER.fullmatch(ordinal or known.numbers.get(word, word))):
        coded = "@" in word or "/" in word or any(map(str.isdigit, word))
        return ReadFigure("code", word, at, at + 1) if coded else None
    if plain[at - 1] in ("in", "since") and _YEAR.fullmatch(word):
        return None
    value, suffix = number[2].replace(",", ""), number[3]
    if number[1] or (suffix and suffix not in _ORDINAL_ENDINGS):
        unit = "money" if number[1] else known.units.get(suffix, suffix)
        return ReadFigure("number", f"{value}{suffix * (suffix == 'k')}", at, at + 1, unit)
    noun = _counted_noun(words, plain, at)
    if noun is None:
        return None if word == "one" else ReadFigure("number", value, at, at + 1)
    if measure := known.units.get(words[noun].stem):
        spelled = f"{value} {words[noun].stem}" if measure in ("duration", "size") else value
        return ReadFigure("number", spelled, at, noun + 1, measure)
    return ReadFigure("number", value, at, at + 1, words[noun].stem)


def _counted_noun(words: Sequence[Word], plain: list[str], at: int) -> int | None:
    """Return the place of the unit or noun that a number counts."""
    known = vocabulary()
    first = at + 1 + (plain[at + 1] == "of")
    noun = None
    for place in range(first, min(first + _LONGEST_UNIT, len(words))):
        named = is_content(words[place]) and not plain[place][0].isdigit()
        if not named and plain[place] not in ("'s", "new"):
            break
        if noun is not None and plain[place].endswith("ed"):
            break
        noun = place if named else noun
        if noun == place and (plain[place].endswith("s") or words[place].stem in known.units):
            break
    return noun


def _digits(word: str) -> str:
    return word if word.isdigit() else str(vocabulary().numbers.get(word, ""))


def is_content(word: Word) -> bool:
    """Return whether a word helps to say what a fact is about."""
    plain = word.plain
    return plain[-1].isalnum() and not (
        plain == "'s" or is_stop_word(plain) or plain in vocabulary().filler
    )


def content(words: Sequence[Word]) -> frozenset[str]:
    """Return the stems of the words that say what a fact is about."""
    return frozenset(word.stem for word in words if is_content(word))


def phrase_at(words: Sequence[Word]) -> list[Word]:
    """Return the noun phrase that these words open with, without its determiner."""
    known = vocabulary()
    found: list[Word] = []
    for word in words:
        if (
            found
            and not word.capital
            and (word.plain in known.adverbs or word.plain in known.numbers)
        ):
            break
        if is_content(word) or (word.capital and word.plain != "i"):
            found.append(word)
        elif found or word.plain not in known.determiners | known.filler | {"of"}:
            break
    return found


def name_at(words: Sequence[Word]) -> list[Word]:
    """Return the name that these words open with. One in lower case must be no ordinary word."""
    known, name = vocabulary(), []
    for word in phrase_at(words):
        if word.stem in known.weekdays or word.plain in known.months:
            break
        if not (word.capital or word.plain[0].isdigit()):
            break
        name.append(word)
    if not name and (place := listed(words, known.places)):
        return list(words[: place[0].count("-") + 1])
    if name or not words or not is_content(first := words[0]):
        return name
    return [first] if len(phrase_at(words)) == 1 and not is_ordinary(first) else []


def is_occupation(words: Sequence[Word]) -> bool:
    """Return whether these words open with a phrase such as "a senior engineer"."""
    return any(word.plain in vocabulary().occupations for word in phrase_at(words)[-1:])


def is_ordinary(word: Word) -> bool:
    """Return whether a word is common English, and so no name unless its capital says so."""
    forms = (word.plain, word.stem, f"{word.stem}e")
    return not word_list("language/data/ordinary_words.txt").isdisjoint(forms)


def listed(words: Sequence[Word], members: dict[str, str]) -> tuple[str, str] | None:
    """Return the member of a table that opens these words, in one word or two, and its group."""
    plain = [word.plain for word in words[:2]]
    return next(((n, members[n]) for n in ("-".join(plain), *plain[:1]) if n in members), None)


def after(words: Sequence[Word], *markers: str) -> list[Word]:
    """Return the words that follow the first of some markers, or none."""
    place = next((n for n, word in enumerate(words) if word.plain in markers), len(words))
    return list(words[place + 1 :])


def year_in(words: frozenset[str]) -> int | None:
    """Return the year that a clause is set in: 0 for long ago, and None if it names none."""
    if LONG_AGO in words or words & vocabulary().bygone or words >= {"years", "ago"}:
        return 0
    years = [int(word) for word in words if _YEAR.fullmatch(word)]
    return max(years) if years and "in" in words else None


def member_stems(*members: str) -> frozenset[str]:
    """Return the stems of the words in some members of a table."""
    return frozenset(stem(word) for member in members for word in member.split("-"))
