"""Answers one cue from the ledger, for a local hook and for a team server alike.

A hook handles one occasion, so each occasion's module is imported only when it is needed.
"""

from collections.abc import Callable, Sequence

from onrecord.delivery import budget
from onrecord.delivery.delivery_gate import DeliveryGate
from onrecord.delivery.semantic_scores import SemanticScores
from onrecord.model.display import short
from onrecord.model.hooks import Briefing, Cue, Occasion
from onrecord.model.queries import Candidate
from onrecord.model.recall import Hit, Recall, render_unasked
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Freshness, Purpose
from onrecord.policy.recall_gate import mark_conflicts
from onrecord.vault.context import Context
from onrecord.vault.reads.read_log import log_read_and_attach_receipt
from onrecord.vault.watch.session_watch import SessionWatch

_NOTHING = Recall(purpose=Purpose.ANSWER, hits=(), withheld=(), omitted=0)
_LEAD_IN = 100  # an excerpt starts about so many characters before its focus


def deliver(
    context: Context,
    author: Author,
    watch: SessionWatch,
    cue: Cue,
    by_meaning: Callable[[], SemanticScores | None],
) -> Briefing | None:
    """Return the briefing for a cue, or None. A start always gets one, even if it is empty.

    Args:
        by_meaning: Returns the records that are nearest to the cue's text, if it can.
    """
    if cue.occasion is Occasion.START:
        from onrecord.vault.reports import backlog

        briefing = _issue(context, author, watch, cue, _at_start(context, author, cue))
        return briefing.replace(backlog=backlog(context, author))
    allowance = budget.allowance(cue.occasion, cue.spent)
    hits = allowance and _on_cue(context, author, cue, allowance, by_meaning)
    return _issue(context, author, watch, cue, _NOTHING.replace(hits=hits)) if hits else None


def _at_start(context: Context, author: Author, cue: Cue) -> Recall:
    """Return the hits for a session's start, with counts of the records left out."""
    from onrecord.delivery import session_start

    # A resumed session has had its start, and is told only the best of what is new.
    allowance = budget.allowance(Occasion.PROMPT if cue.shown else Occasion.START, cue.spent)
    with context.store.reading(author.principal) as reader:
        gate = DeliveryGate(context, reader, author, cue.shown)
        hits = _compared(session_start.choose(gate, allowance), "") if allowance else ()
        in_use, vouched = reader.count(gate.in_use), reader.count(gate.vouched)
    if cue.shown or not hits:
        return _NOTHING.replace(hits=hits)
    shown = sum(hit.trust.vouched for hit in hits)
    return _NOTHING.replace(
        hits=hits,
        omitted=max(vouched - shown, 0),
        withheld_omitted=max(in_use - vouched - (len(hits) - shown), 0),
    )


def _on_cue(
    context: Context,
    author: Author,
    cue: Cue,
    allowance: budget.Allowance,
    by_meaning: Callable[[], SemanticScores | None],
) -> tuple[Hit, ...]:
    """Return the hits for a prompt, file or failure cue that fit the allowance."""
    choose = _chooser(context, author, cue, by_meaning)
    with context.store.reading(author.principal) as reader:
        gate = DeliveryGate(context, reader, author, cue.shown)
        chosen = choose(gate)
        places = {record.id: place + _LEAD_IN for record, place in chosen}
        records = {record.id: record for record in gate.with_updates(each for each, _ in chosen)}
        hits = (gate.hit(each).replace(_focus=places.get(i, 0)) for i, each in records.items())
        return _compared([(records[hit.id], hit) for hit in allowance.fit(hits)], cue.text)


def _chooser(
    context: Context, author: Author, cue: Cue, by_meaning: Callable[[], SemanticScores | None]
) -> Callable[[DeliveryGate], list[tuple[Record, int]]]:
    """Return the function that chooses a cue's records, given a gate.

    No read of the ledger is held open while waiting for the semantic search.
    """
    if cue.occasion is Occasion.FILE:
        from onrecord.delivery import file_matches

        return lambda gate: file_matches.choose(gate, cue.files, cue.task) if cue.files else []
    from onrecord.delivery import match_scores, text_matches

    if not (query := match_scores.read_cue(cue.text)).terms:
        return lambda _: []
    with context.store.reading(author.principal) as reader:
        search = text_matches.Search(DeliveryGate(context, reader, author, cue.shown), query)
    near = by_meaning()
    bar = match_scores.PROMPT if cue.occasion is Occasion.PROMPT else match_scores.FAILURE
    return lambda gate: search.choose(gate, near, bar)


def _compared(chosen: Sequence[tuple[Record, Hit]], query: str) -> tuple[Hit, ...]:
    """Return the hits with those that seem to disagree labelled, and the newest of them first."""
    hits = {hit.id: hit for _, hit in chosen}
    return tuple(
        hit.replace(freshness=Freshness.CONFLICTING)
        if (hit := hits[each.id]).freshness is Freshness.CURRENT and each.conflicting
        else hit
        for each in mark_conflicts([Candidate.of(record) for record, _ in chosen], query)
    )


def _issue(
    context: Context, author: Author, watch: SessionWatch, cue: Cue, recall: Recall
) -> Briefing:
    """Log that the session is shown the hits, and only then render them."""
    watch.shown(recall.hits)
    action = "handoff" if cue.occasion is Occasion.START else "remind"
    detail = cue.occasion.value if cue.occasion in (Occasion.FILE, Occasion.FAILURE) else None
    logged = log_read_and_attach_receipt(context, author, action, recall, detail)
    return Briefing(memory=render_unasked(logged), shown=tuple(short(h.id) for h in logged.hits))
