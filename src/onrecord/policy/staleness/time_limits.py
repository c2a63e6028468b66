"""Reads from a text's own words when it stops holding, and which days its relative times mean.

Nothing here is stored. It is read from the text and its date, so every record has it, whichever
release wrote it, and a better reading needs no migration.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time

from onrecord.model.expiry import Dates
from onrecord.model.value import Value
from onrecord.policy.staleness.moods import mood_words
from onrecord.policy.staleness.time_cues import time_words
from onrecord.policy.staleness.time_phrases import Anchor
from onrecord.policy.staleness.time_roles import Role, TimeUse, times_in
from onrecord.policy.staleness.time_statements import Statement, statements_in

_MOST_DATES = 3
_SHORT_NOTE = 3  # statements, which are then taken to be about one matter


class TextTimes(Value):
    """What a text says about time."""

    last_day: date | None = None  # on which it holds
    dates: Dates = ()


def read_times(text: str, written: datetime) -> TextTimes:
    """Return when a text stops holding, and its resolved times. `written` is in local time."""
    statements, now = list(statements_in(text)), _stamp(text, written)
    uses = [list(times_in(statement, now)) for statement in statements]
    last_day = _last_day(statements, uses)
    shown = {
        use.words: _days(use)
        for use in (use for found in uses for use in found)
        if use.phrase.anchor is not Anchor.DATED and not use.phrase.vague
        if not (use.role is Role.END and use.phrase.last == last_day)
    }
    return TextTimes(last_day=last_day, dates=tuple(shown.items())[:_MOST_DATES])


def _last_day(statements: list[Statement], uses: list[list[TimeUse]]) -> date | None:
    """Return the last day of the whole text, or None if any of it outlasts its limits.

    A lasting statement keeps the text in use, unless a limited one says where to send something:
    nobody should act on that afterwards.
    """
    limits = [[use for use in found if use.role is not Role.MENTION] for found in uses]
    if not any(limits) or _says_what_follows(statements, limits):
        return None
    days, steering, whole = [], [], True
    for n, (statement, found) in enumerate(zip(statements, limits, strict=True)):
        if not found:
            earlier = [use for before in limits[:n] for use in before]
            whole = whole and _depends(statement, earlier)
            continue
        days.append(last := max(use.phrase.last for use in found))
        ends = any(use.role is Role.END for use in found)
        is_short_order = ends and statement.is_order and len(statements) <= _SHORT_NOTE
        if statement.has_destination or is_short_order or any(use.bare for use in found):
            steering.append(last)
    return min(steering) if steering else max(days) if whole else None


def _depends(statement: Statement, earlier: list[TimeUse]) -> bool:
    """Return whether a statement with no time of its own says nothing that outlasts the others."""
    lists, words = time_words(), statement.words
    if all(word in lists.asides or not word.isalnum() for word in words):
        return True
    if not earlier or statement.has(lists.recurring | {"never", "every"}):
        return False
    refers_back = words[0] in ("it", "it's", "that", "that's", "this") or "then" in words
    steers = statement.is_order or statement.has(mood_words().future | lists.meanwhile)
    redirects = statement.has_destination and any(use.role is Role.END for use in earlier)
    return refers_back or steers or redirects


def _says_what_follows(statements: list[Statement], limits: list[list[TimeUse]]) -> bool:
    """Return whether the text goes on to what holds after an end: "900 until March, then 950"."""
    lists = time_words()
    ends = ((n, use) for n, found in enumerate(limits) for use in found if use.role is Role.END)
    if (first := next(ends, None)) is None or any(u.bare for found in limits for u in found):
        return False
    n, use = first
    rest = statements[n].words[use.phrase.end :]
    rest += [word for statement in statements[n + 1 :] for word in statement.words]
    for at, (before, word) in enumerate(zip(["", *rest], rest, strict=False)):
        follows = word in lists.afterwards and before not in ("until", "till", "by", "before")
        if follows or (before == "after" and word in ("that", "which")):
            return not any(later in lists.returning for later in rest[at:])
    return False


def _stamp(text: str, written: datetime) -> datetime:
    """Return the earlier date with which a log entry opens, or else the time of writing."""
    if text.lstrip("- [")[:2] == "20" and (
        stamp := re.match(r"[- \[]*(\d{4}-\d\d-\d\d)\]?(?::| [-–—] )", text)
    ):
        with suppress(ValueError):
            day = date.fromisoformat(stamp[1])
            if day.year > 1900 and day < written.date():
                return datetime.combine(day, time(12), written.tzinfo)
    return written


def _days(use: TimeUse) -> str:
    first, last = use.phrase.first, use.phrase.last
    return str(last) if first == last else f"{first} to {last}"
