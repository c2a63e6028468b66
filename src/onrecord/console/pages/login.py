"""The views that sign a visitor in and out."""

from starlette.responses import Response

from onrecord.console.login_policy import cookie_name, credential, prefix
from onrecord.console.page_request import PageRequest


def follow_link(visit: PageRequest) -> Response:
    """Sign in with the code in a login link, or show the login form.

    Only the local console takes a code in the URL, since its codes work once. A HEAD request does
    not use the code up.
    """
    access = visit.access
    code = visit.query.get("code") if access.local and visit.request.method == "GET" else None
    if not access.authenticate(visit.request):
        return visit.render("login", refused=False) if code is None else _admit(visit, code)
    # The link is now in the browser's history, so it is spent. Other tabs keep their login.
    if code and (spare := access.sign_in(code)) and access.sign_out:
        access.sign_out(spare)
    return visit.redirect("/")


def sign_in(visit: PageRequest) -> Response:
    """Sign in with the code submitted in the login form."""
    return _admit(visit, visit.text("code"))


def sign_out(visit: PageRequest) -> Response:
    """End the login, delete its cookie and redirect to the login page."""
    if visit.access.sign_out:
        visit.access.sign_out(credential(visit.request))
    response = visit.redirect("/login")
    response.delete_cookie(cookie_name(visit.request), prefix(visit.request) or "/")
    return response


def _admit(visit: PageRequest, code: str) -> Response:
    """Exchange a code for a login cookie, or show the login form again with status 401."""
    if not code or (value := visit.access.sign_in(code)) is None:
        return visit.render("login", 401, refused=True)
    request, response = visit.request, visit.redirect("/")
    response.set_cookie(
        cookie_name(request),
        value,
        path=prefix(request) or "/",
        # Behind a proxy, only the browser's Origin header shows that TLS is in use.
        secure=request.headers.get("origin", "").startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response
