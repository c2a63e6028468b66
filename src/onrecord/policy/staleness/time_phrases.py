"""Resolves a phrase such as "next Friday" or "15 Nov" against the day on which it was written.

Where a phrase has several readings, the period ends with the latest, so that nothing expires on a
guess. `search/periods.py` reads a query's dates, which look back and may be loose.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from enum import Enum, auto
from functools import cache

from onrecord.model.value import Value
from onrecord.policy.staleness.moods import mood_words
from onrecord.policy.staleness.time_cues import time_words

_DAY = timedelta(days=1)
_DAYS_IN = {"day": 1, "night": 1, "week": 7, "wk": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_PERIODS = ("day", "week", "wk", "weekend", *_MONTHS_IN)
_ENDS_OF = {"eod": "day", "eow": "week", "eom": "month", "eoy": "year"}
# In thirds of a period: how far into it each part reaches.
_PARTS = {"start": 1, "beginning": 1, "early": 1, "mid": 2, "middle": 2}
_PARTS |= dict.fromkeys(("end", "close", "late", "rest", "remainder"), 3)
_POINTERS = ("this", "next", "last", "coming")
_QUARTERS = ("q1", "q2", "q3", "q4")
_LONGEST_SPRINT = timedelta(days=30)
_AFTER_MAY = frozenset(("not", "also", "have", "fail", "need", "vary", "differ", "exist"))
_YEAR = timedelta(days=366)
_YEARS = range(2000, 2100)  # an earlier one is history, which limits nothing
_SUNDAY = 6


class Anchor(Enum):
    """What ties a phrase to the calendar."""

    DATED = auto()  # it has its year
    YEARLESS = auto()  # "3 May"
    DEICTIC = auto()  # "tomorrow", "this week"
    CYCLIC = auto()  # "Friday", "the 15th", "in 30 days", which a standing rule can say too


class TimePhrase(Value):
    """A phrase's days, both included, and the index of the word after it."""

    first: date
    last: date
    anchor: Anchor
    end: int
    vague: bool = False  # `last` is only a bound, and is no date to show
    needs_lead: bool = False  # "May", "2030" or "the 3rd" is a time only after "until" or the like


