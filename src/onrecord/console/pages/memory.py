"""The memory page, on which the owner searches, browses and adds records."""

from collections.abc import Iterable

from starlette.responses import Response

from onrecord import InputError, Outcome
from onrecord.admin import browser, wording
from onrecord.admin.browser import BrowsingScope
from onrecord.admin.record_pages import PAGE
from onrecord.console.page_request import PageRequest, about


def show(visit: PageRequest, status: int = 200, refusal: str | None = None) -> Response:
    """Show a list of records, search results, or what an agent's recall would return.

    `refusal` is an error message to show with the form for a new record.
    """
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
        own_project=browser.own_project(owner),
        other_projects=browser.other_projects(owner),
        page=page,
        answer=answer,
        offset=offset,
        size=PAGE,
        refusal=refusal,
    )


def tell(visit: PageRequest) -> Response:
    """Store the submitted text as told, or show the page again with the error."""
    try:
        outcome = visit.owner.tell(
            visit.text("text"), pack=visit.text("pack"), pinned="pinned" in visit.form
        )
        return show_stored(visit, outcome, "tell")
    except InputError as error:
        return show(visit, 400, error.message)


def show_stored(
    visit: PageRequest, outcome: Outcome, done: str, others: Iterable[str] = ()
) -> Response:
    """Redirect to the record just stored, with the notice whose code is `done`.

    A removed secret or a duplicate gets its own notice instead. `others` are further records that
    the same action changed.

    Raises:
        InputError: If the write was rejected.
    """
    if outcome.id is None:
        why = "; ".join(map(wording.reason, outcome.reasons))
        raise InputError("rejected", f"That was not stored: {why}.")
    if outcome.secrets:
        done = "secret"
    elif outcome.status == "duplicate":
        done = "duplicate"
    at = None if outcome.status == "duplicate" else visit.owner.get(outcome.id).recorded_at
    return visit.redirect(f"/records/{outcome.id}", done=done, **about([outcome.id, *others], at))
