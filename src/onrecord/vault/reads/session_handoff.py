"""Builds the handoff that an agent asks for: only vouched text, with the rest counted."""

from onrecord.ledger.verified_records import load
from onrecord.model.queries import Candidate, Selection
from onrecord.model.recall import Recall
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Kind, Purpose, Status, Trust
from onrecord.policy.recall_gate import RecallGate, mark_conflicts
from onrecord.search.terms import Query
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.reads.hits import gated
from onrecord.vault.reads.read_log import log_read_and_attach_receipt
from onrecord.vault.staleness.judge import Staleness

_GATE = RecallGate(purpose=Purpose.ANSWER, vouched_only=True)
_HANDOFF_BYTES = 5_000
_HANDOFF_RECORDS = 30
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
    """Return the vouched records that a new session needs most, and log the read."""
    with context.store.reading(author.principal) as reader:
        result = _handoff(reader, _scope(reader, author), Staleness(context, reader, author))
    return log_read_and_attach_receipt(context, author, "handoff", result)


def _scope(reader: Reader, author: Author) -> Selection:
    return rights.readable(reader, author, Selection(projects=author.projects))


def _handoff(reader: Reader, scope: Selection, staleness: Staleness) -> Recall:
    # Imported late: every command that opens a session imports this module.
    from onrecord.policy.updates.comparison import updates_first
    from onrecord.vault.staleness.later_statements import StoreLookup, updates_of

    vouched = _GATE.showable(scope)
    chosen = (reader.find(vouched.replace(**narrowed), most) for narrowed, most in _HANDOFF)
    ids = list(dict.fromkeys(record_id for group in chosen for record_id in group))
    loaded = load(reader, ids[:_HANDOFF_RECORDS]).values()
    records = {record.id: record for record in loaded if not staleness.expired(record)}
    query = Query(text="", terms=(), identifiers=())
    candidates = mark_conflicts([Candidate.of(record) for record in records.values()], query.text)
    if updates := updates_of(reader, candidates, None, StoreLookup(reader, vouched)):
        candidates = updates_first(candidates, updates)
        records |= load(reader, [update.id for update in filter(None, updates.values())])
    result = gated(records, candidates, _GATE, vouched, query, staleness)
    in_use = reader.count(scope.replace(statuses=(Status.ACTIVE,)))
    shown, available = len(result.hits), reader.count(vouched)
    counts = {"omitted": max(available - shown, 0), "withheld_omitted": in_use - available}
    return result.replace(withheld=(), **counts).within(_HANDOFF_BYTES)
