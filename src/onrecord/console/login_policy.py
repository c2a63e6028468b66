"""The login rules that a server gives the console, and helpers for cookies and tokens.

Nothing here keeps state between requests.
"""

import hmac
from collections.abc import Callable, Collection

from starlette.requests import HTTPConnection, Request

from onrecord.model.digests import digest_of
from onrecord.model.value import Value


class Visitor(Value):
    """A signed-in user of the console."""

    principal: str
    secret: str  # unguessable, and tied to this login


class LoginPolicy(Value):
    """The callbacks and limits with which a server decides who may use its console."""

    authenticate: Callable[[Request], Visitor | None]
    sign_in: Callable[[str], str | None]  # maps a login code to a cookie value, or None
    sign_out: Callable[[str], None] | None = None  # called with the cookie's value
    hosts: Collection[str] | None  # None if the caller has checked the Host header
    origins: Collection[str] | None = None  # None for the request's own host
    # Whether the visitor is at this machine. Only then are its files read or its paths shown.
    local: bool = False
    workspace: str | None = None


def prefix(request: HTTPConnection) -> str:
    """Return the path under which the console is mounted, without a trailing slash."""
    return str(request.scope.get("root_path", "")).rstrip("/")


def cookie_name(request: HTTPConnection) -> str:
    """Return the login cookie's name, which is derived from the console's path.

    A page on another port of this host could overwrite a cookie whose name it knew.
    """
    return f"onrecord-{digest_of(prefix(request))[:12]}"


def credential(request: HTTPConnection) -> str:
    """Return the value of the request's login cookie, or "" if it has none."""
    return request.cookies.get(cookie_name(request), "")


def form_token(visitor: Visitor) -> str:
    """Return the CSRF token for a visitor's forms, derived from their login secret."""
    return hmac.new(visitor.secret.encode(), b"onrecord-console-form/1", "sha256").hexdigest()


def same_secret(given: str, expected: str) -> bool:
    """Return whether two secrets are equal, comparing them in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
