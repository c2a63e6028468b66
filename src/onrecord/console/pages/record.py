"""The pages for one record, and for the receipt of a read."""

from contextlib import suppress

from starlette.responses import JSONResponse, Response

from onrecord import InputError
from onrecord.admin import decisions, record_history, record_removal, review_queue, undo
from onrecord.admin.decisions import Decision
from onrecord.console import drawings
from onrecord.console.page_request import PageRequest, about
from onrecord.console.pages.memory import show_stored


def show(visit: PageRequest, status: int = 200, refusal: str | None = None) -> Response:
    """Show a record with its lineage, its events and the reads that included it.

    `refusal` is an error message to show with the revision form.
    """
    owner = visit.owner
    record = owner.get(visit.id)
    lineage = record_history.lineage(owner, record.id, visit.number("relatives"))
    events, events_omitted = record_history.history(owner, record, visit.number("events"))
    agents_only = not visit.query.get("mine")
    reads, more_reads = record_history.reads(
        owner, record, visit.number("reads"), agents_only=agents_only
    )
    return visit.render(
        "record",
        status,
        record=record,
        case=review_queue.cases(owner, [record])[0],
        decision=undo.last_decisions(owner, [record])[0],
        muted=review_queue.is_muted(owner, record),
        unrivalled=decisions.state_digest(record),
        lineage=lineage,
        graph=drawings.graph(lineage),
        breadth=record_history.BREADTH,
        events=events,
        events_omitted=events_omitted,
        reads=reads,
        more_reads=more_reads,
        size=record_history.ROWS,
        sources=record_removal.sources_of(record),
        refusal=refusal,
    )


def revise(visit: PageRequest) -> Response:
    """Replace the record with the submitted text, or show it again with the error."""
    owner, text = visit.owner, visit.text("text")
    old = owner.get(visit.id)
    # The second half of a double click finds the revision made.
    with suppress(InputError):
        if same := [
            r for r in map(owner.get, old.replaced_by) if r.text == text and r.status == "active"
        ]:
            return visit.redirect(
                f"/records/{same[0].id}", done="revise", **about([same[0].id], same[0].recorded_at)
            )
    try:
        outcome = decisions.revise(owner, old.id, text, visit.form.get("seen"))
        # Revising a held write also rejects it, which an undo has to take back too.
        return show_stored(visit, outcome, "revise", [old.id] * old.status.held)
    except InputError as error:
        return show(visit, 409 if error.code == "changed" else 400, error.message)


def pin(visit: PageRequest) -> Response:
    """Pin or unpin the record, and redirect to its page."""
    decision = Decision.PIN if visit.text("pinned") else Decision.UNPIN
    decided = decisions.decide(visit.owner, decision, {visit.id: visit.form.get("seen")})
    [record] = decided.records
    return visit.redirect(f"/records/{record.id}", done=decision, **about([record.id], decided.at))


def receipt(visit: PageRequest) -> Response:
    """Show a receipt, or send it as a JSON file if the query has `download`."""
    issued = visit.owner.receipt(visit.id)
    if not visit.query.get("download"):
        return visit.render("receipt", receipt=issued)
    disposition = f'attachment; filename="{issued["receipt_id"]}.json"'
    return JSONResponse(issued, headers={"Content-Disposition": disposition})
