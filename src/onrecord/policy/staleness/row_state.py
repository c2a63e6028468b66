"""Decides whether what a note says of a fact and what its row says can both be true."""

import re

from onrecord.language.words import stem
from onrecord.model.shared_state import Row
from onrecord.policy.staleness.clauses import ARROWS, read_clauses
from onrecord.policy.staleness.stances import Stance, is_dated_past, read_stance
from onrecord.policy.staleness.state_table import name_of
from onrecord.policy.staleness.state_values import ITSELF, VERSION, Values, differ, read_values
from onrecord.policy.staleness.status_words import (
    ANY_STAGE,
    UNBLOCKED,
    Phase,
    StatusVocabulary,
    grammar,
)

DATE_STAMP = re.compile(r"\s*\([^()]*\d{4}-\d\d-\d\d[^()]*\)\s*$")

_APPROVED = 3  # below this stage a thing can be both done ("submitted") and "pending"
_FIXED = ("fix", "repair", "restore", "resolve", "patch", "solve")
_UNFINISHED = (Phase.OPEN, Phase.DOWN)


class RowState:
    """The statuses and values that a row's state cell gives."""

    def __init__(self, row: Row, vocabulary: StatusVocabulary) -> None:
        self._stances: list[Stance] = []
        self.values: Values = {}
        for clause in read_clauses(DATE_STAMP.sub("", row.state), vocabulary):
            if clause.opener in ARROWS or clause.opener == "then" or clause.words[0] == "now":
                self._stances, self.values = [], {}
            stance = read_stance(clause, vocabulary, in_row=True) if clause.asserted else None
            if stance and stance.phase is Phase.DONE and stance.word in grammar().beginning:
                stance = stance.replace(phase=Phase.OPEN, stage=ANY_STAGE)
            # In "published; DOI pending", the second part is about something else.
            if stance and not (self._stances and stance.subject_end):
                self._stances.append(stance)
            if "was" not in clause.words:
                self.values = read_values(_without_old_value(clause.words), ()) | self.values
        if ITSELF in self.values:
            self.values.setdefault(stem(name_of(row.fact).split()[-1]), self.values[ITSELF])

    def contradicts(self, claim: Stance, values: Values) -> bool:
        """Return whether the row opposes a claimed status. `values` are the claim's own."""
        if differ(self.values, values, VERSION):
            return False  # it is about another release
        said = self._stances
        return any(_opposed(s, claim) for s in said) and not any(_same(s, claim) for s in said)

    def agrees(self, claim: Stance) -> bool:
        """Return whether the row and the claim agree on whether the thing is unfinished."""
        unfinished = claim.phase in _UNFINISHED
        return any((stance.phase in _UNFINISHED) == unfinished for stance in self._stances)

    def has_other_value(self, values: Values, words: list[str]) -> bool:
        """Return whether a clause gives a current value that differs from the row's."""
        if is_dated_past(words) or "from" in words or not grammar().negative.isdisjoint(words):
            return False
        return any(differ(self.values, values, label) for label in values)


def _without_old_value(words: list[str]) -> list[str]:
    """Return the words of a clause such as "moved from port 80 to 443" without the old value."""
    if "from" not in words or "to" not in words[(start := words.index("from")) :]:
        return words
    end = words.index("to", start)
    return [*words[:start], *filter(str.isalpha, words[start + 1 : end]), *words[end:]]


def _same(row: Stance, claim: Stance) -> bool:
    same_stage = row.stage == claim.stage or ANY_STAGE in (row.stage, claim.stage)
    return row.phase is claim.phase and same_stage


def _opposed(row: Stance, claim: Stance) -> bool:
    """Return whether a row's status and a claimed status cannot both be true."""
    if row.phase is claim.phase:
        return False
    phases = {row.phase, claim.phase}
    one_word = stem(row.word) == stem(claim.word)
    if UNBLOCKED in (row.stage, claim.stage) or phases == {Phase.ENDED, Phase.OPEN}:
        return one_word
    if Phase.ENDED in phases:
        other = claim if row.phase is Phase.ENDED else row
        history = other is claim and other.phase is Phase.DONE and 0 < other.stage < _APPROVED
        return other.phase is not Phase.DOWN and not history
    if row.phase is Phase.DOWN and claim.phase is Phase.DONE:
        return claim.word in _FIXED
    if phases == {Phase.OPEN, Phase.DONE}:
        return _reached(row, claim) if row.phase is Phase.DONE else _claims_too_much(row, claim)
    return len(phases.intersection(_UNFINISHED)) == 1


def _reached(done: Stance, awaited: Stance) -> bool:
    """Return whether the completed stage is at or beyond the awaited one."""
    return done.stage == ANY_STAGE or awaited.stage <= done.stage


def _claims_too_much(awaited: Stance, done: Stance) -> bool:
    """Return whether a claim says that a stage is done which the row is still waiting for."""
    return done.stage == ANY_STAGE or done.stage >= (awaited.stage or _APPROVED)
