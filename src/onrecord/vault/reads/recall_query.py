"""Runs a recall: finds and ranks records, checks them against the ledger, then gates them."""

from collections.abc import Sequence
from datetime import time

from onrecord.ledger.verified_records import load
from onrecord.model import inputs, limits
from onrecord.model.packs import named_pack
from onrecord.model.queries import Candidate, Selection
from onrecord.model.recall import Recall
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Purpose, Reason
from onrecord.policy.recall_gate import RecallGate, with_room_for_vouched
from onrecord.search.requests import Finds, Search
from onrecord.search.terms import Query, read_query
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.reads.hits import gated
from onrecord.vault.reads.read_log import log_read_and_attach_receipt
from onrecord.vault.reads.searches import run_search
from onrecord.vault.staleness.judge import Staleness

_BLOCK_ENDS = (100, limits.HIT_OFFSET + limits.HITS)


class RecallRequest(Value):
    """The validated arguments of a recall."""

    query: Query
    gate: RecallGate
    scope: Selection
    k: int
    offset: int
    rerank: bool
    weak: bool = True  # an answer may have weak matches


def read_scope(pack: object, projects: tuple[str, ...] | None) -> Selection:
    """Return a selection of the named pack, or else of the personal and these projects' packs."""
    named = named_pack(inputs.pack(pack), projects)
    return Selection(pack=named) if named else Selection(projects=projects)


def read_request(
    query: object,
    purpose: object,
    k: object,
    scope: Selection,
    as_of: object,
    offset: object,
    rerank: object,
) -> RecallRequest:
    """Validate a caller's arguments for a recall, and raise `InputError` on a bad one."""
    return RecallRequest(
        query=read_query(inputs.string(query, "query")),
        gate=RecallGate(
            purpose=inputs.choice(purpose, Purpose, "purpose"),
            as_of=inputs.moment(as_of, "as_of", time_of_day=time.max),
        ),
        scope=scope,
        k=inputs.number(k, "k", 1, limits.HITS),
        offset=inputs.number(offset, "offset", 0, limits.HIT_OFFSET),
        rerank=inputs.flag(rerank, "rerank"),
    )


def recall(context: Context, author: Author, request: RecallRequest) -> Recall:
    """Run a recall, log it, and return the result with its receipt."""
    result = search_without_audit(context, author, request)
    return log_read_and_attach_receipt(context, author, "recall", result, result.purpose)


def search_without_audit(context: Context, author: Author, request: RecallRequest) -> Recall:
    """Return what `author` would recall, without logging the read.

    The caller must log whoever is then shown the result as its reader.
    """
    today = (request.gate.as_of or context.now()).astimezone().date()
    with_weak = request.weak and request.gate.purpose is Purpose.ANSWER
    search = Search(query=request.query, today=today, rerank=request.rerank, with_weak=with_weak)

    def page(reader: Reader, finder: Finds) -> Recall:
        readable = request.replace(scope=rights.readable(reader, author, request.scope))
        staleness = Staleness(context, reader, author, request.gate.as_of)
        return _recall(reader, readable, finder, staleness)

    return run_search(context, author.principal, search, page)


def _recall(
    reader: Reader,
    request: RecallRequest,
    finder: Finds,
    staleness: Staleness,
    stale: Sequence[Candidate] = (),
) -> Recall:
    """Build one page of results, leaving out the candidates that are known to be `stale`.

    Staleness shows only once a record is loaded and checked. So if more are withheld as stale, the
    page is built again without them.
    """
    query, gate = request.query, request.gate
    end = request.offset + request.k
    showable, total = _showable(finder, request, end + 2 * len(stale))
    barred = {candidate.id for candidate in stale}
    usable = [candidate for candidate in showable if candidate.id not in barred]
    page = usable[request.offset : end]
    chosen = [*page, *_passed_over(finder, request, full=len(usable) >= end), *stale]
    records = load(reader, [candidate.id for candidate in chosen])
    result = gated(records, chosen, gate, request.scope, query, staleness)
    found_stale = sum(item.reason is Reason.STALE for item in result.withheld) > len(stale)
    if gate.purpose is Purpose.ACT and (found_stale or request.offset):
        within = usable[: end + len(stale)]
        judged = load(reader, [candidate.id for candidate in within])
        if more := [c for c in within if c.id in judged and staleness.why(judged[c.id])]:
            return _recall(reader, request, finder, staleness, [*stale, *more])
    return result.replace(omitted=max(total - len(stale) - request.offset - len(page), 0))


def _showable(finder: Finds, request: RecallRequest, count: int) -> tuple[list[Candidate], int]:
    """Return the candidates that may be shown, in order, and how many such records match.

    The order is fixed one block at a time, so that it is the same whichever page is asked for.
    """
    selection, k = request.gate.showable(request.scope), request.k
    found = finder.in_display_order(selection, k)
    first = found.ranked
    if not all(candidate.trust.vouched for candidate in first[:k]):
        vouched = request.gate.replace(vouched_only=True).showable(request.scope)
        sure = [each for each in finder.in_display_order(vouched, k).ranked if not each.weak]
        first = with_room_for_vouched(first, sure, k)
    ordered = {candidate.id: candidate for candidate in first[:k]}
    for block_end in _BLOCK_ENDS:
        if len(ordered) < min(count, block_end, found.total):
            found = finder.in_display_order(selection, block_end)
            further = [candidate for candidate in found.ranked if candidate.id not in ordered]
            ordered |= {each.id: each for each in further[: block_end - len(ordered)]}
    return list(ordered.values()), max(found.total, len(ordered))


def _passed_over(finder: Finds, request: RecallRequest, *, full: bool) -> list[Candidate]:
    """Return the candidates that would have been on this page, but may not be shown."""
    gate, end = request.gate, request.offset + request.k
    considered = gate.considered(request.scope)
    if finder.same(considered, gate.showable(request.scope)):
        return []
    ranked = finder.best(considered, end).ranked
    # A full page has no use for matches that rank below it.
    near = ranked[request.offset : end] if full else ranked
    return [c for c in near if not c.weak and gate.reason_to_withhold(c.status, c.trust)]
