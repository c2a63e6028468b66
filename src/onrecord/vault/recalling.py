"""A recall: find, rank, check against the ledger, then gate."""

from collections.abc import Sequence
from datetime import time

from onrecord.model import inputs, limits
from onrecord.model.packs import named_pack
from onrecord.model.queries import Candidate, Selection
from onrecord.model.recall import Recall
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Purpose, Reason
from onrecord.policy.recall_gate import RecallGate, mark_conflicts
from onrecord.search.periods import period_in
from onrecord.search.terms import Query, read_query
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.checking import load
from onrecord.vault.context import Context
from onrecord.vault.finding import POOL, Clues, find, searchable
from onrecord.vault.hits import gated
from onrecord.vault.reads import delivered
from onrecord.vault.staleness import Staleness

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


def recall(context: Context, author: Author, request: Request) -> Recall:
    query, principal = request.query, author.principal
    period = period_in(query.text, (request.gate.as_of or context.now()).astimezone().date())
    similar = context.meaning.nearest(principal, query.text, POOL) if query.terms else {}
    with context.store.reading(principal) as reader:
        request = request.replace(scope=rights.readable(reader, author, request.scope))
        terms = searchable(reader, query.terms)
        clues = Clues(query=query, terms=terms, period=period, similar=similar)
        result = _recall(
            reader, request, clues, Staleness(context, reader, author, request.gate.as_of)
        )
    return delivered(context, author, "recall", result, result.purpose)


def _recall(
    reader: Reader,
    request: Request,
    clues: Clues,
    staleness: Staleness,
    stale: Sequence[Candidate] = (),
) -> Recall:
    """Only a checked record can be found `stale`. If any is withheld, the page is made again."""
    query, gate = request.query, request.gate
    end = request.offset + request.k
    showable, passed_over, total = _candidates(reader, request, clues, end + 2 * len(stale))
    barred = {candidate.id for candidate in stale}
    usable = [candidate for candidate in showable if candidate.id not in barred]
    page = mark_conflicts(usable[: end + _LOOK_AHEAD], query.text)[request.offset : end]
    chosen = [*page, *passed_over, *stale]
    records = load(reader, [candidate.id for candidate in chosen])
    result = gated(records, chosen, gate, request.scope, query, staleness)
    found_stale = sum(item.reason is Reason.STALE for item in result.withheld) > len(stale)
    if gate.purpose is Purpose.ACT and (found_stale or request.offset):
        within = [*usable[: end + len(stale)], *page]
        judged = load(reader, [candidate.id for candidate in within])
        if more := {c.id: c for c in within if c.id in judged and staleness.why(judged[c.id])}:
            return _recall(reader, request, clues, staleness, [*stale, *more.values()])
    return result.replace(omitted=max(total - len(stale) - request.offset - len(page), 0))


def _candidates(
    reader: Reader, request: Request, clues: Clues, end: int
) -> tuple[Sequence[Candidate], Sequence[Candidate], int]:
    """What may be shown, what would have been on this page but may not, and how many may."""
    gate, reach = request.gate, end + _LOOK_AHEAD
    pool = max(POOL, reach)
    found = find(reader, clues, gate.considered(request.scope), pool)
    standings = reader.standings([candidate.id for candidate in found.ranked[:reach]])
    barred = {
        candidate.id
        for candidate in found.ranked[:reach]
        if (standing := standings.get(candidate.id)) is None
        or gate.reason_to_withhold(standing.status, standing.trust)
    }
    showable = [candidate for candidate in found.ranked if candidate.id not in barred]
    total = len(showable)
    if len(found.ranked) > reach and (barred or gate.vouched_only or gate.purpose is Purpose.ACT):
        # However many withheld records match, they cannot crowd out those that may be shown.
        showable = find(reader, clues, gate.showable(request.scope), pool).ranked
        total = len(showable)
    if not found.exhaustive:
        total = max(total, reader.count(gate.showable(request.scope), clues.terms))
    # A full page has no use for matches that rank below it.
    near = found.ranked[:reach] if len(showable) < end else found.ranked[request.offset : end]
    return showable[:reach], [candidate for candidate in near if candidate.id in barred], total
