"""Finds records of single occasions, those among them that recur, and those that are cold."""

import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import pairwise

from onrecord.language.sentences import split_sentences
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind
from onrecord.policy.likeness.rewordings import essence
from onrecord.policy.phrases import phrase

COLD_AFTER = timedelta(days=90)

_FEWEST_DAYS = 4
_OCCASIONS = (Kind.EVENT, Kind.EPISODE)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Rule(Value):
    """A summary of something that recurred, with the records that it summarises."""

    text: str
    inputs: tuple[Record, ...]  # oldest first


def is_occasion(record: Record) -> bool:
    """Return whether a record tells what happened on one day, rather than what holds."""
    if record.kind in _OCCASIONS:
        return True
    text = record.text
    return bool(
        record.kind in (Kind.FACT, Kind.OBSERVATION)
        and not record.subject
        and (names_a_day(text) or phrase("recurrence", "date").search(text))
        and (phrase("recurrence", "past").search(text) or _is_on_its_own_day(record))
        and not phrase("recurrence", "lasting").search(text)
        and len(split_sentences(text)) == 1
    )


def names_a_day(text: str) -> bool:
    """Return whether a text names a day relative to when it was written, such as "today"."""
    return any(phrase("recurrence", name).search(text) for name in ("today", "relative"))


def is_cold(record: Record, now: datetime) -> bool:
    """Return whether a record is unpinned detail that is at least `COLD_AFTER` old.

    Only detail goes cold. A preference or a plain fact holds however old it is.
    """
    detail = record.kind in (Kind.OBSERVATION, Kind.CONTINUITY) or is_occasion(record)
    return now - record.at >= COLD_AFTER and not record.pinned and detail


def restated(records: Iterable[Record], now: datetime) -> set[str]:
    """Return the ids of date-stamped log entries that a later record says again.

    An example is "2026-01-05: Rent is due". Pinned records are left out.
    """
    series: dict[Hashable, list[tuple[date, bool, str]]] = {}
    for record in records:
        day, text = _unstamped(record)
        if not is_occasion(record) and not names_a_day(text) and day <= now.astimezone().date():
            key = (record.trust, record.pack, record.subject, essence(text))
            stays = record.pinned or text == record.text
            series.setdefault(key, []).append((day, stays, record.id))
    return {i for said in series.values() for _, stays, i in sorted(said)[:-1] if not stays}


def rules(records: Iterable[Record]) -> list[Rule]:
    """Return a summary of each event that recurred on several days, differing only in date."""
    series: dict[Hashable, list[tuple[date, Record]]] = {}
    for record in records:
        if record.kind is not Kind.EPISODE and is_occasion(record) and (day := _day_of(record)):
            key = (record.trust, record.pack, record.subject, essence(_undated(record.text)))
            series.setdefault(key, []).append((day, record))
    found = []
    for dated in series.values():
        dated.sort(key=lambda pair: (pair[0], pair[1].id))
        days = sorted({day for day, _ in dated})
        if len(days) >= _FEWEST_DAYS and (what := _undated(dated[-1][1].text)):
            text = f"{_describe_days(days)} ({len(days)} times): {what}."
            found.append(Rule(text=text, inputs=tuple(record for _, record in dated)))
    return sorted(found, key=lambda rule: rule.text)


def _unstamped(record: Record) -> tuple[date, str]:
    """Return a record's date stamp, or else the day of the record, and its text without it."""
    if stamp := phrase("recurrence", "stamp").search(record.text):
        with suppress(ValueError):
            return date.fromisoformat(stamp[1] or stamp[2]), record.text.replace(stamp[0], "", 1)
    return record.at.astimezone().date(), record.text


def _is_on_its_own_day(record: Record) -> bool:
    """Return whether a record says "on" the day on which it was written.

    A diary entry needs no past tense: "Lunch with Bo on 3 May", written on 3 May.
    """
    dates = phrase("recurrence", "date").findall(record.text)
    on_a_day = any(named.lower().startswith("on ") for named in dates)
    return on_a_day and _day_of(record) == record.at.astimezone().date()


def _day_of(record: Record) -> date | None:
    """Return the day that a record is about, or None if it names several or an unclear one."""
    written = record.at.astimezone().date()
    dates = phrase("recurrence", "date").findall(record.text)
    if len(dates) > 1 or phrase("recurrence", "relative").search(record.text):
        return None
    return _named_day(dates[0], written) if dates else written


def _named_day(named: str, written: date) -> date | None:
    """Return the day that a written date means, or None if that is not certain.

    A date in words may lack its year, so it counts only if it is the day of writing.
    """
    try:
        return date.fromisoformat(named.split()[-1])
    except ValueError:
        numbers = {int(n) for n in re.findall(r"\d+", named)}
        month = _MONTHS[written.month - 1]
        agrees = month in named.lower() and numbers - {written.year} == {written.day}
        return written if agrees else None


def _undated(text: str) -> str:
    for name in ("date", "today"):
        text = phrase("recurrence", name).sub(" ", text)
    return " ".join(text.replace("( )", "").replace("[ ]", "").split()).strip(" ,:;.-–—")


def _describe_days(days: Sequence[date]) -> str:
    """Return a phrase such as "Every Monday from ... to ..." that gives exactly these days."""
    gaps = {(later - earlier).days for earlier, later in pairwise(days)}
    span = f"from {days[0]} to {days[-1]}"
    if gaps == {1}:
        return f"Every day {span}"
    if gaps == {7}:
        return f"Every {_WEEKDAYS[days[0].weekday()]} {span}"
    if len({day.day for day in days}) == 1 and max(gaps) <= 31:
        return f"On day {days[0].day} of every month {span}"
    return f"On {', '.join(map(str, days))}"
