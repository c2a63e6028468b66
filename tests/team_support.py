"""Runs a team server on loopback, and talks to it as clients do."""

import socket
import threading
from contextlib import asynccontextmanager

import httpx2
import uvicorn
from mcp.client.streamable_http import streamable_http_client

from mcp import Client
from onrecord import Vault
from onrecord.model.tokens import TokenKind
from onrecord.server.app import create_app
from onrecord.team.token_service import Tokens
from support import DEADLINE


class TeamServer:
    """In a thread, with a handle on the store that it shares with nobody."""

    def __init__(self, location, per_minute=1_000_000):
        self._location, self._per_minute = location, per_minute
        self._port = 0
        self._thread = None

    def start(self):
        self._vault = Vault.open(self._location)
        app = create_app(self._vault, per_minute=self._per_minute, only_loopback=True)
        listener = socket.create_server(("127.0.0.1", self._port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()
        return self

    def stop(self):
        if self._thread:
            self._server.should_exit = True
            self._thread.join(DEADLINE)
            self._thread = None
            self._vault.close()

    def token(self, kind="agent", agent="claude-code", principal="ana"):
        return Tokens(self._vault).create(principal, TokenKind(kind), agent, 1)[0]

    def http(self, method, path, token=None, headers=None, **options):
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        with httpx2.Client(verify=False, timeout=DEADLINE) as client:
            return client.request(
                method, self.url + path, headers=bearer | (headers or {}), **options
            )

    def call(self, token, tool, meta=None, /, **arguments):
        """The structured half of the result, by bare JSON-RPC."""
        params = {"name": tool, "arguments": arguments, "_meta": meta or {}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.http("POST", "/mcp", token, json=request).json()["result"]["structuredContent"]


@asynccontextmanager
async def connected(url, token, **options):
    """The SDK's own client. Loading certificates for plain HTTP would only take time."""
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, verify=False, timeout=DEADLINE) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client,
    ):
        yield client
