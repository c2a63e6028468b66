"""What is put before an agent unasked: only vouched text, with the rest counted."""

from collections.abc import Sequence

from onrecord.model.queries import Candidate, Selection
from onrecord.model.recall import Recall
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Kind, Purpose, Status, Trust
from onrecord.policy.recall_gate import RecallGate, mark_conflicts
from onrecord.search.ranking import rank
from onrecord.search.relevance import COMMON, really_matches, telling_terms
from onrecord.search.terms import Query, read_prompt_query
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.ledger.checking import load
from onrecord.vault.packs import rights
from onrecord.vault.reads.hits import gated
from onrecord.vault.reads.issuing import delivered
from onrecord.vault.reads.staleness import Staleness

_GATE = RecallGate(purpose=Purpose.ANSWER, vouched_only=True)
_HANDOFF_BYTES = 5_000
_HANDOFF_RECORDS = 30
_REMINDER_BYTES = 2_500
_REMINDER_RECORDS = 4
_CANDIDATES = 15
# What a new session needs, most valuable first, and how many of each.
_HANDOFF = (
    ({"kind": Kind.GOAL}, 1),
    ({"pinned": True}, 12),
    ({"kind": Kind.DECISION}, 4),
    ({"kind": Kind.CONTINUITY}, 3),
    ({"kind": Kind.PREFERENCE}, 6),
    ({"kind": Kind.FACT, "trusts": (Trust.TOLD,)}, 10),
    ({"kind": Kind.FACT, "trusts": (Trust.OBSERVED,)}, 5),
)


def handoff(context: Context, author: Author) -> Recall:
    with context.store.reading(author.principal) as reader:
        result = _handoff(reader, _scope(reader, author), Staleness(context, reader, author))
    return delivered(context, author, "handoff", result)


def reminder(context: Context, author: Author, prompt: str) -> Recall:
    """The few records that really match a prompt."""
    with context.store.reading(author.principal) as reader:
        result = _reminder(
            reader, _scope(reader, author), prompt, Staleness(context, reader, author)
        )
    return delivered(context, author, "remind", result)


def _scope(reader: Reader, author: Author) -> Selection:
    return rights.readable(reader, author, Selection(projects=author.projects))


def _handoff(reader: Reader, scope: Selection, staleness: Staleness) -> Recall:
    vouched = _GATE.showable(scope)
    chosen = (reader.find(vouched.replace(**narrowed), most) for narrowed, most in _HANDOFF)
    ids = list(dict.fromkeys(record_id for group in chosen for record_id in group))
    records = load(reader, ids[:_HANDOFF_RECORDS])
    query = Query(text="", terms=(), identifiers=())
    candidates = mark_conflicts([Candidate.of(record) for record in records.values()], query.text)
    result = gated(records, candidates, _GATE, vouched, query, staleness)
    in_use = reader.count(scope.replace(statuses=(Status.ACTIVE,)))
    shown, available = len(result.hits), reader.count(vouched)
    counts = {"omitted": max(available - shown, 0), "withheld_omitted": in_use - available}
    return result.replace(withheld=(), **counts).within(_HANDOFF_BYTES)


def _reminder(reader: Reader, scope: Selection, prompt: str, staleness: Staleness) -> Recall:
    query = read_prompt_query(prompt)
    terms = telling_terms(reader.frequencies(query.terms, COMMON))
    found = reader.search(terms, scope.replace(statuses=(Status.ACTIVE,)), _CANDIDATES)
    vouched = [candidate for candidate in found if candidate.trust.vouched]
    unvouched = [candidate for candidate in found if not candidate.trust.vouched]
    if len(found) == _CANDIDATES and len(vouched) < _CANDIDATES // 3:
        # Unvouched records must not crowd out what may be shown.
        vouched = reader.search(terms, _GATE.showable(scope), _CANDIDATES)
    matches = rank(_matching(vouched, query), query)
    page = mark_conflicts(matches, query.text)[:_REMINDER_RECORDS]
    result = gated(load(reader, [c.id for c in page]), page, _GATE, scope, query, staleness)
    withheld = len(result.withheld) + len(_matching(unvouched, query))
    counts = {"omitted": len(matches) - len(page), "withheld_omitted": withheld}
    return result.replace(withheld=(), **counts).within(_REMINDER_BYTES)


def _matching(found: Sequence[Candidate], query: Query) -> list[Candidate]:
    return [c for c in found if really_matches(f"{c.text}\n{c.subject or ''}", query)]
