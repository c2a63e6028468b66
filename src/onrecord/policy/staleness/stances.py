"""Reads what one clause says about how a thing stands now, allowing for tense and negation."""

from onrecord.language.words import is_unspaced
from onrecord.model.value import Value
from onrecord.policy.staleness.clauses import Clause
from onrecord.policy.staleness.status_words import (
    ANY_STAGE,
    UNBLOCKED,
    Phase,
    StatusTerm,
    StatusVocabulary,
    grammar,
    unspaced_endings,
)

_OPPOSITE = {
    Phase.OPEN: Phase.DONE,
    Phase.DONE: Phase.OPEN,
    Phase.DOWN: Phase.UP,
    Phase.UP: Phase.DOWN,
    Phase.ENDED: Phase.OPEN,
}
_ACHIEVED = (Phase.DONE, Phase.UP, Phase.ENDED)
_PERFECT = frozenset(("has", "have", "'ve", "hasn't", "haven't", "been"))
_UNABLE = frozenset(("can't", "cannot", "won't"))
_FOR_NOW = frozenset(("still", "yet"))
_SELF_STANDING = frozenset(("still", "awaiting", "waiting", "on"))
_REACH = 3  # how far after "awaiting" its object may stand


class Stance(Value):
    """The status that one clause gives, and where in the clause it is stated."""

    phase: Phase
    word: str
    stage: int = ANY_STAGE
    passing: bool = False  # it goes out of date by itself
    subject_end: int = 0  # the words of the clause before this are its subject
    start: int = 0
    acts: bool = False  # "fixed the bug": it is about its object, not its subject


def read_stance(
    clause: Clause, vocabulary: StatusVocabulary, *, in_row: bool = False
) -> Stance | None:
    """Return the status that a clause gives, or None.

    The last one counts, which is the main verb's in "the paper we sent is pending".

    Args:
        in_row: The clause is a row's state or a label, where a bare word can be a status.
    """
    words, found, end = clause.words, None, 0
    openers = vocabulary.openers
    for start in [n for n, word in enumerate(words) if word in openers or not word.isascii()]:
        if start < end:
            continue
        if (word := words[start]) in openers and (match := vocabulary.term_at(words, start)):
            term, end = match
            stance = _TermInContext(clause, start, end).stance(term, vocabulary, in_row=in_row)
            found = stance if stance and _replaces(stance, found) else found
        elif not word.isascii() and is_unspaced(word[-1]):
            found = _unspaced(word, start, vocabulary) or found
    return found or _unlisted(clause, vocabulary, in_row=in_row)


def _replaces(later: Stance, earlier: Stance | None) -> bool:
    """Return whether a later status in a clause overrides an earlier one.

    In "waiting for it to be merged" it does not: the second is only what the first waits for.
    """
    return earlier is None or earlier.phase is not Phase.OPEN or later.phase is Phase.DOWN


