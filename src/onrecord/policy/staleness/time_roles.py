"""Decides what each time in a statement is to it: its end, its occasion, or neither.

A time limits a statement only on positive evidence. History ("was down until 3 May"), a beginning
("from Monday"), a routine ("Monday through Friday") and a rule about dates ("tasks due today are
red") all last.
"""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from enum import Enum, auto
from itertools import pairwise

from onrecord.model.value import Value
from onrecord.policy.staleness.moods import Tense, mood_words, tense_of
from onrecord.policy.staleness.time_cues import may_name_time, time_words
from onrecord.policy.staleness.time_phrases import Anchor, PhraseReader, TimePhrase
from onrecord.policy.staleness.time_statements import Statement

_RANGE_MARKS = ("to", "-", "–", "—", "until", "till", "through", "thru")
_COPULAS = ("is", "are", "it's", "be")
# An order that ends on a day just past was copied in late. It does not mean next year's.
_COPIED_LATE = timedelta(days=60)
_RECENT = timedelta(days=366)
_LONG = timedelta(days=300)
_MOST_WORDS = 100  # more are no sentence, and would take quadratic time


class Role(Enum):
    """What a time is to a statement."""

    END = auto()  # it holds until then
    OCCASION = auto()  # it is about that day or period, which is not over yet
    MENTION = auto()  # it lasts, but the time's date is worth showing


class TimeUse(Value):
    """One time in a statement, with its words."""

    role: Role
    phrase: TimePhrase
    words: str
    bare: bool = False  # its clause is nothing but the limit: "This week only."


def times_in(statement: Statement, now: datetime) -> Iterator[TimeUse]:
    """Yield the times that limit a statement written at `now`, or that are worth resolving."""
    if (text := " ".join(statement.words)).isascii() and not may_name_time(text):
        return
    words, steers = statement.words, statement.has_destination
    if len(words) > _MOST_WORDS or (statement.has({"?", *mood_words().examples}) and not steers):
        return
    reader = PhraseReader(words, now, now.date() - _COPIED_LATE * (steers or statement.is_order))
    n, before = 0, None
    while n < len(words):
        if not (phrase := reader.phrase_at(n) or _stay_at(statement, reader, n)):
            n += 1
            continue
        if use := _TimeInContext(statement, n, phrase, now.date()).use(before):
            yield use
        n, before = phrase.end, phrase


def _stay_at(statement: Statement, reader: PhraseReader, n: int) -> TimePhrase | None:
    """Read the length in "away for two weeks". That in "kept for 30 days" is a rule's."""
    at = statement.at
    if at(n - 1) != "for" or not (span := reader.span_at(n)):
        return None
    if statement.recurs or statement.is_conditional or at(span.end) in ("a", "per", "every"):
        return None
    further = not {"another", "more"}.isdisjoint(statement.words[n : span.end])
    of_itself = at(n - 2) == "valid" and (at(n - 3) in ("", "(") or at(0) in ("this", "that"))
    someone = statement.has(time_words().absences) or at(0) in ("i'm", "we're", "i'll", "we'll")
    stays = someone and tense_of(statement.words[:n]) in (Tense.PRESENT, Tense.FUTURE)
    return span if further or of_itself or stays else None


