"""Who may use a console, as whoever serves it decides. Nothing here is kept between requests."""

import hmac
from collections.abc import Callable, Collection

from starlette.requests import HTTPConnection, Request

from onrecord.model.digests import name_for
from onrecord.model.value import Value


class Visitor(Value):
    principal: str
    secret: str  # unguessable, and tied to this login


class LoginPolicy(Value):
    authenticate: Callable[[Request], Visitor | None]
    sign_in: Callable[[str], str | None]  # from what was typed or linked, to the cookie's value
    sign_out: Callable[[str], None] | None = None  # told the value of a cookie that is given up
    hosts: Collection[str] | None  # None if the caller has checked the Host header
    origins: Collection[str] | None = None  # None for the request's own host
    # The visitor sits at this machine. Only then are its files read, or its paths shown.
    local: bool = False
    workspace: str | None = None


def prefix(request: HTTPConnection) -> str:
    return str(request.scope.get("root_path", "")).rstrip("/")


def cookie_name(request: HTTPConnection) -> str:
    """Another port of this host could overwrite a cookie whose name it knew."""
    return f"onrecord-{name_for(prefix(request))[:12]}"


def credential(request: HTTPConnection) -> str:
    return request.cookies.get(cookie_name(request), "")


def form_token(visitor: Visitor) -> str:
    return hmac.new(visitor.secret.encode(), b"onrecord-console-form/1", "sha256").hexdigest()


def same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