class PhraseReader:
    """A reader of the time phrases in one sentence of lower-case words."""

    def __init__(self, words: Sequence[str], now: datetime, earliest: date | None = None) -> None:
        """`now` is the local time of writing.

        Args:
            earliest: A phrase that comes round again, such as "3 May", means the first such day
                from this one on. The default is the day of writing.
        """
        self._words = [word.removesuffix("'s") for word in words]
        self._now, self._today = now, now.date()
        self._earliest = earliest or self._today
        self._lists = time_words()

    def phrase_at(self, n: int) -> TimePhrase | None:
        """Return the phrase that starts with word `n`, or None."""
        if (word := self._at(n)) not in _first_words() and not word[:1].isdigit():
            return None
        readers = (self._part, self._relative, self._counted, self._weekday, self._date)
        try:
            return next(filter(None, (read(n) for read in readers)), None)
        except (ValueError, OverflowError):  # such as 31 February
            return None

    def span_at(self, n: int) -> TimePhrase | None:
        """Return the period from now that a length such as "two more weeks" gives, or None."""
        count, end = self._count(n)
        last = self._shifted(self._at(end), count) if count else None
        return _phrase(self._today, last, Anchor.DEICTIC, end + 1) if last else None

    def _at(self, n: int) -> str:
        return self._words[n] if 0 <= n < len(self._words) else ""

    def _stands_alone(self, end: int) -> bool:
        """Return whether no noun follows, as one does in "the 3rd retry" and "2000 rows"."""
        word, lists = self._at(end), mood_words()
        if word in self._lists.until:
            return True
        known = word in lists.small or word in lists.softeners or word in lists.speakers
        is_verb = word in lists.verbs and self._at(end + 1) not in lists.finite | {"", "."}
        return word != "of" and (known or is_verb or not word[:1].isalnum())

    def _part(self, n: int) -> TimePhrase | None:
        """Read "the end of March", "mid-June", "the rest of the week" or "EOM"."""
        word = self._at(n)
        if word in _ENDS_OF:
            ends_a_day = word == "eod" and self.phrase_at(n + 1)
            return ends_a_day or self._period(_ENDS_OF[word], 0, Anchor.CYCLIC, n + 1)
        if word not in _PARTS or self._at(n + 1) in _PARTS:
            return None
        start = n + 1 + (self._at(n + 1) == "of")
        start += self._at(start) == "the"
        if self._at(start) in _PERIODS or self._at(start) == "sprint":
            anchor = Anchor.DEICTIC if word in ("rest", "remainder") else Anchor.CYCLIC
            period = self._period(self._at(start), 0, anchor, start + 1)
            # "End of day Friday"
            return (self.phrase_at(start + 1) or period) if _PARTS[word] == 3 else None
        if not (whole := self.phrase_at(start)):
            return None
        reach = (whole.last - whole.first).days * _PARTS[word] // 3
        return whole.replace(last=whole.first + reach * _DAY, needs_lead=False)

    def _relative(self, n: int) -> TimePhrase | None:
        """Read "tomorrow", "this week", "next Friday" or "the next three days"."""
        word, following, lists = self._at(n), self._at(n + 1), self._lists
        if word == "day" and following in ("after", "before") and self._at(n + 2) in lists.days:
            return self._day(2 * lists.days[self._at(n + 2)], n + 3)
        if word in lists.days:
            return self._day(lists.days[word], n + 1)
        if word == "week" and (following, self._at(n + 2)) == ("after", "next"):
            return self._period("week", 2, Anchor.DEICTIC, n + 3)
        if word == "weekend" and self._at(n - 1) == "the":
            return self._period(word, 0, Anchor.CYCLIC, n + 1)
        if word not in _POINTERS:
            return None
        if self._at(n - 1) == "the":
            # "The next day" follows some other day, and "the last week" is that of something.
            spans = self._at(n - 2) in ("for", "over", "during", "within", "in")
            one = self._one(n + 1) if spans and following != "day" else None
            return (self.span_at(n + 1) or one) if word != "last" else None
        return self._this_or_next(n)

    def _this_or_next(self, n: int) -> TimePhrase | None:
        """Read what follows "this", "next", "last" or "coming"."""
        word, following, lists = self._at(n), self._at(n + 1), self._lists
        n += following == "coming"
        unit, step = self._at(n + 1), {"last": -1, "next": 1}.get(word, 0)
        if unit in lists.day_parts:
            return self._day(step, n + 2) if word == "this" or unit == "night" else None
        if unit in lists.seasons and word == "this":
            return self._season(Anchor.DEICTIC, n + 2)
        if unit in lists.weekdays:
            return self._relative_weekday(lists.weekdays[unit], step, n + 2)
        is_month = self._stands_alone(n + 2) and (unit != "may" or not self._at(n + 2).isalpha())
        if unit in lists.months and step >= 0 and is_month:
            month = self._in_month(lists.months[unit] + 1, None, n + 2)
            if step and month.first <= self._today:
                month = _month(month.first.year + 1, month.first.month, Anchor.DEICTIC, n + 2)
            return month.replace(anchor=Anchor.DEICTIC)
        if unit in _PERIODS[1:] or (unit == "sprint" and not step):
            step += following == "coming" and unit != "weekend"
            return self._period(unit, step, Anchor.DEICTIC, n + 2)
        return self.span_at(n + 1) if word == "next" else None

    def _counted(self, n: int) -> TimePhrase | None:
        """Read "three days ago", "two weeks from now" or "in ten days"."""
        count, end = self._count(n + (self._at(n) == "in"))
        if not count or not (ahead := self._shifted(self._at(end), count)):
            return None
        if self._at(end + 1) == "ago" and (then := self._shifted(self._at(end), -count)):
            exact = self._at(end).startswith(("day", "h")) and self._at(n) not in ("few", "a")
            return _phrase(then, then, Anchor.DEICTIC, end + 2).replace(vague=not exact)
        if self._at(end + 1) == "from" and self._at(end + 2) in ("now", "today"):
            return _phrase(ahead, ahead, Anchor.DEICTIC, end + 3)
        return _phrase(ahead, ahead, Anchor.CYCLIC, end + 1) if self._at(n) == "in" else None

    def _weekday(self, n: int) -> TimePhrase | None:
        """Read "Friday", "Friday next week" or "Friday, 15 November"."""
        if (weekday := self._lists.weekdays.get(self._at(n))) is None:
            return None
        after = n + 1 + (self._at(n + 1) in (",", "the"))
        if dated := self._date(after):
            return dated.replace(needs_lead=False)
        if self._at(after + 1) == "week" and (week := self._relative(after)):
            day = week.first + (weekday - week.first.weekday()) * _DAY
            return week.replace(first=day, last=day)
        if len(self._at(n)) < len("monday") and not self._stands_alone(n + 1):
            return None
        # "Until Friday", said on a Friday, may well mean the next.
        day = self._today + ((weekday - self._today.weekday() - 1) % 7 + 1) * _DAY
        return _phrase(day, day, Anchor.CYCLIC, n + 1)

    def _date(self, n: int) -> TimePhrase | None:
        """Read a day, a month, a quarter or a year, in words or in digits."""
        word, months = self._at(n), self._lists.months
        if word in self._lists.holidays:
            month, number = map(int, self._lists.holidays[word].split("-"))
            return self._in_month(month, number, n + 1).replace(needs_lead=True)
        if word in self._lists.seasons and self._stands_alone(n + 1):
            return self._season(Anchor.YEARLESS, n + 1).replace(needs_lead=True)
        if word in months:
            after = n + 1 + (self._at(n + 1) == "the")
            if day := _day_number(self._at(after)):
                return self._in_month(months[word] + 1, day, after + 1)
            whole = self._in_month(months[word] + 1, None, n + 1)
            is_month = self._stands_alone(whole.end) or word not in ("may", "mar", "march")
            return whole.replace(needs_lead=whole.end == n + 1) if is_month else None
        if word in _QUARTERS:
            last = self._in_month(3 * int(word[1]), None, n + 1)
            return last.replace(first=last.first.replace(month=last.first.month - 2))
        if not word[:1].isdigit():
            return None
        after = n + 1 + (self._at(n + 1) in ("of", "de"))
        if (day := _day_number(word)) and self._at(after) in months:
            found = self._in_month(months[self._at(after)] + 1, day, after + 1)
            verbs = _AFTER_MAY | mood_words().verbs
            is_verb = self._at(after) == "may" and self._at(found.end) in verbs
            return None if is_verb and self._at(n - 1) not in self._lists.until else found
        return self._in_digits(n) or self._bare_number(n)

    def _in_digits(self, n: int) -> TimePhrase | None:
        word = self._at(n)
        if found := re.fullmatch(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?)(?:t[\d:.z]+)?)?", word):
            year, month = int(found[1]), int(found[2])
            if year not in _YEARS or (not found[3] and word[4] != "-"):
                return None
            if not found[3]:
                return _month(year, month, Anchor.DATED, n + 1)
            return _phrase(day := date(year, month, int(found[3])), day, Anchor.DATED, n + 1)
        found = re.fullmatch(r"(\d\d?)([-/.])(\d\d?)(?:\2(\d{4}|(?<=/)\d\d))?", word)
        if not found or not (found[4] or (found[2] == "/" and self._stands_alone(n + 1))):
            return None
        one, other = int(found[1]), int(found[3])
        orders = [(other, one)] if found[2] == "." else [(other, one), (one, other)]
        orders = [(month, day) for month, day in orders if 1 <= month <= 12]
        if found[4]:
            year = int(found[4]) if len(found[4]) == 4 else 2000 + int(found[4])
            last = max(date(year, month, day) for month, day in orders)
            return _phrase(last, last, Anchor.DATED, n + 1) if year in _YEARS else None
        readings = (self._in_month(month, day, n + 1) for month, day in orders)
        return max(readings, key=lambda reading: reading.last).replace(needs_lead=True)

    def _bare_number(self, n: int) -> TimePhrase | None:
        """Read "2030" or "the 15th"."""
        word = self._at(n)
        if not self._stands_alone(n + 1):
            return None
        if year := _year(word):
            whole = _phrase(date(year, 1, 1), date(year, 12, 31), Anchor.DATED, n + 1)
            return whole.replace(needs_lead=True)
        if word[-1].isdigit() or not (number := _day_number(word)):
            return None
        days = (self._today + ahead * _DAY for ahead in range(62))
        day = next(day for day in days if day.day == number)
        return _phrase(day, day, Anchor.CYCLIC, n + 1).replace(needs_lead=True)

    def _in_month(self, month: int, day: int | None, end: int) -> TimePhrase:
        """Return a month or a day of it, in the year that follows at `end` or else the next one."""
        after = end + (self._at(end) in (",", "de"))
        years, anchor = range(self._earliest.year, self._earliest.year + 2), Anchor.YEARLESS
        if re.fullmatch(r"(?:1\d|2[1-9])\d\d", self._at(after)):
            raise ValueError("another century")
        if year := _year(self._at(after)):
            years, anchor, end = range(year, year + 1), Anchor.DATED, after + 1
        elif self._at(end) in ("this", "next", "last") and self._at(end + 1) == "year":
            year = self._today.year + ("last", "this", "next").index(self._at(end)) - 1
            years, anchor, end = range(year, year + 1), Anchor.DEICTIC, end + 2
        for year in years:
            found = _month(year, month, anchor, end)
            if day:
                found = found.replace(first=date(year, month, day), last=date(year, month, day))
            if found.last >= self._earliest:
                break
        return found

    def _relative_weekday(self, weekday: int, step: int, end: int) -> TimePhrase:
        """Return this, last or next Friday. "Next Friday" is taken to be next week's."""
        since_monday = self._today.weekday()
        if step > 0:
            return self._day(7 + weekday - since_monday, end)
        return self._day((weekday - since_monday) % 7 + 7 * step, end)

    def _season(self, anchor: Anchor, end: int) -> TimePhrase:
        """Return the coming year, within which any season is over in either hemisphere."""
        return _phrase(self._today, self._today + _YEAR, anchor, end).replace(vague=True)

    def _day(self, ahead: int, end: int) -> TimePhrase:
        return _phrase(day := self._today + ahead * _DAY, day, Anchor.DEICTIC, end)

    def _period(self, unit: str, step: int, anchor: Anchor, end: int) -> TimePhrase:
        """Return the calendar period that the day of writing is in, or one `step` away."""
        today = self._today
        if unit == "sprint":
            return _phrase(today, today + _LONGEST_SPRINT, anchor, end).replace(vague=True)
        if unit in _MONTHS_IN:
            length = _MONTHS_IN[unit]
            start = (today.year * 12 + today.month - 1) // length * length + step * length
            first, following = (date(m // 12, m % 12 + 1, 1) for m in (start, start + length))
            return _phrase(first, following - _DAY, anchor, end)
        if unit == "day":
            return _phrase(today, today, anchor, end)
        sunday = today + (_SUNDAY - today.weekday() + 7 * step) * _DAY
        first = sunday - (1 if unit == "weekend" else _SUNDAY) * _DAY
        if today == sunday and unit != "weekend":
            sunday += 7 * _DAY  # on a Sunday, "this week" may be the one that is about to start
        return _phrase(first, sunday, anchor, end)

    def _count(self, n: int) -> tuple[int, int]:
        """Return the number in "a couple of", "3 more" or the like, or 0, and where it ends."""
        count, counts = 0, self._lists.counts
        while (word := self._at(n)) in counts or (word.isdecimal() and len(word) < 4):
            count, n = counts.get(word) or int(word), n + 1
        return count, n + (self._at(n) in ("of", "more"))

    def _one(self, n: int) -> TimePhrase | None:
        """Read the unit in "the next week", or the vaguer one in "the coming weeks"."""
        several = self._at(n).endswith("s")
        last = self._shifted(self._at(n), self._lists.counts["several"] if several else 1)
        if last is None:
            return None
        return _phrase(self._today, last, Anchor.DEICTIC, n + 1).replace(vague=several)

    def _shifted(self, unit: str, count: int) -> date | None:
        """Return the day that lies `count` units away, or None if the word is no unit."""
        unit = unit.removesuffix("s")
        if unit in ("hour", "hr"):
            return (self._now + timedelta(hours=count)).date()
        if unit in _DAYS_IN:
            return self._today + count * _DAYS_IN[unit] * _DAY
        if unit not in _MONTHS_IN:
            return None
        months = self._today.year * 12 + self._today.month - 1 + count * _MONTHS_IN[unit]
        last = _month(months // 12, months % 12 + 1, Anchor.DATED, 0).last
        return last.replace(day=min(self._today.day, last.day))


@cache
def _first_words() -> frozenset[str]:
    """Return every word with which a reader's phrase can start, other than those in digits."""
    lists = time_words()
    return frozenset(("day", "week", "weekend", "in", *_POINTERS, *_QUARTERS)).union(
        _ENDS_OF,
        _PARTS,
        lists.days,
        lists.counts,
        lists.weekdays,
        lists.holidays,
        lists.seasons,
        lists.months,
    )


def _phrase(first: date, last: date, anchor: Anchor, end: int) -> TimePhrase:
    return TimePhrase(first=first, last=last, anchor=anchor, end=end)


def _month(year: int, month: int, anchor: Anchor, end: int) -> TimePhrase:
    following = date(year + month // 12, month % 12 + 1, 1)
    return _phrase(date(year, month, 1), following - _DAY, anchor, end)


def _year(word: str) -> int | None:
    return int(word) if len(word) == 4 and word.isdecimal() and int(word) in _YEARS else None


def _day_number(word: str) -> int | None:
    """Return the day in "15" or "15th", or the last one in "12-15"."""
    found = re.fullmatch(r"(?:\d\d?-)?(\d\d?)(?:st|nd|rd|th|er)?", word)
    return int(found[1]) if found and 1 <= int(found[1]) <= 31 else None
