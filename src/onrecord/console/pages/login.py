"""Signing in and out."""

from starlette.responses import Response

from onrecord.console.login_policy import cookie_name, credential, prefix
from onrecord.console.page_request import PageRequest


def follow_link(visit: PageRequest) -> Response:
    """Only a local code may stand in a link, since it works once. A HEAD does not spend it."""
    if visit.access.authenticate(visit.request):
        return visit.redirect("/")
    if visit.access.local and visit.request.method == "GET" and "code" in visit.query:
        return _admit(visit, visit.query["code"])
    return visit.render("login", refused=False)


def sign_in(visit: PageRequest) -> Response:
    return _admit(visit, visit.text("code"))


def sign_out(visit: PageRequest) -> Response:
    if visit.access.sign_out:
        visit.access.sign_out(credential(visit.request))
    response = visit.redirect("/login")
    response.delete_cookie(cookie_name(visit.request), prefix(visit.request) or "/")
    return response


def _admit(visit: PageRequest, code: str) -> Response:
    if not code or (value := visit.access.sign_in(code)) is None:
        return visit.render("login", 401, refused=True)
    request, response = visit.request, visit.redirect("/")
    response.set_cookie(
        cookie_name(request),
        value,
        path=prefix(request) or "/",
        # Behind a proxy, only the browser knows that it speaks TLS.
        secure=request.headers.get("origin", "").startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response
