"""The review page, which lists what awaits the owner and takes their decisions."""

from starlette.responses import Response

from onrecord.admin import review_queue
from onrecord.admin.record_pages import PAGE
from onrecord.admin.review_queue import Decision, ReviewSection
from onrecord.console.page_request import PageRequest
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
        return visit.redirect(visit.path_with(offset=last), **visit.notice)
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

    The button's value is `DECISION:ID` for one record, or `DECISION` for all ticked records.
    """
    word, _, one = visit.text("decision").partition(":")
    ids = [one] if one else visit.form.getlist("id")
    if not ids:
        return visit.go_back("/review", done="nothing")
    if word == "forget":
        return visit.redirect("/forget", id=ids, back=visit.text("back"))
    decision = inputs.choice(word, Decision, "decision")
    decided = review_queue.decide(visit.owner, decision, ids)
    kept = decision is Decision.REJECT and all(record.status.admitted for record in decided)
    done = "keep" if kept else decision
    return visit.go_back("/review", done=done, n=len(decided), at=visit.text("at"))
