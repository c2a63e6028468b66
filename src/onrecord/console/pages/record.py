"""The pages for one record, and for the receipt of a read."""

from starlette.responses import JSONResponse, Response

from onrecord import InputError
from onrecord.admin import record_history, record_removal, review_queue
from onrecord.console import drawings
from onrecord.console.page_request import PageRequest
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
    try:
        return show_stored(visit, visit.owner.revise(visit.id, visit.text("text")), "revise")
    except InputError as error:
        return show(visit, 400, error.message)


def pin(visit: PageRequest) -> Response:
    """Pin or unpin the record, and redirect to its page."""
    record = review_queue.set_pin(visit.owner, visit.id, pinned=bool(visit.text("pinned")))
    return visit.redirect(f"/records/{record.id}", done="pin" if record.pinned else "unpin")


def receipt(visit: PageRequest) -> Response:
    """Show a receipt, or send it as a JSON file if the query has `download`."""
    issued = visit.owner.receipt(visit.id)
    if not visit.query.get("download"):
        return visit.render("receipt", receipt=issued)
    disposition = f'attachment; filename="{issued["receipt_id"]}.json"'
    return JSONResponse(issued, headers={"Content-Disposition": disposition})
