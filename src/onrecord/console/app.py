"""The console as an ASGI app, which can be mounted under any path."""

from collections.abc import Awaitable, Callable
from functools import cache
from importlib import resources

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from onrecord import InputError, OnrecordError, Vault
from onrecord.console.login_policy import LoginPolicy, same_secret
from onrecord.console.page_request import PageRequest
from onrecord.console.pages import forget, login, memory, overview, record, review, sessions
from onrecord.console.request_guard import Guard

View = Callable[[PageRequest], Response]

_FORM_BYTES = 1 << 20
_STATUSES = {"not_found": 404, "changed": 409}
_STATIC = {
    "console.css": "text/css",
    "sessions.css": "text/css",
    "console.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


def _static(visit: PageRequest) -> Response:
    if visit.id not in _STATIC:
        return _missing(visit)
    return Response(_read_static(visit.id), media_type=_STATIC[visit.id])


@cache
def _read_static(name: str) -> bytes:
    return resources.files(__package__).joinpath("static", name).read_bytes()


def _missing(_: PageRequest) -> Response:
    raise InputError("not_found", "There is no such page.")


OPEN_ROUTES: tuple[tuple[str, str, View], ...] = (
    ("GET", "/static/{id}", _static),
    ("GET", "/login", login.follow_link),
    ("POST", "/login", login.sign_in),
)
ROUTES: tuple[tuple[str, str, View], ...] = (
    ("POST", "/logout", login.sign_out),
    ("GET", "/", overview.show),
    ("GET", "/stale", overview.stale),
    ("POST", "/rights", overview.set_right),
    ("POST", "/verify", overview.verify),
    ("GET", "/review", review.show),
    ("POST", "/review", review.decide),
    ("POST", "/undo", review.undo_decision),
    ("GET", "/sessions", sessions.recent),
    ("GET", "/sessions/{id}", sessions.show),
    ("GET", "/memory", memory.show),
    ("POST", "/memory", memory.tell),
    ("GET", "/records/{id}", record.show),
    ("POST", "/records/{id}", record.revise),
    ("POST", "/records/{id}/pin", record.pin),
    ("GET", "/receipts/{id}", record.receipt),
    ("GET", "/forget", forget.preview),
    ("POST", "/forget", forget.forget),
    ("GET", "/{rest:path}", _missing),
)


def create_app(vault: Vault, access: LoginPolicy) -> Starlette:
    """Return the console's ASGI app for a vault, with logins governed by `access`."""
    views = [*OPEN_ROUTES, *((method, path, _signed_in(view)) for method, path, view in ROUTES)]
    return Starlette(
        routes=[Route(path, _endpoint(vault, access, v), methods=[m]) for m, path, v in views],
        middleware=[Middleware(Guard, access=access)],
    )


def _signed_in(view: View) -> View:
    """Wrap a view so that it requires a login and, for a POST, the form's CSRF token."""

    def checked(visit: PageRequest) -> Response:
        visit.visitor = visit.access.authenticate(visit.request)
        if visit.visitor is None:
            return visit.render("login", 401, refused=False)
        changing = visit.request.method == "POST"
        if changing and not same_secret(visit.form.get("token", ""), visit.token):
            message = "This form is from an earlier login. Reload its page, and try again."
            return visit.render("error", 403, message=message)
        return view(visit)

    return checked


def _endpoint(
    vault: Vault, access: LoginPolicy, view: View
) -> Callable[[Request], Awaitable[Response]]:
    """Wrap a view as an async endpoint that reads the form and runs it in a thread."""

    async def endpoint(request: Request) -> Response:
        if (body := await _read_body(request)) is None:
            return PlainTextResponse("The form is too large or incomplete. Shorten its text.", 413)
        visit = PageRequest(request, vault, access, QueryParams(body.decode(errors="replace")))
        return await run_in_threadpool(_answer, view, visit)

    return endpoint


async def _read_body(request: Request) -> bytearray | None:
    """Return the request's body, or None if it is too large or the client disconnects."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > _FORM_BYTES:
                return None
    except ClientDisconnect:
        return None
    return body


def _answer(view: View, visit: PageRequest) -> Response:
    """Run a view, and turn any onrecord error into an error page."""
    try:
        return view(visit)
    except InputError as error:
        return visit.render("error", _STATUSES.get(error.code, 400), message=error.message)
    except OnrecordError as error:
        # A store's message can name the server's files.
        brief = f"The vault failed ({error.code}). Try again, or tell whoever runs this server."
        return visit.render("error", 503, message=error.message if visit.access.local else brief)
