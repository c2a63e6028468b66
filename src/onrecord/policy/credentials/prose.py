"""Finds credentials by the words around them.

The more firmly a sentence ties a value to a cue such as "password", the less the value itself has
to look like a credential. "The password is X" accepts a plain word; a value that merely shares a
sentence with the cue has to look random.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from onrecord.policy.credentials.values import (
    captured,
    compiled,
    follows,
    is_description,
    is_function_word,
    is_random,
    is_stand_in,
    looks_like,
    part,
)

_Span = tuple[int, int]

# Counted in words, because removing a value must not bring another within reach.
_REACH = 16
_LONGEST_LINK = 160


def values_near(rule: dict[str, Any], text: str) -> Iterator[_Span]:
    """Yield the spans of the values that belong to a rule's cue. Spans may repeat."""
    cues = [
        cue
        for cue in compiled(rule["cue"]).finditer(text)
        if not follows("harmless_key", text, cue.start()) or rule["expects"] != "random"
    ]
    if not cues:
        return
    expects = rule["expects"]
    words = list(part("word_or_stop").finditer(text))
    starts = [word.start() for word in words]
    nearby: set[int] = set()
    for cue in cues:
        yield from _stated_after(cue, expects)
        place = bisect_left(starts, cue.start())
        before = _within_sentence(words, range(place - 1, max(place - _REACH, 0) - 1, -1))
        after = _within_sentence(words, range(place, min(place + _REACH, len(words))))
        yield from _stated_before(cue, [words[index] for index in before[:6]], expects)
        if not part("topic").match(text, cue.end()):
            nearby.update(before, after)
    for index in nearby:
        start, end = captured(words[index])
        if _is_obvious_credential(text, start, end, expects):
            yield start, end


def _within_sentence(words: list[re.Match[str]], places: range) -> list[int]:
    """Return the indexes in `places` up to the first sentence end."""
    found = []
    for place in places:
        if words[place].lastgroup == "stop":
            break
        found.append(place)
    return found


def _stated_after(cue: re.Match[str], expects: str) -> Iterator[_Span]:
    """Yield the span of a value that follows its cue: "the password for staging is X"."""
    text = cue.string
    for name in ("login_link",) if expects == "login" else ("link", "change_link", "no_link"):
        link = part(name).match(text, cue.end(), cue.end() + _LONGEST_LINK)
        if link is None:
            continue
        if span := _value_at(text, link.end(), expects, firm=_is_firm(name, link, cue, expects)):
            is_hex = looks_like("hex", text[span[0] : span[1]])
            if not (is_hex and follows("digest_of", text, cue.start())):
                yield span
            return


def _is_firm(name: str, link: re.Match[str], cue: re.Match[str], expects: str) -> bool:
    """Return whether the linking words leave no doubt that the value comes next."""
    text, start = cue.string, cue.start()
    if name == "login_link":
        return link.lastgroup is not None
    if name == "change_link":
        return follows("change_verb", text, start)
    if name == "no_link":
        return expects == "password" and follows("after_user", text, start)
    if expects == "password" and looks_like("plural", cue[0]):
        return False
    return not follows("not_subject", text, start)


def _value_at(text: str, position: int, expects: str, *, firm: bool) -> _Span | None:
    """Return the span of the value at `position`, if it can be what the cue expects."""
    if expects == "digits":
        digits = part("pin").match(text, position)
        return captured(digits) if digits and (firm or not looks_like("year", digits[1])) else None
    if firm and expects == "password" and (phrase := part("phrase").match(text, position)):
        words = phrase[0].split()
        if not looks_like("inflected", words[0]) and sum(map(is_description, words)) <= 1:
            return phrase.span() if not any(map(is_function_word, words)) else None
    match = part("spoken_value").match(text, position)
    return captured(match) if match and _fits(match, expects, firm=firm) else None


def _stated_before(cue: re.Match[str], words: list[re.Match[str]], expects: str) -> Iterator[_Span]:
    """Yield the spans of values that precede their cue: "X is the wifi password"."""
    text = cue.string
    if expects == "login" or not part("cue_end").match(text, cue.end()):
        return
    for word in words:
        start, end = captured(word)
        if not part("reverse_link").fullmatch(text, word.end(), cue.start()):
            continue
        if expects == "digits":
            if looks_like("pin", text[start:end]):
                yield start, end
        elif not follows("id_label", text, word.start()):
            # Only a subject in lower case is a value: "Length is the best password".
            firm = word.lastgroup != "bare" or (
                not text[start:end].istitle() and follows("clause_start", text, start)
            )
            if _fits(word, expects, firm=firm, ends=True):
                yield start, end


def _fits(match: re.Match[str], expects: str, *, firm: bool, ends: bool = False) -> bool:
    """Return whether a value that a sentence ties to a cue can be what the cue expects."""
    start, end = captured(match)
    value = match.string[start:end].rstrip("!")
    if is_stand_in(value):
        return False
    if expects == "random":
        strong = firm and looks_like("strong_password", value)
        return (strong or is_random(value, 20)) and not looks_like("uuid", value)
    if expects == "token":
        named = looks_like("slug", value) or looks_like("measure", value)
        mixed = looks_like("mixed", value) and not named
        return is_random(value, 16) or (firm and mixed and len(value) >= 8 and " " not in value)
    if match.lastgroup != "bare":
        names_an_entry = " " in value and part("in_manager").match(match.string, match.end())
        return (firm or looks_like("mixed", value)) and not names_an_entry
    if looks_like("word", value):
        ends = ends or part("value_end").match(match.string, end) is not None
        return firm and ends and len(value) > 3 and not is_description(value)
    if looks_like("measure", value) or part("unit").match(match.string, end):
        return False
    if value.isdigit():
        return len(value) >= (4 if firm else 5) and (firm or expects != "login")
    return firm or (len(value) >= 6 and looks_like("mixed", value))


def _is_obvious_credential(text: str, start: int, end: int, expects: str) -> bool:
    """Return whether a value looks so like a credential that a nearby cue is enough."""
    value = text[start:end]
    if len(value) < 8 or expects == "digits":
        return False
    if looks_like("hex", value):
        # 40 hex digits are usually an unlabelled commit id: "the token fix is in ...".
        suspect = len(value) >= 32 and len(value) != 40 and not follows("digest_word", text, start)
        suspect &= expects != "random"
    elif expects in ("password", "login"):
        suspect = looks_like("strong_password", value) or is_random(value, 16)
        if expects == "password" and looks_like("chosen_password", value):
            owns = text.startswith(("'s", "’s", "の", "的"), end)
            suspect |= not (owns or follows("place_word", text, start))
    else:
        suspect = is_random(value, 20)
    return suspect and not (
        looks_like("identifier", value) or is_stand_in(value) or follows("id_label", text, start)
    )
