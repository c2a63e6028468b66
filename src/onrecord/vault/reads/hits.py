"""Turns candidates into what a reader is shown."""

import math
from collections.abc import Mapping, Sequence

from onrecord.model.queries import Candidate, Selection
from onrecord.model.recall import Hit, Recall, Withheld
from onrecord.model.results import Record
from onrecord.model.vocabulary import Reason
from onrecord.policy.recall_gate import RecallGate, freshness
from onrecord.search.terms import Query
from onrecord.search.word_ranking import focus
from onrecord.vault.staleness.judge import Staleness

_MIDDLING_SCORE = 6.0


def gated(
    records: Mapping[str, Record],
    candidates: Sequence[Candidate],
    gate: RecallGate,
    scope: Selection,
    query: Query,
    staleness: Staleness,
) -> Recall:
    """Return the candidates as hits or as withheld, according to the recall gate.

    The index only suggested the candidates. Each verdict rests on the checked record in `records`,
    and a candidate without one is withheld.
    """
    hits, withheld = [], []
    for candidate in candidates:
        record = records.get(candidate.id)
        if record is None or not scope.covers(record.pack):
            withheld.append(Withheld(id=candidate.id, reason=Reason.FAILED_CHECK))
            continue
        cause = staleness.why(record)
        if reason := gate.reason_to_withhold(record.status, record.trust, stale=bool(cause)):
            withheld.append(Withheld(id=record.id, reason=reason))
        elif gate.grounded_only and record.grounding and not record.grounding.grounded:
            withheld.append(Withheld(id=record.id, reason=Reason.LOW_TRUST))
        else:
            conflicting = candidate.conflicting or staleness.is_contested(record)
            hits.append(_hit(record, candidate, query, cause, conflicting=conflicting))
    return Recall(purpose=gate.purpose, hits=tuple(hits), withheld=tuple(withheld), omitted=0)


def _hit(
    record: Record, candidate: Candidate, query: Query, cause: str | None, *, conflicting: bool
) -> Hit:
    return Hit(
        id=record.id,
        text=record.text,
        trust=record.trust,
        source=record.source,
        at=record.at,
        freshness=freshness(record.status, conflicting=conflicting, stale=bool(cause)),
        pack=record.pack,
        kind=record.kind,
        pinned=record.pinned,
        stale_because=cause,
        expires_at=record.expires_at,
        dates=record.dates,
        grounded=bool(record.grounding and record.grounding.grounded),
        score=_from_0_to_1(candidate.score),
        weak=candidate.weak,
        _focus=focus(record.text, query),
    )


def _from_0_to_1(score: float) -> float:
    """Map a ranking's score to one between 0 and 1, in the same order."""
    positive = max(score, 0) + math.log1p(math.exp(-abs(score)))
    return round(positive / (positive + _MIDDLING_SCORE), 4)