class _TermInContext:
    """A status term in a clause, with the auxiliary words before it."""

    def __init__(self, clause: Clause, start: int, end: int) -> None:
        words, self._grammar = clause.words, grammar()
        first = start
        while first and words[first - 1] in self._grammar.helping:
            first -= 1
            if words[first] in ("is", "are", "was", "were"):
                break
        self._clause, self._first, self._start = clause, first, start
        self._lead, self._after = frozenset(words[first:start]), words[end:]
        self._present = not self._lead.isdisjoint(self._grammar.present)

    def stance(
        self, term: StatusTerm, vocabulary: StatusVocabulary, *, in_row: bool
    ) -> Stance | None:
        """Return the status that the term gives here, or None if it gives no current one."""
        if term.phase is None or not self._lead.isdisjoint(self._grammar.supposing):
            return None
        phase = self._phase(term, term.phase)
        if phase is None or (phase not in (Phase.DONE, Phase.ENDED) and self._is_past()):
            return None
        opens_row = in_row and self._first == 0
        if not opens_row and not term.verb and not self._is_predicate(term):
            return None
        stage, passing = term.stage, term.passing and phase is term.phase
        if phase is Phase.OPEN and not stage:
            stages = (vocabulary.stages.get(word) for word in self._after[:_REACH])
            stage = next(filter(None, stages), ANY_STAGE)
        elif term.phase is Phase.OPEN and phase is Phase.DONE:
            stage = ANY_STAGE if "longer" in self._lead and term.word == "pending" else UNBLOCKED
        if phase in (Phase.OPEN, Phase.DOWN) and not passing:
            passing = "yet" in self._after or self._lead_says_for_now(term)
        return Stance(
            phase=phase,
            word=term.word,
            stage=stage,
            passing=passing,
            subject_end=self._first,
            start=self._start,
            acts=self._has_object() and term.phase in _ACHIEVED,
        )

    def _lead_says_for_now(self, term: StatusTerm) -> bool:
        perfect = not self._lead.isdisjoint(_PERFECT) and self._lead.isdisjoint(("never", "to"))
        unreached = perfect and term.phase is Phase.DONE
        return unreached or not self._lead.isdisjoint(_FOR_NOW) or "currently" in self._lead

    def _phase(self, term: StatusTerm, phase: Phase) -> Phase | None:
        """Return the term's phase after negation and future tense, or None if it has none."""
        lead, words = self._lead, self._grammar
        negated = not lead.isdisjoint(words.negative) or self._clause.words[0] in words.nobody
        ahead = not lead.isdisjoint(words.prospective) or {"to", "be"} <= lead
        if term.verb:
            ongoing = self._clause.words[self._start].endswith("ing") and "still" in lead
            owed = "to" in lead and (ahead or not lead.isdisjoint(("have", "has", "still")))
            unable = not lead.isdisjoint(_UNABLE) or (negated and "yet" in (*lead, *self._after))
            announced = not lead.isdisjoint(("will", "'ll", "needs"))
            return Phase.OPEN if ongoing or owed or unable or announced else None
        if phase in _ACHIEVED and ahead:
            return Phase.OPEN
        if negated:
            return _OPPOSITE[phase]
        return None if not lead.isdisjoint(("will", "'ll", "to")) else phase

    def _is_past(self) -> bool:
        words = self._clause.words
        if self._present or "since" in words:
            return not self._lead.isdisjoint(("was", "were", "had", "used"))
        placed = self._start > 0 and words[self._start - 1] in self._grammar.placing
        return not placed and is_dated_past(words)

    def _is_predicate(self, term: StatusTerm) -> bool:
        """Return whether the term is said of a subject, and so is a status.

        "Lists pending orders" and "open the file" say nothing of a status.
        """
        words, word = self._grammar, self._clause.words[self._start]
        before = self._clause.words[self._start - 1] if self._start else ""
        following = self._after[0] if self._after else None
        if self._lead - {"to", "all", "as", "both", "'s", "no"}:
            return term.word not in words.weak or following is None or _ends_predicate(following)
        has_other_verb = not words.present.isdisjoint(self._clause.words)
        if has_other_verb and "'s" not in self._clause.words and word not in _SELF_STANDING:
            return False
        if word in words.events or (self._clause.closer == "when" and word.endswith("s")):
            return False
        if before == "as" or (before in words.determiners and before not in words.pronouns):
            return False
        if following is None:
            return term.word not in words.weak or self._stands_alone(word)
        if term.word in words.weak:
            return following in ("since", "again", "now", "fine", "on") and self._start > 0
        if self._has_object():
            return term.phase in (Phase.DONE, Phase.ENDED) or word in words.transitive
        if word == "pending" and _is_content(following):
            return self._start < 2 or following in words.aspects
        return word in words.transitive or not _is_content(following)

    def _stands_alone(self, word: str) -> bool:
        """Return whether an ambiguous word that ends a clause is a status without a verb.

        "CI green" is a status, while "we cleaned the paper up" and "paper draft" are not.
        """
        is_particle = self._clause.words[self._start - 1].endswith("ed")
        named = self._start <= 2 and word not in self._grammar.aspects and not is_particle
        return self._start == 0 or named

    def _has_object(self) -> bool:
        passive = not self._lead.isdisjoint(("is", "are", "was", "were", "be", "been"))
        return not passive and bool(self._after) and self._after[0] in self._grammar.determiners


