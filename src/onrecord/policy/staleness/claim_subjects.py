"""Tracks which rows of the shared state each clause of a passage is about.

A status belongs to a row if the row's key is the clause's subject, or if the clause has no subject
of its own and the row was the last thing spoken of.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from onrecord.policy.staleness.clauses import LABEL_ENDS, Clause
from onrecord.policy.staleness.row_keys import KeyMention
from onrecord.policy.staleness.stances import Stance, read_stance
from onrecord.policy.staleness.status_words import StatusVocabulary, grammar

Topics = frozenset[int]  # rows, by their place in the table
NO_TOPICS: Topics = frozenset()

LONGEST_NAME = 8
_MOST_MENTIONS = 60  # in one clause


class Statement:
    """A clause, the status that it gives if any, and the rows that it is about."""

    __slots__ = ("clause", "named", "offset", "rows", "stance")

    def __init__(self, clause: Clause, stance: Stance | None, named: dict[int, set[int]]) -> None:
        self.clause, self.stance = clause, stance
        self.named = named  # the rows that are named at each place in the clause
        self.offset = clause.starts[stance.start if stance else 0]
        self.rows = NO_TOPICS


class Subjects:
    """A tracker of the rows under discussion while a passage is read clause by clause."""

    def __init__(
        self, vocabulary: StatusVocabulary, topics: Topics, label: Stance | None = None
    ) -> None:
        """Start with the `topics` and `label` of the heading or lead-in above the passage."""
        self._vocabulary, self._words = vocabulary, grammar()
        self.topics = topics
        self._label = label  # "Blocked:" holds for the names that follow it
        self._listed = NO_TOPICS  # "the paper and", until the verb comes
        self.saw_bare_name = False

    def follow(self, clauses: list[Clause], mentions: Sequence[KeyMention]) -> Iterator[Statement]:
        """Yield a statement for each asserted clause that is about a row, updating `topics`."""
        starts = [mention.start for mention in mentions]
        for clause in clauses:
            if clause.first and clause.sentence:
                self._label, self._listed = None, NO_TOPICS
            if clause.opener in self._words.reporting:
                self.topics = NO_TOPICS
            last = bisect_right(starts, clause.starts[-1] + len(clause.words[-1]))
            named = _rows_by_word(clause, mentions[max(last - _MOST_MENTIONS, 0) : last])
            # A key such as "final" can itself read like a status.
            only_a_name = len(named) == len(clause.words) and clause.words[-1].isascii()
            stance = None if only_a_name else read_stance(clause, self._vocabulary)
            statement = Statement(clause, stance, named)
            if statement.stance:
                self._attribute(statement, statement.stance)
            else:
                self._follow_without_status(statement)
            if statement.rows and clause.asserted:
                yield statement

    def _attribute(self, statement: Statement, stance: Stance) -> None:
        """Set the rows that a clause's status applies to, and update the current topics."""
        clause, named = statement.clause, statement.named
        subject = self._subject_rows(statement, stance.subject_end)
        own = self._has_own_subject(statement, stance.subject_end)
        later = frozenset(row for n, rows in named.items() if n >= stance.start for row in rows)
        self._label = None
        if stance.acts:
            statement.rows = self._subject_rows(statement, len(clause.words), stance.start + 1)
        elif subject or own:
            statement.rows = subject | frozenset(named.get(stance.start, ()))
        elif not later and clause.closer == ":" and (clause.first or not self.topics):
            statement.rows = self.topics if stance.subject_end else NO_TOPICS
            self._label = stance
        else:
            statement.rows = later or self.topics
        if later and statement.rows == later and clause.closer in ("and", ","):
            self._label = stance
        if clause.opener == "and" and not self._words.plural.isdisjoint(clause.words):
            statement.rows |= self._listed
        self._listed = NO_TOPICS
        if (subject or own or later) and clause.opener not in self._words.relative:
            self.topics = statement.rows

    def _follow_without_status(self, statement: Statement) -> None:
        """Handle a clause without a status, which can still change the subject or give a value."""
        clause, named, words = statement.clause, statement.named, self._words
        verb = next((n for n, word in enumerate(clause.words) if word in words.present), None)
        labels = clause.closer in LABEL_ENDS and (clause.first or clause.opener in ",;")
        if clause.words[0] in words.contrasting and verb is None:
            return
        if named:
            self.topics = frozenset().union(*named.values())
            statement.rows = self._subject_rows(statement, len(clause.words))
            self._listed |= statement.rows if verb is None else NO_TOPICS
            if verb is None and self._is_bare_name(statement):
                self.saw_bare_name = True
                statement.stance = None if labels and clause.closer != "(" else self._label
            return
        opens_with_noun = clause.words[0] in words.determiners and clause.opener != "("
        end = len(clause.words) if verb is None else verb
        has_subject = clause.opener not in words.relative and (labels or verb or opens_with_noun)
        if has_subject and self._has_own_subject(statement, end):
            self.topics = NO_TOPICS
        statement.rows = self.topics

    def _is_bare_name(self, statement: Statement) -> bool:
        short = len(statement.clause.words) <= LONGEST_NAME
        return short and not self._has_own_subject(statement, min(statement.named))

    def _has_own_subject(self, statement: Statement, end: int, start: int = 0) -> bool:
        """Return whether the words from `start` to `end` name something other than a row."""
        words, lists = statement.clause.words, self._words
        return any(
            word not in lists.filler
            and word not in lists.aspects
            and word not in lists.nobody
            and word not in self._vocabulary.stages
            and word[0].isalpha()
            and place not in statement.named
            for place, word in enumerate(words[start:end], start)
        )

    def _subject_rows(self, statement: Statement, end: int, start: int = 0) -> Topics:
        """Return the rows that are themselves the subject of the words from `start` to `end`.

        The paper is not the subject in "a talk about the paper" or "the paper's translation".
        """
        words, lists, rows = statement.clause.words, self._words, NO_TOPICS
        for place, named in statement.named.items():
            if not start <= place < end:
                continue
            preposition = next(
                (n for n in range(start, place) if words[n] in lists.prepositions), 0
            )
            modifies = self._has_own_subject(statement, preposition, start)
            owns = words[place + 1 : place + 2] == ["'s"] and statement.stance is not None
            # In "now that the paper is out the visa is pending", another clause lies between.
            between = words[place:end] if statement.stance else ()
            if not lists.present.isdisjoint(between) and "the" in between and "'s" not in between:
                continue
            if not modifies and not (owns and self._has_own_subject(statement, end, place)):
                rows |= named
        return rows


def _rows_by_word(clause: Clause, mentions: Sequence[KeyMention]) -> dict[int, set[int]]:
    """Return the rows that are mentioned at each word index of a clause."""
    places: dict[int, set[int]] = {}
    starts = clause.starts
    end = starts[-1] + len(clause.words[-1])
    for mention in mentions:
        if mention.start < end and mention.end > starts[0]:
            first = max(bisect_right(starts, mention.start) - 1, 0)
            for place in range(first, bisect_right(starts, mention.end - 1)):
                places.setdefault(place, set()).add(mention.row)
    return places
