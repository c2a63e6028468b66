"""A recall: find, rank, check against the ledger, then gate."""

from collections.abc import Mapping, Sequence
from datetime import time

from onrecord.model import inputs, limits
from onrecord.model.packs import named_pack
from onrecord.model.queries import Candidate, Selection
from onrecord.model.recall import Hit, Recall, Withheld
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Purpose, Reason
from onrecord.policy.recall_gate import RecallGate, freshness, mark_conflicts
from onrecord.search.ranking import focus, rank
from onrecord.search.terms import Query, read_query
from onrecord.store.interface import Reader
from onrecord.vault.checking import load
from onrecord.vault.context import Context

# Ranked beyond the page, so that a correction just below it is still seen and moved up.
_LOOK_AHEAD = 10


class Request(Value):
    query: Query
    gate: RecallGate
    scope: Selection
    k: int
    offset: int


def read_scope(pack: object, projects: tuple[str, ...] | None) -> Selection:
    """The named pack, or else the personal packs and these projects'."""
    named = named_pack(inputs.pack(pack), projects)
    return Selection(pack=named) if named else Selection(projects=projects)


def read_request(
    query: object, purpose: object, k: object, scope: Selection, as_of: object, offset: object
) -> Request:
    return Request(
        query=read_query(inputs.string(query, "query")),
        gate=RecallGate(
            purpose=inputs.choice(purpose, Purpose, "purpose"),
            as_of=inputs.moment(as_of, "as_of", time_of_day=time.max),
        ),
        scope=scope,
        k=inputs.number(k, "k", 1, limits.HITS),
        offset=inputs.number(offset, "offset", 0, limits.HIT_OFFSET),
    )


def recall(context: Context, principal: str, actor: str, request: Request) -> Recall:
    with context.store.reading(principal) as reader:
        result = _recall(reader, request)
    context.audit_read(
        principal,
        actor,
        "recall",
        (hit.id for hit in result.hits),
        withheld=(item.id for item in result.withheld),
        detail=result.purpose,
    )
    return result


def _recall(reader: Reader, request: Request) -> Recall:
    query, gate = request.query, request.gate
    end = request.offset + request.k
    showable, passed_over, total = _candidates(reader, request, end)
    page = mark_conflicts(showable, query.text)[request.offset : end]
    chosen = [*page, *passed_over]
    records = load(reader, [candidate.id for candidate in chosen])
    result = gated(records, chosen, gate, request.scope, query)
    return result.replace(omitted=max(total - request.offset - len(page), 0))


def gated(
    records: Mapping[str, Record],
    candidates: Sequence[Candidate],
    gate: RecallGate,
    scope: Selection,
    query: Query,
) -> Recall:
    """The index only suggested the candidates. Each verdict rests on the checked record."""
    hits, withheld = [], []
    for candidate in candidates:
        record = records.get(candidate.id)
        if record is None or not scope.covers(record.pack):
            withheld.append(Withheld(id=candidate.id, reason=Reason.FAILED_CHECK))
        elif reason := gate.reason_to_withhold(record.status, record.trust):
            withheld.append(Withheld(id=record.id, reason=reason))
        else:
            hits.append(_hit(record, candidate, query))
    return Recall(purpose=gate.purpose, hits=tuple(hits), withheld=tuple(withheld), omitted=0)


def _candidates(
    reader: Reader, request: Request, end: int
) -> tuple[Sequence[Candidate], Sequence[Candidate], int]:
    """What may be shown, what would have been on this page but may not, and how many may."""
    query, gate, limit = request.query, request.gate, end + _LOOK_AHEAD
    ranked = rank(reader.search(query.terms, gate.considered(request.scope), limit), query)
    standings = reader.standings([candidate.id for candidate in ranked])
    barred = {
        candidate.id
        for candidate in ranked
        if (standing := standings.get(candidate.id)) is None
        or gate.reason_to_withhold(standing.status, standing.trust)
    }
    showable = [candidate for candidate in ranked if candidate.id not in barred]
    total = len(showable)
    if len(ranked) == limit:
        total = reader.count(gate.showable(request.scope), query.terms)
        if barred:
            # However many withheld records match, they cannot crowd out those that may be shown.
            showable = rank(reader.search(query.terms, gate.showable(request.scope), limit), query)
    # A full page has no use for matches that rank below it.
    reach = ranked if len(showable) < end else ranked[request.offset : end]
    return showable, [candidate for candidate in reach if candidate.id in barred], total


def _hit(record: Record, candidate: Candidate, query: Query) -> Hit:
    return Hit(
        id=record.id,
        text=record.text,
        trust=record.trust,
        source=record.source,
        at=record.at,
        freshness=freshness(record.status, conflicting=candidate.conflicting),
        pack=record.pack,
        kind=record.kind,
        pinned=record.pinned,
        _focus=focus(record.text, query),
    )
