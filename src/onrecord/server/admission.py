"""Checks each request's origin, rate, token and size before anything is done or said for it.

A token is looked up in the store for every request. One that was live last time is looked up by
the worker thread that serves the request, which saves a thread's turn. An endpoint cannot learn the
caller in any other way, and its response is held back until the token has passed.
"""

from functools import partial
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onrecord import InputError, OnrecordError
from onrecord.model.digests import digest_of
from onrecord.model.tokens import Token, TokenKind
from onrecord.server.rate_limit import RateLimit
from onrecord.server.remote_errors import RateLimitError, Refusal, refusal
from onrecord.server.workers import Workers
from onrecord.team.server_link import is_loopback
from onrecord.team.token_service import Tokens

_BEARER = "onrecord.bearer"
LARGEST_REQUEST = 1 << 20


def token_of(request: Request) -> Token:
    """Return a request's live token. It may ask the store, so call it in a worker thread.

    Raises:
        OnrecordError: If there is none. The request is then refused, whatever its endpoint says.
    """
    bearer: _Bearer = request.scope[_BEARER]
    if isinstance(verdict := bearer.check(), OnrecordError):
        raise verdict
    return verdict


class _Bearer:
    """The token that one request shows, which is looked up once."""

    def __init__(self, tokens: Tokens, request: Request, kind: TokenKind) -> None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        self._secret = secret.strip() if scheme.lower() == "bearer" else ""
        self._tokens, self._kind = tokens, kind
        self.holder = digest_of(kind, self._secret)
        self.stranger = ("stranger", _address(request))
        self.verdict: Token | OnrecordError | None = None

    def check(self) -> Token | OnrecordError:
        """Return the live token of the right kind, or else why the request is refused."""
        if self.verdict is None:
            try:
                self.verdict = self._tokens.check(self._secret, self._kind) or InputError(
                    "unauthorized",
                    f"This needs a live {self._kind} token, and yours is missing, expired, revoked "
                    "or of another kind. Ask whoever runs the server for a new one.",
                )
            except OnrecordError as error:
                self.verdict = error
        return self.verdict


class Admission:
    """Guards the server's endpoints with origin, rate limit and token checks."""

    def __init__(
        self, tokens: Tokens, workers: Workers, per_minute: int, *, only_loopback: bool
    ) -> None:
        self._tokens = tokens
        self._workers = workers
        self._rate = RateLimit(per_minute)
        self._only_loopback = only_loopback

    def guarded(self, app: ASGIApp, kind: TokenKind | None, refuse: Refusal = refusal) -> ASGIApp:
        """Wrap an app so that only admitted requests reach it.

        Args:
            kind: The kind of token required, or None if the app authenticates its own visitors.
            refuse: Makes the response for a request that is not admitted.
        """
        return _GuardedEndpoint(self, app, kind, refuse)

    async def admit(
        self, request: Request, kind: TokenKind | None, refuse: Refusal, send: Send
    ) -> Send:
        """Check a request's origin and rate, and return what its response must be sent through.

        Raises:
            InputError: If the request is refused.
        """
        if self._only_loopback and not is_loopback(_host_name(request.headers.get("host", ""))):
            raise InputError("wrong_origin", "Use a loopback address, or serve --behind-proxy.")
        if kind is None:
            self._charge(("visitor", _address(request)))
            return send
        if _from_another_site(request):
            raise InputError("wrong_origin", "This route is not for web pages. Use the console.")
        bearer = request.scope[_BEARER] = _Bearer(self._tokens, request, kind)
        # Wrong guesses count against their address, but cannot lock out a token that is in use.
        if not self._rate.knows(bearer.holder):
            self._refuse_excess(bearer.stranger)
            if error := await self._fault_of(bearer):
                raise error
        self._charge(bearer.holder)
        return partial(self._send_if_live, request, bearer, refuse, send)

    async def _fault_of(self, bearer: _Bearer) -> OnrecordError | None:
        """Return why a bearer is refused, if it is, and then count it as a wrong guess."""
        verdict = bearer.verdict or await self._workers.run(bearer.check)
        if isinstance(verdict, InputError):
            self._rate.forget(bearer.holder)
            self._rate.charge(bearer.stranger)
        return verdict if isinstance(verdict, OnrecordError) else None

    async def _send_if_live(
        self, request: Request, bearer: _Bearer, refuse: Refusal, send: Send, message: Message
    ) -> None:
        """Pass on a part of a response, or send a refusal in place of the whole."""
        if message["type"] == "http.response.start" and (error := await self._fault_of(bearer)):
            await refuse(error)(request.scope, request.receive, send)
        elif isinstance(bearer.verdict, Token):
            await send(message)

    def _charge(self, caller: object) -> None:
        self._refuse_excess(caller)
        self._rate.charge(caller)

    def _refuse_excess(self, caller: object) -> None:
        if seconds := self._rate.wait(caller):
            raise RateLimitError(seconds)


class _GuardedEndpoint:
    """An ASGI app that admits a request, buffers its body, and then passes it on."""

    def __init__(
        self, admission: Admission, app: ASGIApp, kind: TokenKind | None, refuse: Refusal
    ) -> None:
        self._admission, self._app, self._kind, self._refuse = admission, app, kind, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            send = await self._admission.admit(request, self._kind, self._refuse, send)
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except OnrecordError as error:
            return await self._refuse(error)(scope, receive, send)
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
