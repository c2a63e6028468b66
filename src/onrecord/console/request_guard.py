"""Rejects requests for another host or from another origin, and adds security headers.

Checking `Host` defeats DNS rebinding, and checking `Origin` keeps other sites from making changes.
The content security policy allows no inline script or style and nothing from elsewhere, in case
markup in a record ever escapes the templates.
"""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onrecord.console.login_policy import LoginPolicy

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, browsers would send our own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """ASGI middleware that checks Host and Origin, and sets security headers."""

    def __init__(self, app: ASGIApp, access: LoginPolicy) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # What is forgotten must not live on in a browser's cache.
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, hardened)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        """Return the response that rejects a request, or None if it may proceed."""
        headers, hosts = Headers(scope=scope), self._access.hosts
        if hosts is not None and headers.get("host", "").lower() not in hosts:
            return PlainTextResponse("The console does not answer to this host name.", 421)
        if not self._is_own(headers, reading=scope["method"] in ("GET", "HEAD")):
            return PlainTextResponse("The console takes requests only from its own pages.", 403)
        return None

    def _is_own(self, headers: Headers, *, reading: bool) -> bool:
        """Return whether the request's origin is acceptable.

        Another site may link to a page, and do nothing else. Another port counts as another site.
        """
        host, origin = headers.get("host", ""), headers.get("origin")
        if origin is not None:
            own = self._access.origins
            return origin in ((f"http://{host}", f"https://{host}") if own is None else own)
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        return reading and (not foreign or headers.get("sec-fetch-dest") == "document")