class _TimeInContext:
    """A time phrase in a statement, with the word that introduces it and the tense of its verb."""

    def __init__(self, statement: Statement, start: int, phrase: TimePhrase, today: date) -> None:
        self._text, self._start, self._phrase, self._today = statement, start, phrase, today
        self._lists, self._moods = time_words(), mood_words()
        self._own = statement.words[start : phrase.end]
        self._at = statement.lead_of(start)
        self._lead, self._next = statement.at(self._at), statement.at(phrase.end)
        self._leading = frozenset(statement.words[max(self._at, 0) : start])
        self._tense = statement.tense_at(self._at, phrase.end)
        self._clause = statement.words[slice(*statement.clause_around(self._at, phrase.end))]

    def use(self, before: TimePhrase | None) -> TimeUse | None:
        """Return how the time is used, if that matters. `before` is the time before it, if any."""
        if not (role := self._role(before)):
            return None
        bare, words = self._is_bare(), " ".join(self._own).removesuffix("'s")
        rest = self._text.words[self._phrase.end + 1 :]
        if self._next == ")" and not bare and any(word.isalpha() for word in rest[:1]):
            role = Role.MENTION  # "Bo (away until Friday) owns billing"
        return TimeUse(role=role, phrase=self._phrase, words=words, bare=bare)

    def _role(self, before: TimePhrase | None) -> Role | None:
        text, phrase = self._text, self._phrase
        deictic = phrase.anchor is Anchor.DEICTIC
        joins = self._lead in _RANGE_MARKS or (self._lead == "and" and text.has(["between"]))
        opening = before if before and before.end == self._at and joins else None
        if opening or self._is_run_of_days() or self._is_until():
            if self._ends(opening):
                return Role.END
        elif deictic and self._is_about_dates():
            return None
        elif not self._lasts_beyond() and self._is_occasion():
            return Role.END if self._is_only() else Role.OCCASION
        return Role.MENTION if deictic and not text.is_conditional else None

    def _is_run_of_days(self) -> bool:
        """Return whether it is written as in "10-15 November"."""
        halves = (word.split("-") for word in self._own)
        return any(len(pair) == 2 and len(pair[0]) < 3 and pair[0].isdigit() for pair in halves)

    def _is_until(self) -> bool:
        """Return whether the words before the time make it the end of something."""
        lead, lists, anchor = self._lead, self._lists, self._phrase.anchor
        if lead == "to":
            return self._text.at(self._at - 1) in {"up", *lists.validity}
        if lead in ("for", "over", "during", "within") and anchor is Anchor.DEICTIC:
            return self._own[0] not in ("this", *lists.days) and self._phrase.first <= self._today
        if lead in lists.ending:
            # "The fiscal year ends on 31 March" and "tokens expire in 30 days" come round again.
            once = anchor in (Anchor.DATED, Anchor.DEICTIC) or self._text.has(lists.one_off)
            return once or (lead.startswith("expir") and anchor is Anchor.YEARLESS)
        if lead == "before" and self._text.at(0) in ("don't", "no"):
            return anchor is not Anchor.CYCLIC
        return lead in lists.until

    def _ends(self, opening: TimePhrase | None) -> bool:
        """Return whether "until" this time ends the statement. `opening` starts a range."""
        text, phrase, lists = self._text, self._phrase, self._lists
        if phrase.anchor is Anchor.DATED:
            return self._ends_on_its_date()
        if phrase.anchor is Anchor.DEICTIC:
            ahead = phrase.first > self._today or self._tense is not Tense.PAST
            # "After a failure, wait for the next two days"
            in_rule = text.is_conditional and self._text.at(self._start - 1) == "the"
            return ahead and phrase.last >= self._today and not (in_rule or text.describes_program)
        if self._tense is Tense.PAST or text.recurs:
            return False
        if phrase.anchor is Anchor.YEARLESS:
            is_season = opening and (phrase.first != phrase.last or text.has(["year"]))
            return not is_season or text.is_personal or text.has(lists.absences | lists.one_off)
        if opening and opening.anchor is Anchor.CYCLIC:
            return text.has(lists.one_off)  # "I'm in Monday through Thursday" is any week
        return text.has_destination or not (text.is_conditional or text.is_general(self._at + 1))

    def _ends_on_its_date(self) -> bool:
        """Return whether an end with a year is neither history nor a product's lifetime."""
        text, phrase, lists = self._text, self._phrase, self._lists
        stated = not lists.validity.isdisjoint(self._clause)
        held = text.has(lists.absences | lists.passing | (self._moods.states - {"extended"}))
        is_lifetime = not lists.about_an_end.isdisjoint(self._clause)
        if is_lifetime and not (stated or held or text.is_order or text.has_destination):
            return False
        if phrase.last >= self._today:
            return True
        recent_day = phrase.first == phrase.last and self._today - phrase.last < _RECENT
        holds = stated or recent_day or text.is_order or self._tense is not Tense.UNMARKED
        return holds and self._tense not in (Tense.PAST, Tense.SCHEDULED)

    def _lasts_beyond(self) -> bool:
        """Return whether the time is when something lasting began, or begins."""
        text, lists = self._text, self._lists
        if self._lead in lists.onset or (self._lead, text.at(self._at - 1)) == ("of", "as"):
            return True
        if self._tense is Tense.PAST:
            return True
        if self._is_only():
            return False
        done = any(w in self._moods.states and a in ("the", "a") for w, a in pairwise(text.words))
        if done and self._phrase.first <= self._today and not text.has(["need"]):
            return True  # "fixed the leak today"
        begins = text.has(lists.changing | lists.anniversaries) or text.at(0) == "new"
        is_just_when = self._lead in _COPULAS and not text.has(lists.anniversaries)
        return begins and not is_just_when and not text.has(lists.one_off | lists.occasions)

    def _is_occasion(self) -> bool:
        """Return whether the statement is about this time, and so is over with it."""
        text, phrase, lists = self._text, self._phrase, self._lists
        if phrase.needs_lead and self._leading.isdisjoint({"on", "in", "for", *lists.deadline}):
            return False
        if phrase.anchor is not Anchor.CYCLIC and self._is_only() and text.has_destination:
            return True
        if phrase.last < self._today:
            return False
        if phrase.anchor is Anchor.DEICTIC:
            return self._is_only() or self._is_passing()
        general = text.recurs or text.is_conditional or text.is_general(self._at + 1)
        if general or text.has(lists.about_an_end | self._moods.obliging):
            return False
        if phrase.anchor is Anchor.CYCLIC:
            planned = text.has(lists.one_off) or (text.is_personal and self._tense is Tense.FUTURE)
            return planned and not text.is_order
        return self._is_appointment() or (self._is_only() and text.is_order)

    def _is_appointment(self) -> bool:
        """Return whether a date is that of an event, an absence or a deadline, and no stamp."""
        text, lists = self._text, self._lists
        one_day, dated = (
            self._phrase.first == self._phrase.last,
            self._phrase.anchor is Anchor.DATED,
        )
        if self._lead in lists.deadline and one_day and (text.is_order or dated):
            return True
        events = lists.one_off | lists.occasions
        said_of_it = self._lead in {
            *_COPULAS,
            *events,
            *lists.returning,
            "for",
            "to",
            "due",
            "place",
        }
        if one_day and text.has(events | lists.returning) and said_of_it:
            return self._phrase.last > self._today or self._lead in _COPULAS
        placed = not self._leading.isdisjoint(("on", "in", "during", *lists.absences))
        away = text.has(lists.absences) and (one_day or dated)
        return placed and (away or (one_day and dated and text.has(self._moods.states)))

    def _is_passing(self) -> bool:
        """Return whether a statement with "today", "next week" or the like is about just then."""
        text, lists, tense = self._text, self._lists, self._tense
        is_listed = text.at(self._start - 1) in (",", "(") and self._next == ","
        if is_listed or text.has(("always", "never", "forever", "permanently")):
            return False
        is_year = self._phrase.last - self._phrase.first > _LONG
        if self._own[0] not in ("today", "today's") and self._next != ":" and not is_year:
            particular = text.is_personal or text.has_destination or tense is not Tense.UNMARKED
            return particular or not text.is_general(self._at + 1)
        # "Today" also means "nowadays", and a heading covers notes of any kind.
        is_topic = self._own == ["today"] and (self._start == 0 or self._next in _COPULAS)
        present = tense is Tense.PRESENT
        return (
            tense is Tense.FUTURE
            or self._lead in (*_COPULAS, "for", *lists.deadline)
            or text.has(lists.absences | lists.passing)
            or (present and any(w.endswith("ing") or w in self._moods.states for w in text.words))
            or (present and text.is_personal and self._next not in _COPULAS)
            or (text.has(lists.one_off | lists.occasions) and not is_topic)
            or (text.is_order and not is_year)
        )

    def _is_about_dates(self) -> bool:
        """Return whether a word such as "today" stands for any day on which a rule is applied."""
        text, at = self._text, self._at
        any_day = self._own[0].removesuffix("'s") in self._lists.days and not text.is_personal
        if text.describes_program or (any_day and text.is_conditional):
            return True
        if self._own[0] in self._lists.days and text.at(self._start - 1) in ("the", "a"):
            return True  # "the Tomorrow theme"
        if self._lead in _COPULAS and "default" in text.words[:at]:
            return True
        if self._own[-1].endswith("'s"):
            return self._next in ("date", "timestamp", "log", "file", "note", "entry")
        if self._lead in self._lists.governing and self._tense is not Tense.SCHEDULED:
            return text.at(at - 1) != "as"
        near = text.words[max(at - 3, 0) : self._start]
        restricts = not {"that", "which", "whose", "where"}.isdisjoint(near)
        if self._lead == "due" and tense_of(text.words[:at]) is Tense.UNMARKED:
            restricts = restricts or text.at(at - 1).endswith("s")  # "tasks due today"
        return any_day and restricts

    def _is_only(self) -> bool:
        at, start = self._text.at, self._start
        before = at(start - 2) if at(start - 1) in ("for", "in", "on", "during") else at(start - 1)
        return not {before, self._next}.isdisjoint(("only", "just", "temporarily"))

    def _is_bare(self) -> bool:
        """Return whether the time's clause holds nothing else, so that it limits its neighbours."""
        lists = self._lists
        rest = set(self._clause) - set(self._own) - lists.about_a_limit
        rest -= lists.until | lists.ending | lists.validity | lists.between
        alone = len(self._clause) + 2 >= len(self._text.words) or self._next == ")"
        return alone and not any(word.isalpha() for word in rest)
