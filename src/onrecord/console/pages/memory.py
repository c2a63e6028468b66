"""Search and browsing, and telling something new."""

from starlette.responses import Response

from onrecord import InputError, Outcome
from onrecord.admin import browser
from onrecord.admin.browser import BrowsingScope
from onrecord.admin.record_pages import PAGE
from onrecord.console.page_request import PageRequest


def show(visit: PageRequest, status: int = 200, refusal: str | None = None) -> Response:
    owner, given, offset = visit.owner, visit.query, visit.number("offset")
    query, filters = given.get("q", "").strip(), browser.read_filters(given)
    viewpoint = page = answer = None
    if purpose := given.get("for"):
        agent, project = given.get("as") or None, given.get("project") or None
        viewpoint = BrowsingScope(purpose=purpose, agent=agent, project=project)
    if query and viewpoint:
        answer = browser.ask(owner, query, filters, offset, viewpoint)
    elif query:
        page = browser.search(owner, query, filters, offset)
    else:
        page = browser.browse(owner, filters, offset, viewpoint)
    return visit.render(
        "memory",
        status,
        query=query,
        purpose=purpose or "",
        facets=browser.facets(owner),
        page=page,
        answer=answer,
        offset=offset,
        size=PAGE,
        refusal=refusal,
    )


def tell(visit: PageRequest) -> Response:
    try:
        outcome = visit.owner.tell(
            visit.text("text"), pack=visit.text("pack"), pinned="pinned" in visit.form
        )
        return show_stored(visit, outcome, "tell")
    except InputError as error:
        return show(visit, 400, error.message)


def show_stored(visit: PageRequest, outcome: Outcome, done: str) -> Response:
    if outcome.id is None:
        why = "; ".join(reason.explanation for reason in outcome.reasons)
        raise InputError("rejected", f"That was not stored: {why}.")
    if outcome.secrets:
        done = "secret"
    elif outcome.status == "duplicate":
        done = "duplicate"
    return visit.redirect(f"/records/{outcome.id}", done=done)