def is_dated_past(words: list[str]) -> bool:
    """Return whether a clause is set in the past, by a past-tense word or as in "last week"."""
    lists = grammar()
    dated = "last" in words and not lists.periods.isdisjoint(words[words.index("last") :])
    return dated or not lists.past.isdisjoint(words)


def _ends_predicate(word: str) -> bool:
    """Return whether the word after an ambiguous term leaves that term a status.

    "Is down again" gives a status, and "is down the hall" or "is down 3%" does not.
    """
    return not (_is_content(word) or word.isdigit() or word in ("the", "a"))


def _is_content(word: str) -> bool:
    return word.isalpha() and word not in grammar().filler


def _unlisted(clause: Clause, vocabulary: StatusVocabulary, *, in_row: bool) -> Stance | None:
    """Return a status that grammar alone gives to an unlisted verb: "has not been notarised"."""
    words, lists = clause.words, grammar()
    overdue = "still" in words and ("hasn't" in words or "haven't" in words)
    if (
        (overdue or "yet" in words)
        and "another" not in words
        and not lists.negative.isdisjoint(words)
    ):
        start = next(n for n, word in enumerate(words) if word in lists.negative)
        if lists.past.isdisjoint(words[max(start - 1, 0) : start + 1]):
            verb = next(filter(_is_content, words[start:]), "")
            return Stance(phase=Phase.OPEN, word=verb, passing=True, subject_end=start, start=start)
    for start, word in [(n, w) for n, w in enumerate(words) if w.endswith(("ed", "needs"))]:
        if word == "needs" and not lists.aspects.isdisjoint(words[start + 1 : start + _REACH]):
            stages = (vocabulary.stages.get(word) for word in words[start:])
            stage = next(filter(None, stages), ANY_STAGE)
            return Stance(phase=Phase.OPEN, word=word, stage=stage, subject_end=start, start=start)
        if word.endswith("ed") and len(word) > 4 and word not in vocabulary.openers:
            term = StatusTerm(phase=Phase.DONE, word=word)
            stance = _TermInContext(clause, start, start + 1).stance(
                term, vocabulary, in_row=in_row
            )
            if stance and (stance := _participle(stance, words, in_row=in_row)):
                return stance
    return None


def _participle(stance: Stance, words: list[str], *, in_row: bool) -> Stance | None:
    """Return the status of an unlisted participle if it is in a row or still awaited."""
    if in_row and stance.word.startswith("un"):
        return stance.replace(phase=Phase.OPEN, word=stance.word[2:])
    lead = words[stance.subject_end : stance.start]
    unreached = stance.phase is Phase.OPEN and not {*_FOR_NOW, "been", "being"}.isdisjoint(lead)
    return stance.replace(passing=False) if in_row or unreached else None


def _unspaced(run: str, start: int, vocabulary: StatusVocabulary) -> Stance | None:
    """Return the status in a run of Japanese or Chinese, or None."""
    if not (found := vocabulary.unspaced_term(run)) or found[0].phase is None:
        return None
    phase, (term, before, after) = found[0].phase, found
    if after.startswith(unspaced_endings("past")) and phase is not Phase.DONE:
        return None
    if after.startswith(unspaced_endings("negative")) or before.endswith("未"):
        phase = _OPPOSITE[phase]
    has_subject = any(particle in before for particle in unspaced_endings("topic"))
    passing = phase in (Phase.OPEN, Phase.DOWN)
    return Stance(
        phase=phase, word=term.word, passing=passing, subject_end=start + has_subject, start=start
    )
