"""Builds the team server's routes, each guarded by the kind of token that it needs."""

import timeit
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from anyio import to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route, request_response
from starlette.types import ASGIApp

from onrecord import OnrecordError, Vault
from onrecord.console import app as console
from onrecord.console.login_policy import LoginPolicy, Visitor, credential
from onrecord.mcp.calls import McpCall
from onrecord.mcp.replies import Reply, error_reply
from onrecord.mcp.server import server_of
from onrecord.model import inputs
from onrecord.model.notes import refuse_other_keys
from onrecord.model.tokens import Token, TokenKind
from onrecord.server.admission import Admission, token_of
from onrecord.server.memory_routes import memory_routes
from onrecord.server.monitoring import HealthEndpoint, Metrics
from onrecord.server.openapi import json_object
from onrecord.server.remote_errors import for_caller, refusal
from onrecord.server.workers import MOST_THREADS, Workers, turns_for
from onrecord.team.callers import session_for
from onrecord.team.hook_reports import HookReport
from onrecord.team.server_connection import HOOKS_PATH, MCP_PATH, TOKENS_PATH
from onrecord.team.token_service import Tokens
from onrecord.vault.handles import context_of


def create_app(vault: Vault, *, per_minute: int, only_loopback: bool) -> ASGIApp:
    """Return the team server's ASGI app.

    Args:
        per_minute: The number of requests that each caller may make in a minute.
        only_loopback: Have the guarded routes refuse a Host header that is not a loopback address.
    """
    tokens, metrics = Tokens(vault), Metrics()
    workers = Workers(turns_for(min(timeit.repeat(tokens.probe, number=1))))
    admission = Admission(tokens, workers, per_minute, only_loopback=only_loopback)
    guarded = admission.guarded
    tools = server_of(partial(_answer, vault, metrics), in_thread=workers.run)
    tools.middleware.clear()  # the SDK would trace each message, for nobody
    mcp = StreamableHTTPSessionManager(tools, json_response=True, stateless=True)
    agents = guarded(mcp.handle_request, TokenKind.AGENT)
    endpoint = partial(_json_endpoint, vault, workers)
    hooks = endpoint(lambda token, fields: HookReport(vault, token, fields).answer())
    delegating = endpoint(partial(_delegate, tokens))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = MOST_THREADS
        async with mcp.run():
            yield

    routes = [
        *(Route(path, agents) for path in (MCP_PATH, f"{MCP_PATH}/")),
        Route(HOOKS_PATH, guarded(hooks, TokenKind.HOOKS), methods=["POST"]),
        Route(TOKENS_PATH, guarded(delegating, TokenKind.OWNER), methods=["POST"]),
        *memory_routes(vault, workers, admission),
        Mount("/console", guarded(owners_console(vault, tokens), None)),
        Route("/healthz", HealthEndpoint(tokens).respond),
        Route("/metrics", metrics.respond),
        *(Route(path, RedirectResponse("/console/")) for path in ("/", "/console")),
    ]
    app = Starlette(routes=routes, lifespan=lifespan)
    # Those redirects name a scheme, and behind a proxy that could be http.
    app.router.redirect_slashes = False
    return metrics.measuring(app)


def _answer(vault: Vault, metrics: Metrics, call: McpCall) -> Reply:
    """Run an MCP tool call in its caller's session, and count it in the metrics."""
    token = token_of(call.request)
    try:
        with context_of(vault).serving_request():
            reply = call.run(partial(session_for, vault, token))
    except OnrecordError as error:
        reply = error_reply(for_caller(error))
    metrics.count_call(call.tool, reply)
    return reply


def _delegate(tokens: Tokens, owner: Token, fields: Mapping[str, object]) -> dict[str, Any]:
    """Issue an agent token and a hooks token for one of the owner's agents."""
    refuse_other_keys(fields, ("agent",), "unknown_field", "This request")
    agent = inputs.name(fields.get("agent"), "agent")
    kinds = (TokenKind.AGENT, TokenKind.HOOKS)
    issued = {kind: tokens.delegate(owner, kind, agent)[0] for kind in kinds}
    return {"tokens": issued}


def _json_endpoint(
    vault: Vault, workers: Workers, answer: Callable[[Token, Mapping[str, object]], object]
) -> ASGIApp:
    """Return an endpoint that passes the token and JSON body to `answer`, in a worker thread."""

    def answering(request: Request, body: bytes) -> object:
        token = token_of(request)
        with context_of(vault).serving_request():
            return answer(token, json_object(body))

    async def respond(request: Request) -> Response:
        try:
            return JSONResponse(await workers.run(answering, request, await request.body()))
        except OnrecordError as error:
            return refusal(error)

    return request_response(respond)


def owners_console(vault: Vault, tokens: Tokens) -> ASGIApp:
    """Return the web console, with sign-in by owner token."""

    def authenticate(request: Request) -> Visitor | None:
        token = tokens.check(secret := credential(request), TokenKind.OWNER)
        return Visitor(principal=token.principal, secret=secret) if token else None

    def sign_in(typed: str) -> str | None:
        return typed.strip() if tokens.check(typed.strip(), TokenKind.OWNER) else None

    return console.create_app(
        vault, LoginPolicy(authenticate=authenticate, sign_in=sign_in, hosts=None)
    )
