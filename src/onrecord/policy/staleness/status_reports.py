"""Tells a report of how one thing stands from any other use of a status word.

Rules, manuals and checklists are full of such words, so the default is that a clause reports
nothing. It does only in one of three shapes:

- a main clause about a particular thing: "The release is blocked";
- a headline or a label's value: "PR 12 awaiting review", "Status: pending";
- an open box that belongs to one piece of work, and not to a list that is used again.
"""

import itertools
import re
from collections.abc import Sequence

from onrecord.policy.staleness.clauses import LABEL_ENDS, Clause
from onrecord.policy.staleness.moods import is_order, mood_words
from onrecord.policy.staleness.stances import Stance
from onrecord.policy.staleness.status_words import StatusVocabulary, grammar

FOR_NOW = frozenset(("still", "yet", "currently", "again", "today", "temporarily", "since"))

_LONGEST_HEADLINE_SUBJECT = 6
_LONGEST_VALUE = 3
_ARTICLES = frozenset(("the", "a", "an"))
_PARTICULAR = re.compile(r"#\d|\b[A-Z]{2,}-\d|\d{4}-\d\d-\d\d|(?<!\w)@\w|\bv?\d+\.\d")


class SentenceInContext:
    """The clauses of one sentence, with the text around it that bears on what they do."""

    def __init__(
        self, clauses: Sequence[Clause], passage: str, above: str, vocabulary: StatusVocabulary
    ) -> None:
        """`above` is the heading and the lead-in that the passage stands under."""
        self._clauses, self._passage, self._vocabulary = clauses, passage, vocabulary
        self._above = re.findall(r"[\w']+", above.lower())
        self._lists, self._moods = grammar(), mood_words()

    def reports(self, clause: Clause, stance: Stance, *, has_ticked_box: bool) -> bool:
        """Return whether the status that a clause gives is said of one thing, as it is now."""
        words = clause.words
        if not words[stance.start].isascii() and words[stance.start].isalpha():
            return True  # the shapes are those of English
        if stance.word == "[ ]":
            return self._is_task(clause, has_ticked_box=has_ticked_box)
        if self.is_supposed(clause) or self._is_legend(clause):
            return False
        if stance.subject_end and words[stance.subject_end - 1] in self._lists.present:
            stance = stance.replace(subject_end=stance.subject_end - 1)
        lead = words[stance.subject_end : stance.start + 1]
        if not self._lists.present.isdisjoint(lead) or not self._moods.finite.isdisjoint(lead):
            return self._is_main_clause(clause, stance)
        return self._is_headline(clause, stance)

    def is_supposed(self, clause: Clause) -> bool:
        """Return whether a clause follows a condition or is given as an example."""
        before = self._clauses[: self._clauses.index(clause)]
        supposing = self._moods.conditional | self._moods.examples
        if any(c.opener in supposing or not supposing.isdisjoint(c.words[:2]) for c in before):
            return True
        fronted = (c for c in before if c.closer == "," and c.words[0] in self._lists.prepositions)
        circumstance = any(not self._lists.circumstances.isdisjoint(c.words) for c in fronted)
        return circumstance or clause.opener == "means" or clause.words[0] in supposing

    def is_general(self, subject: Sequence[str]) -> bool:
        """Return whether a subject is any thing of a kind: "a task", "nothing", "you"."""
        return bool(subject) and subject[0] in self._lists.indefinite

    def _is_main_clause(self, clause: Clause, stance: Stance) -> bool:
        words, lists = clause.words, self._lists
        subject = _without_hedge(words[: stance.subject_end])
        for_now = not FOR_NOW.isdisjoint(words)
        if clause.opener == "while" and not (clause.first or for_now):
            return False
        if clause.opener in lists.relative and not for_now:
            return False
        if (clause.opener, words[0]) == ("so", "that") or self._is_embedded(subject):
            return False
        if not subject and clause.opener in ("and", "but", ",") and self._follows_rule(clause):
            return False
        if for_now:
            return subject[:1] not in (["you"], ["any"], ["each"], ["every"])
        is_fault = stance.word in lists.faults
        if clause.closer in ("when", "whenever", "while", "once") and not is_fault:
            return False
        return not self.is_general(subject) and not _is_barred_kind(clause, stance, subject)

    def _is_embedded(self, subject: list[str]) -> bool:
        """Return whether what stands before the verb is more than a subject.

        So it is in "ensure nothing is", "the reason the run is" and "the jobs that are".
        """
        lists, moods = self._lists, self._moods
        if subject[-1:] in (["that"], ["or"]) and len(subject) > 1:
            return True
        if not lists.embedding.isdisjoint(subject) or not moods.obliging.isdisjoint(subject):
            return True
        if not lists.present.isdisjoint(set(subject) - {"'s", "have", "has"}):
            return True
        if "any" in subject or not lists.supposing.isdisjoint(set(subject) - {"may"}):
            return True
        for before, word in itertools.pairwise(subject):
            starts_another = word in _ARTICLES or word in lists.indefinite - {"you"}
            if starts_another and before not in moods.small and before not in ("all", "half"):
                return True
        return len(subject) > 2 and _is_verb(subject[0]) and subject[-1] in lists.pronouns

    def _follows_rule(self, clause: Clause) -> bool:
        """Return whether a clause borrows its subject from a rule before it."""
        before = self._clauses[max(self._clauses.index(clause) - 1, 0)]
        modal = not self._lists.supposing.isdisjoint(before.words)
        return modal or self.is_general(before.words) or is_order(before.words)

    def _is_headline(self, clause: Clause, stance: Stance) -> bool:
        """Return whether a clause without "is" or "has" gives a status as notes do."""
        words, lists = clause.words, self._lists
        subject, term = words[: stance.subject_end], words[stance.start]
        if self._is_quoted(clause, stance.start) or self._is_listed(clause):
            return False
        if term in lists.crosses:
            # In front of a line it means "do not", and in a table "does not have".
            about = [*subject, *self._labels_before(clause)]
            return term == words[-1] and not lists.monitored.isdisjoint(about)
        if term == "todo":
            return words == [term] and self._is_shouted_or_label(clause)
        following = words[stance.start + 1 : stance.start + 3]
        before_plural = term == "pending" and "".join(following[:1]).endswith("s")
        if before_plural and (subject or not self._moods.small.issuperset(following[1:])):
            return False  # "pending migrations run at startup"
        if not subject:
            if term == "awaits" or clause.opener == "[":
                return len(words) == 1  # "[WIP]", and not the text of a link
            is_aside = clause.opener in (",", "(", "and", "while", "but") and not clause.first
            return not (is_aside and (self._is_about_kinds(clause) or clause.opener == "while"))
        if subject[0] in lists.prepositions or following[:1] == ["this"]:
            return False
        has_verb = term == "awaits" or not FOR_NOW.isdisjoint(words)
        if has_verb and not is_order(subject) and not _is_verb(subject[0], ending="s"):
            return self._is_main_clause(clause, stance) and "that" not in subject
        plain = self._moods.finite.isdisjoint(subject) and subject[-1] not in self._moods.small
        plain = plain and _ARTICLES.isdisjoint(subject) and not self.is_general(subject)
        acts = _is_verb(subject[0]) and subject[0] not in lists.aspects | lists.monitored
        acts = acts or (len(subject) > 1 and _is_verb(subject[0], ending="s"))
        return plain and not acts and len(subject) <= _LONGEST_HEADLINE_SUBJECT

    def _is_about_kinds(self, clause: Clause) -> bool:
        """Return whether the clause before a bare status is an order or describes a function."""
        before = self._clauses[self._clauses.index(clause) - 1].words
        describes = len(before) > 1 and _is_verb(before[0], ending="s")
        return describes or self.is_general(before) or (is_order(before) and clause.opener != "(")

    def _is_listed(self, clause: Clause) -> bool:
        """Return whether a status is one of several that are named as possible values."""
        values = [
            c for c in self._clauses if len(c.words) <= _LONGEST_VALUE and self._terms(c.words)
        ]
        terms = [term for value in values for term in self._terms(value.words)]
        is_choice = "or" in clause.words and len(clause.words) <= 2 * _LONGEST_VALUE
        return is_choice or (clause in values and len(values) > 1 and len(set(terms)) > 1)

    def _terms(self, words: list[str]) -> list[object]:
        """Return the phase of each status term among these words."""
        vocabulary = self._vocabulary
        starts = (n for n, word in enumerate(words) if word in vocabulary.openers)
        found = filter(None, (vocabulary.term_at(words, n) for n in starts))
        return [term.phase for term, _ in found if term.phase and not term.verb]

    def _is_legend(self, clause: Clause) -> bool:
        """Return whether a clause explains a value, an error or a symptom."""
        labels = [*self._labels_before(clause), *self._above]
        if not self._lists.legends.isdisjoint(labels):
            return True
        for label in (c for c in self._clauses[:-1] if c.closer in LABEL_ENDS):
            first, *more = label.words
            is_code = first.endswith(("error", "exception")) or re.fullmatch(r"[45]0\d", first)
            is_value = self._is_quoted(label, 0) and self._terms(label.words)
            if not more and (is_value or (is_code and label is not clause)):
                return True
        return False

    def _is_task(self, box: Clause, *, has_ticked_box: bool) -> bool:
        """Return whether an open box is a piece of work, and not a line of a standing checklist."""
        lists, place = self._lists, self._clauses.index(box)
        heading = [*self._above, *self._labels_before(box), *box.words[:-1]]
        if not lists.checklists.isdisjoint(heading):
            return False
        item = self._passage[box.starts[-1] :]
        if has_ticked_box or not lists.agendas.isdisjoint(heading) or _PARTICULAR.search(item):
            return True
        words = next((clause.words for clause in self._clauses[place + 1 :]), [])
        return is_order(words) and words[0] not in lists.routine

    def _is_shouted_or_label(self, clause: Clause) -> bool:
        """Return whether "todo" marks work, and does not name a program's type or route."""
        start = clause.starts[0]
        in_path = self._passage[max(start - 1, 0) : start] == "/"
        return not in_path and (self._passage[start : start + 4] == "TODO" or clause.closer == ":")

    def _is_quoted(self, clause: Clause, n: int) -> bool:
        return self._passage[clause.starts[n] : clause.starts[n] + 1] in ("`", '"', "“")

    def _labels_before(self, clause: Clause) -> list[str]:
        """Return the words of the labels before a clause, as an import puts headings there."""
        before = self._clauses[: self._clauses.index(clause)]
        ends = [n for n, label in enumerate(before) if label.closer in LABEL_ENDS - {"("}]
        labels = before[: ends[-1] + 1] if ends else ()
        return [word for label in labels for word in (label.opener, *label.words)]


def _is_barred_kind(clause: Clause, stance: Stance, subject: list[str]) -> bool:
    """Return whether it says what is never let through: "Direct pushes are blocked"."""
    lists = grammar()
    if stance.word not in lists.barring or not subject or subject[0] in mood_words().small:
        return False
    is_plural = not {"are", "stay", "remain"}.isdisjoint(clause.words[: stance.start])
    qualified = len(subject) > 1 or clause.closer in ("until", "before")
    waits = "on" in clause.words[stance.start :][:2] or any(word.isdigit() for word in subject)
    return not waits and qualified and (is_plural or subject[0].endswith("ing"))


def _without_hedge(subject: list[str]) -> list[str]:
    """Return a subject without an opening such as "I think" or "note that"."""
    hedges = [n for n, word in enumerate(subject[:4]) if word in grammar().hedging]
    rest = subject[hedges[-1] + 1 :] if hedges else subject
    return rest[1:] if hedges and rest[:1] == ["that"] else rest


def _is_verb(word: str, ending: str = "") -> bool:
    stem = word.removesuffix(ending)
    is_noun = ending and (stem in grammar().aspects or stem in grammar().monitored)
    return word.endswith(ending) and stem in mood_words().verbs and not is_noun
