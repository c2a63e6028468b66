"""Extracts the values in a clause, each labelled with what it is a value of."""

import re
from collections.abc import Iterator, Sequence

from onrecord.language.lexicon import word_list
from onrecord.language.words import stem
from onrecord.policy.staleness.status_words import grammar

Values = dict[str, set[str]]

VERSION = "version"
ITSELF = "="  # the label of "9090" in "the port is 9090", where "port" is the fact

_NUMBER = re.compile(r"(v?)(\d[\d.,-]*)([a-z]{0,3})")
_REGION = re.compile(r"[a-z]{2}-[a-z]+-?\d")
_HOST = re.compile(r"(?:\w+://)?([\w-]+(?:\.[\w-]+)*)(?::(\d+))?(?:/.*)?")


def read_values(words: Sequence[str], named: Sequence[int]) -> Values:
    """Return a clause's values, such as ports, hosts and versions, by label.

    Args:
        named: The indexes of the words that name the fact.
    """
    values: Values = {}
    for place, word in enumerate(words):
        if not word.isalpha():
            for label, value in _labelled(words, place, named):
                values.setdefault(label, set()).add(value)
    return values


def differ(one: Values, other: Values, label: str) -> bool:
    """Return whether both have values for `label` and none agree. Version 16 agrees with 16.2."""
    pairs = [(f"{a}.", f"{b}.") for a in one.get(label, ()) for b in other.get(label, ())]
    return bool(pairs) and not any(a.startswith(b) or b.startswith(a) for a, b in pairs)


def _labelled(words: Sequence[str], place: int, named: Sequence[int]) -> Iterator[tuple[str, str]]:
    """Yield each label and value that the word at `place` gives."""
    word, filler = words[place].strip('`"'), grammar().filler
    before = next((n for n in range(place - 1, -1, -1) if words[n] not in filler), None)
    changed_to = before is not None and words[before].endswith("ed") and words[place - 1] == "to"
    label = ITSELF if before is None or before in named or changed_to else stem(words[before])
    if before is not None and _is_about_another(words, named, before):
        return
    if _REGION.fullmatch(word):
        yield "region", word
    elif (host := _HOST.fullmatch(word)) and _is_address(host):
        yield "host", host[1]
        if host[2]:
            yield "port", host[2]
    elif number := _NUMBER.fullmatch(word):
        value, following = number[2].replace(",", ""), "".join(words[place + 1 : place + 2])
        yield from ((name, value) for name in _labels_of(number, label, following))
        if before is not None and before in named:
            yield stem(words[before]), value
    elif words[place].startswith("`") and place not in named:
        yield label, word


def _labels_of(number: re.Match[str], label: str, following: str) -> Iterator[str]:
    is_unit = following.isalpha() and following not in grammar().filler
    prefixed, unit = number[1], number[3] or (following if is_unit else "")
    if prefixed or (label == ITSELF and number[2].count(".") > 1):
        yield VERSION
    elif unit:
        yield stem(unit)
    if not prefixed and not (unit and label == ITSELF):
        yield label


def _is_about_another(words: Sequence[str], named: Sequence[int], label: int) -> bool:
    """Return whether a value belongs to something other than the fact.

    Examples are "it talks to Redis on port 6379" and "it came with PR 97".
    """
    lists = grammar()
    objects = (
        words[n] in lists.prepositions and words[n + 1].isalpha() and words[n + 2] in ("on", "at")
        for n in range(max((n for n in named if n < label), default=label), label - 2)
    )
    return words[label] in lists.numbered or any(objects)


def _is_address(host: re.Match[str]) -> bool:
    name, dot, ending = host[1].rpartition(".")
    is_file = ending in word_list("language/data/file_endings.txt")
    if host[1].count(".") == 3 and host[1].replace(".", "").isdigit():
        return True
    return (bool(host[2]) and not host[1].isdigit()) or (
        bool(dot) and len(name) > 2 and ending.isalpha() and not is_file
    )
