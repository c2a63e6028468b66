"""Checks each request's origin, rate, token and size before it reaches an endpoint."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from urllib.parse import urlsplit

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onrecord import InputError, OnrecordError
from onrecord.model.digests import digest_of
from onrecord.model.tokens import Token, TokenKind
from onrecord.server.remote_errors import RateLimitError, refusal
from onrecord.team.server_link import is_loopback
from onrecord.team.token_service import Tokens

_TOKEN = "onrecord.token"
LARGEST_REQUEST = 1 << 20

_MINUTE = 60.0
_MOST_CALLERS = 100_000


def token_of(request: Request) -> Token:
    """Return the token with which a request was admitted."""
    token: Token = request.scope[_TOKEN]
    return token


class Admission:
    """Guards the server's endpoints with origin, rate limit and token checks."""

    def __init__(self, tokens: Tokens, per_minute: int, *, only_loopback: bool) -> None:
        self._tokens = tokens
        self._rate = RateLimit(per_minute)
        self._only_loopback = only_loopback

    def guarded(self, app: ASGIApp, kind: TokenKind | None) -> ASGIApp:
        """Wrap an app so that only admitted requests reach it.

        Args:
            kind: The kind of token required, or None if the app authenticates its own visitors.
        """
        return _GuardedEndpoint(self, app, kind)

    async def admit(self, request: Request, kind: TokenKind | None) -> None:
        """Check a request's origin, rate and token, and store the token in its scope.

        Raises:
            InputError: If the request is refused.
        """
        if self._only_loopback and not is_loopback(_host_name(request.headers.get("host", ""))):
            raise InputError("wrong_origin", "Use a loopback address, or serve --behind-proxy.")
        if kind is None:
            self._charge(("visitor", _address(request)))
        elif _from_another_site(request):
            raise InputError("wrong_origin", "This route is not for web pages. Use the console.")
        else:
            request.scope[_TOKEN] = await self._authenticate(request, kind)

    async def _authenticate(self, request: Request, kind: TokenKind) -> Token:
        """Return the request's live token of this kind, or raise `InputError`.

        Wrong guesses count against their address's rate limit, but cannot lock out a token that is
        in use.
        """
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        holder, stranger = digest_of(kind, secret), ("stranger", _address(request))
        self._refuse_excess(holder if self._rate.knows(holder) else stranger)
        if token := await to_thread.run_sync(self._tokens.check, secret, kind):
            self._charge(holder)
            return token
        self._rate.forget(holder)
        self._rate.charge(stranger)
        raise InputError(
            "unauthorized",
            f"This needs a live {kind} token, and yours is missing, expired, revoked or of "
            "another kind. Ask whoever runs the server for a new one.",
        )

    def _charge(self, caller: object) -> None:
        self._refuse_excess(caller)
        self._rate.charge(caller)

    def _refuse_excess(self, caller: object) -> None:
        if seconds := self._rate.wait(caller):
            raise RateLimitError(seconds)


class _GuardedEndpoint:
    """An ASGI app that admits a request, buffers its body, and then passes it on."""

    def __init__(self, admission: Admission, app: ASGIApp, kind: TokenKind | None) -> None:
        self._admission, self._app, self._kind = admission, app, kind

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            await self._admission.admit(request, self._kind)
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except OnrecordError as error:
            return await refusal(error)(scope, receive, send)
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


async def _body(request: Request) -> bytes:
    """Read a request's body, and raise `InputError` if it is too large.

    The size is counted as the body arrives, since a request need not state its length.
    """
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_REQUEST:
            raise InputError(
                "too_large", f"The request is over {LARGEST_REQUEST:,} bytes. Shorten it."
            )
    return bytes(body)


def _from_another_site(request: Request) -> bool:
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


class RateLimit:
    """A token bucket for each caller, which holds a minute's requests. It is not thread-safe."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._interval = _MINUTE / per_minute
        self._clock = clock
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def knows(self, caller: Hashable) -> bool:
        """Return whether the caller has a bucket."""
        return caller in self._full_at

    def wait(self, caller: Hashable) -> float:
        """Return the seconds until the caller may send another request."""
        now = self._clock()
        return max(self._full_at.get(caller, now) - now - (_MINUTE - self._interval), 0)

    def charge(self, caller: Hashable) -> None:
        """Count one request, evicting the least recent caller if there are too many."""
        self._full_at[caller] = max(self._full_at.pop(caller, 0), self._clock()) + self._interval
        if len(self._full_at) > _MOST_CALLERS:
            self._full_at.popitem(last=False)

    def forget(self, caller: Hashable) -> None:
        """Remove the caller's bucket."""
        self._full_at.pop(caller, None)
