"""Serves the console on a loopback socket, for one principal, with one-time login links.

A browser sends a loopback cookie to every port. So the console lives under a random path, which
its cookie is confined to, and which no other program's page can learn.
"""

import errno
import secrets
import socket
import threading

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Router

from onrecord import InputError, Vault
from onrecord.console.app import create_app
from onrecord.console.connections import BoundedServer, Listener, most_connections
from onrecord.console.login_policy import LoginPolicy, Visitor, credential, same_secret
from onrecord.console.request_guard import Guard

_LOOPBACK = "127.0.0.1"
_ELSEWHERE = "Open the login link that `onrecord console` printed in your terminal."


class LocalLogin:
    """The local console's one-time code and active logins, kept in memory."""

    def __init__(self, principal: str) -> None:
        self._principal = principal
        self._lock = threading.Lock()
        self._code: str | None = None
        self._logins: set[str] = set()

    def new_code(self) -> str:
        """Return a new one-time code, which replaces any that is still unused."""
        with self._lock:
            code = self._code = secrets.token_urlsafe(24)
        return code

    def sign_in(self, code: str) -> str | None:
        """Exchange the one-time code for a login secret, or return None if it is wrong."""
        with self._lock:
            if self._code is None or not same_secret(code, self._code):
                return None
            self._code, login = None, secrets.token_urlsafe(32)
            self._logins.add(login)
        return login

    def sign_out(self, login: str) -> None:
        """Invalidate a login secret."""
        with self._lock:
            self._logins.discard(login)

    def authenticate(self, request: Request) -> Visitor | None:
        """Return the visitor if the request's cookie is an active login, or else None."""
        given = credential(request)
        with self._lock:
            known = any(same_secret(given, login) for login in self._logins)
        return Visitor(principal=self._principal, secret=given) if known else None


class LocalConsole:
    """A web server for the console on this machine.

    It listens from construction, so a link works as soon as it is printed.
    """

    def __init__(self, vault: Vault, principal: str, port: int, workspace: str | None) -> None:
        self._socket = Listener(_listen(port), most_connections())
        port, path = self._socket.getsockname()[1], f"/{secrets.token_hex(8)}"
        self.url = f"http://{_LOOPBACK}:{port}{path}"
        self._login = LocalLogin(principal)
        access = LoginPolicy(
            authenticate=self._login.authenticate,
            sign_in=self._login.sign_in,
            sign_out=self._login.sign_out,
            hosts=[f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")],
            local=True,
            workspace=workspace,
        )
        elsewhere = Guard(PlainTextResponse(_ELSEWHERE, 401), access)
        app = Router([Mount(path, create_app(vault, access))], default=elsewhere)
        # An access log would hold queries and login codes.
        config = uvicorn.Config(
            app, log_level="error", access_log=False, ws="none", proxy_headers=False, lifespan="off"
        )
        self._server = BoundedServer(config, self._socket)

    def new_link(self) -> str:
        """Return a new one-time login link, which replaces any that is still unused."""
        return f"{self.url}/login?code={self._login.new_code()}"

    def run(self) -> None:
        """Serve requests until `stop` is called or a signal arrives."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        """Ask the server to shut down."""
        self._server.should_exit = True


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise InputError("cannot_listen", f"Port {port} {why}. Choose another.") from None
    # asyncio sets this only on sockets that it made. Without it each page waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
