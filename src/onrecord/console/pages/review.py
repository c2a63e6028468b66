"""The review page, which lists what awaits the owner and takes their decisions."""

from starlette.responses import Response

from onrecord import InputError
from onrecord.admin import decisions, review_queue, undo
from onrecord.admin.decisions import Decision
from onrecord.admin.record_pages import PAGE
from onrecord.admin.review_queue import ReviewSection
from onrecord.console.page_request import PageRequest, about
from onrecord.model import inputs


def show(visit: PageRequest) -> Response:
    """Show one page of a section of the review queue.

    An offset past the end redirects to the last page. If no section is named and nothing is held,
    any requests to forget are shown.
    """
    tray = inputs.choice(visit.query.get("tray") or ReviewSection.HELD, ReviewSection, "tray")
    offset = visit.number("offset")
    queue = review_queue.queue(visit.owner, tray, offset)
    if offset and offset >= queue.counts[tray]:
        last = max(queue.counts[tray] - 1, 0) // PAGE * PAGE
        return visit.redirect(visit.path_with(offset=last), **visit.notice_query)
    if (
        "tray" not in visit.query
        and not queue.counts[tray]
        and queue.counts[ReviewSection.REQUESTS]
    ):
        tray = ReviewSection.REQUESTS
        queue = review_queue.queue(visit.owner, tray, 0)
    return visit.render("review", tray=tray, queue=queue, offset=offset, size=PAGE)


def decide(visit: PageRequest) -> Response:
    """Apply the submitted decision, or redirect to the preview if it is to forget.

    The button's value is `DECISION:ID` for one record, or `DECISION` for all ticked records. The
    field `seen:ID` has the digest of what the page showed of each.
    """
    word, _, one = visit.text("decision").partition(":")
    ids = [one] if one else visit.form.getlist("id")
    if not ids:
        return visit.go_back("/review", done="nothing")
    if word == "forget":
        return visit.redirect("/forget", id=ids, back=visit.text("back"))
    decision = inputs.choice(word, Decision, "decision")
    decided = decisions.decide(visit.owner, decision, {i: visit.form.get(f"seen:{i}") for i in ids})
    if decision is Decision.REJECT and all(record.status.admitted for record in decided.records):
        decision = Decision.KEEP
    named = about((record.id for record in decided.records), decided.at)
    return visit.go_back("/review", done=decision, at=visit.text("at"), **named)


def undo_decision(visit: PageRequest) -> Response:
    """Undo the decision that was made on the form's records at the time `t`."""
    ids, at = visit.form.getlist("id"), inputs.moment(visit.text("t"), "time")
    if not ids or at is None:
        raise InputError("missing_field", "Open the record, and choose Undo in its history.")
    undone = undo.undo(visit.owner, ids, at)
    return visit.go_back("/review", done="undo", **about(record.id for record in undone))
