"""Splits a text into statements, and gives the traits of each that bear on how long it holds."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from onrecord.language.sentences import split_sentences
from onrecord.policy.staleness.moods import Tense, is_order, mood_words, tense_of
from onrecord.policy.staleness.time_cues import time_words

# Code and short quotations are about words, and not about days.
_CITED = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]{1,24}\"|~~[^~\n]*~~", re.DOTALL)
_WORD = re.compile(r"\w+://[^\s,;)]*|[^\W_]+(?:[./:'@_+-][^\W_]+)*|[^\w\s*'\"#>]")
_PLAIN = str.maketrans("’“”", '\'""')
_PAUSES = frozenset(",:()[]—–-|")
_SUBJECTS = frozenset(("i", "i'm", "i'll", "we", "we're", "we'll", "my", "our", "the", "he", "she"))
_JOINTS = frozenset((";", ",", "and", "but", "so", "who", "which"))
_VERB_REACH = 12


class Statement:
    """One sentence or independent clause, as lower-case words and marks."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self._lists, self._moods = time_words(), mood_words()

    def at(self, n: int) -> str:
        """Return word `n`, or "" if there is none."""
        return self.words[n] if 0 <= n < len(self.words) else ""

    def has(self, words: Iterable[str]) -> bool:
        """Return whether it has any of these words."""
        return not self._distinct.isdisjoint(words)

    @cached_property
    def is_order(self) -> bool:
        """Whether any of its clauses is in the imperative."""
        return any(is_order(self.words[n + 1 :]) for n in (-1, *self._pauses))

    @cached_property
    def has_destination(self) -> bool:
        """Whether it names an address, a URL, a host or an account."""
        return any(map(_is_destination, self.words))

    @cached_property
    def recurs(self) -> bool:
        """Whether it says that it comes round again: "usually", "of each month"."""
        cycles = {*self._lists.cycles, *self._lists.weekdays, *self._lists.months}
        pairs = pairwise(self.words)
        each = any(one in ("each", "every", "per") and other in cycles for one, other in pairs)
        return each or self.has(self._lists.recurring)

    @cached_property
    def is_conditional(self) -> bool:
        """Whether it applies each time that something happens."""
        return self.has(self._moods.conditional) or self.at(0) == "after"

    @cached_property
    def is_personal(self) -> bool:
        """Whether it is about the writer."""
        return self.has(self._moods.speakers)

    @cached_property
    def describes_program(self) -> bool:
        """Whether it says what a program does with dates: "The dashboard shows ..."."""
        pairs = pairwise(["", *self.words])
        does = any(w in self._lists.displaying and b not in self._moods.small for b, w in pairs)
        return does and not (self.is_personal or self.has_destination or self.has(["only"]))

    def is_general(self, end: int) -> bool:
        """Return whether its first words are about things of a kind: "Forms can be sent"."""
        subject = next((w for w in self.words[:2] if w.isalpha() and w.endswith("s")), None)
        if not subject or self.at(0) in self._moods.small or subject in self._moods.small:
            return False
        verbs = self.words[self.words.index(subject) + 1 : end]
        passive = any(w.endswith("ed") or w in ("held", "kept", "due", "open") for w in verbs)
        is_state = not self._moods.states.isdisjoint(verbs)
        return "can" in verbs or "may" in verbs or ("are" in verbs and passive and not is_state)

    def lead_of(self, start: int) -> int:
        """Return the index of the word that introduces a time, past any time of day."""
        at, between = start - 1, self._lists.between
        while (word := self.at(at)) in between or _is_clock_time(word, self.at(at + 1)):
            at -= 1 + (word == "including" and self.at(at - 1) == "and")
        return at - (word == "after" and self.at(at - 1) in self._lists.until)

    def clause_around(self, first: int, end: int) -> tuple[int, int]:
        """Return the start and the end of the clause that holds these words."""
        begin = max((n + 1 for n in self._pauses if n < first), default=0)
        return begin, min((n for n in self._pauses if n >= end), default=len(self.words))

    def tense_at(self, lead: int, end: int) -> Tense:
        """Return the tense of the verb that the time from `lead` to `end` goes with."""
        begin, clause_end = self.clause_around(lead, end)
        own, following = self.words[begin : lead + 1], self.words[end:]
        if is_order(own):
            return Tense.PRESENT
        if (tense := tense_of(own)) is not Tense.UNMARKED:
            return tense
        if not self._lists.validity.isdisjoint(own):
            return Tense.PRESENT
        if lead - begin > 1:
            return tense_of(self.words[end:clause_end])
        # The time comes first or stands apart, so its verb is the next one, or else the last.
        if is_order(following):
            return Tense.PRESENT
        tenses = (tense_of(following[:n]) for n in range(3, _VERB_REACH))
        return next((t for t in tenses if t is not Tense.UNMARKED), tense_of(self.words[:begin]))

    @cached_property
    def _distinct(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def _pauses(self) -> list[int]:
        return [n for n, word in enumerate(self.words) if word in _PAUSES]


def statements_in(text: str) -> Iterator[Statement]:
    """Yield each sentence, or each clause of it that has a subject of its own."""
    plain = _CITED.sub(_kept_of_citation, text.translate(_PLAIN))
    if ". " in plain:
        # The stop of "Nov. 15" and of "bis 15. November" ends no sentence.
        plain = re.sub(r"(?:bis|zum) \d\d?\.(?= )|\b\w{3,4}\.(?= \d)", _without_stop, plain)
    for sentence in split_sentences(plain):
        # Some people write a fact on each line.
        for line in re.split(r"\n(?=[A-Z(])", sentence) if "\n" in sentence else [sentence]:
            words = _WORD.findall(_respelled(line.lower()))
            parts = _independent(words[words[:1] in (["-"], ["•"]) :])
            yield from map(Statement, filter(None, parts))


def _without_stop(found: re.Match[str]) -> str:
    stem = found[0][:-1]
    return stem if " " in stem or stem.lower() in time_words().months else found[0]


def _respelled(line: str) -> str:
    """Return a lower-case line with one spelling for the phrases that have several."""
    line = line.replace("mid-", "mid ").replace("end-of-", "end of ")
    if "–" in line or " - " in line:
        line = re.sub(r"(?<![\d-])(\d\d?) ?[–-] ?(\d\d?)\b(?![/.:-]\d)", r"\1-\2", line)
    if "from " in line or "between " in line:
        days = r"(?:from|between) (?:the )?(\d\d?)(?:\w\w)? (?:to|and) (?:the )?(\d\d?)(?![\d:])"
        line = re.sub(days, r"\1-\2", line)
    if "end" in line:
        period_end = r"\b(week|month|quarter|year)(?:'s |-| (?=end\b(?! *\w)))end\b"
        line = re.sub(period_end, r"end of \1", line)
    return line.replace("the new year", "the new-year")


def _independent(words: list[str]) -> Iterator[list[str]]:
    """Split a sentence where another subject starts, unless a time at its front covers it all."""
    finite, start = mood_words().finite, 0
    fronted = not time_words().until.isdisjoint(words[:2])
    if not fronted and words[:1] not in (["for"], ["this"], ["today"]):
        for n, (word, following) in enumerate(pairwise(words)):
            if word not in _JOINTS:
                continue
            has_verb = not finite.isdisjoint(words[start:n]) or words[start] in _SUBJECTS
            joins = word in ("and", "but", ",") and following in _SUBJECTS and has_verb
            joins = joins and (following != "the" or word == "but")
            goes_on = word in ("and", "but") and not finite.isdisjoint(words[n + 2 : n + 8])
            after_comma = words[n - 1] == "," and (goes_on or word in ("so", "who", "which"))
            if word == ";" or joins or after_comma:
                yield words[start:n]
                start = n + 1
    yield words[start:]


def _kept_of_citation(cited: re.Match[str]) -> str:
    """Return a date or an address that stands in quotes or as code, and else a plain noun."""
    inner = cited[0].strip('`"')
    is_date = len(inner) == len("2027-01-15") and inner.replace("-", "").isdecimal()
    return inner if is_date or ("@" in inner or "://" in inner) > (" " in inner) else "thing"


def _is_clock_time(word: str, following: str) -> bool:
    digits = word.removesuffix("am").removesuffix("pm")
    is_number = digits.replace(":", "").isdecimal() and len(digits) <= len("23:59:59")
    return is_number and (digits != word or ":" in word or following in ("am", "pm", "o'clock"))


def _is_destination(word: str) -> bool:
    if word[:1].isdecimal():
        return (word.isdecimal() and len(word) > 6) or word.count(".") == 3 or "@" in word
    is_account = len(word) > 14 and word[2:4].isdecimal()
    return "@" in word[1:] or "://" in word or word.count(".") > 1 or is_account
