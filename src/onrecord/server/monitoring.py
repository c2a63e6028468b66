"""Serves `/healthz` and `/metrics`.

Neither needs a token, so every metric label comes from a fixed list of words.
"""

import time

import anyio
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onrecord import StoreError
from onrecord.mcp.replies import Reply
from onrecord.mcp.tools import TOOLS
from onrecord.server.remote_errors import refusal
from onrecord.team.token_service import Tokens

_ROUTES = ("mcp", "hooks", "tokens", "memories", "search", "reset", "console", "healthz", "metrics")
_CACHE_SECONDS = 0.5


class HealthEndpoint:
    """The `/healthz` endpoint. It probes the store at most twice a second, however often called."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._asking = anyio.Lock()
        # Its own thread, so that it does not queue behind the requests that it reports on.
        self._thread = anyio.CapacityLimiter(1)
        self._asked_at = float("-inf")
        self._response: Response = Response()

    async def respond(self, _: Request) -> Response:
        """Return the result of the latest probe, probing again if that is too old."""
        async with self._asking:
            if time.monotonic() - self._asked_at > _CACHE_SECONDS:
                self._response = await anyio.to_thread.run_sync(self._ask, limiter=self._thread)
                self._asked_at = time.monotonic()
        return self._response

    def _ask(self) -> Response:
        try:
            self._tokens.probe()
        except StoreError as error:
            return refusal(error)
        return JSONResponse({"status": "ok"})


class Metrics:
    """The Prometheus metrics of HTTP requests and MCP tool calls."""

    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "onrecord_requests", "HTTP requests.", ("route", "status"), registry=registry
        )
        self._seconds = Histogram(
            "onrecord_request_seconds", "Time to answer.", ("route",), registry=registry
        )
        self._calls = Counter(
            "onrecord_tool_calls", "MCP tool calls.", ("tool", "outcome"), registry=registry
        )

    async def respond(self, _: Request) -> Response:
        """Return the metrics in Prometheus's text format."""
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    def count_call(self, tool: str, reply: Reply) -> None:
        """Count a tool call by its outcome: an error's code, a write's status, or `ok`."""
        outcome = reply.data.get("error") or reply.data.get("status") or "ok"
        self._calls.labels(tool if tool in TOOLS else "other", outcome).inc()

    def measuring(self, app: ASGIApp) -> ASGIApp:
        """Wrap an ASGI app so that its HTTP requests are counted and timed."""

        async def measured(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                return await app(scope, receive, send)
            first = scope["path"].lstrip("/").partition("/")[0]
            route, started = first if first in _ROUTES else "other", time.perf_counter()

            async def counting(message: Message) -> None:
                if message["type"] == "http.response.start":
                    self._requests.labels(route, int(message["status"])).inc()
                    self._seconds.labels(route).observe(time.perf_counter() - started)
                await send(message)

            return await app(scope, receive, counting)

        return measured
