"""The list of recent sessions, and the page that tells what happened in one."""

from starlette.responses import Response

from onrecord.admin import session_pages
from onrecord.admin.record_pages import PAGE
from onrecord.console.page_request import PageRequest


def recent(visit: PageRequest) -> Response:
    """Show a page of the sessions of the last 30 days, the latest first."""
    entries, more = session_pages.recent_sessions(visit.owner, visit.number("offset"))
    return visit.render("sessions", entries=entries, more=more, size=PAGE)


def show(visit: PageRequest) -> Response:
    """Show a page of one session's steps, in order."""
    offset = visit.number("offset")
    session, page = session_pages.session_page(visit.owner, visit.id, offset)
    return visit.render(
        "session", session=session, page=page, offset=offset, size=session_pages.STEPS
    )
