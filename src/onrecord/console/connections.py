"""Bounds the connections of the console and of the team server, in number and in time.

Uvicorn times a connection only between two requests. One that never finishes its TLS handshake or
its request would hold a file for good, and enough of them would keep everybody else out.
"""

import socket
import sys
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Longer than clients and proxies keep an idle connection, so that none is closed as it is reused.
_KEEP_ALIVE_SECONDS = 75
_HEADER_SECONDS = 20
_BODY_SECONDS = 60
_MOST_CONNECTIONS = 4_096

_Peer = tuple[str, int]


def most_connections() -> int:
    """Return how many connections to allow, which leaves half of the process's files to others."""
    if sys.platform == "win32":
        return _MOST_CONNECTIONS
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(files // 2, _MOST_CONNECTIONS) if files > 0 else _MOST_CONNECTIONS


class Listener(socket.socket):
    """A listening socket that closes idle connections: overdue ones, and the oldest to make room.

    A connection is idle unless the server owes it a reply. Only the event loop may use this.

    Args:
        bound: A listening socket, which this one takes over.
        most: How many connections may be open at once.
    """

    def __init__(self, bound: socket.socket, most: int) -> None:
        super().__init__(bound.family, bound.type, bound.proto, bound.detach())
        self._most = most
        self._open: dict[_Peer, socket.socket] = {}
        self._idle: OrderedDict[_Peer, float] = OrderedDict()  # deadlines, longest idle first

    def accept(self) -> tuple[socket.socket, Any]:
        """Accept a connection, or make room for it and raise `BlockingIOError` until there is."""
        if len(self._open) >= self._most:
            self._make_room()
            raise BlockingIOError
        accepted, address = super().accept()
        peer = address[:2]
        self._open[peer] = _Connection(accepted, lambda: self._drop(peer))
        self.note(peer, _HEADER_SECONDS)
        return self._open[peer], address

    def note(self, peer: _Peer, seconds: float | None) -> None:
        """Give a peer this long for its next step. None says that it is the server's turn."""
        self._idle.pop(peer, None)
        if seconds is not None and peer in self._open:
            self._idle[peer] = time.monotonic() + seconds

    def close_overdue(self, now: float) -> None:
        """Close the idle connections whose deadline, on the monotonic clock, is before `now`."""
        for peer in [peer for peer, deadline in self._idle.items() if deadline < now]:
            self._hang_up(peer)

    def watching(self, app: ASGIApp) -> ASGIApp:
        """Wrap an app so that it notes whose turn it is. No proxy's header may have been read."""

        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http" or not (peer := scope["client"]):
                return await app(scope, receive, send)

            async def receiving() -> Message:
                message = await receive()
                if message["type"] == "http.request" and not message.get("more_body"):
                    self.note(peer, None)
                return message

            async def sending(message: Message) -> None:
                self.note(peer, _KEEP_ALIVE_SECONDS + _HEADER_SECONDS)
                await send(message)

            self.note(peer, _BODY_SECONDS)
            return await app(scope, receiving, sending)

        return watched

    def _make_room(self) -> None:
        """Close the longest idle connection, or turn the new one away if all await a reply."""
        if self._idle:
            self._hang_up(peer := next(iter(self._idle)))
            self._idle.move_to_end(peer)  # in case it is slow to close
        else:
            super().accept()[0].close()

    def _hang_up(self, peer: _Peer) -> None:
        """End a connection. The event loop then sees its end, and closes the socket."""
        with suppress(OSError):
            self._open[peer].shutdown(socket.SHUT_RDWR)

    def _drop(self, peer: _Peer) -> None:
        self._open.pop(peer, None)
        self._idle.pop(peer, None)


class BoundedServer(uvicorn.Server):
    """A server that has its listener watch the requests, and close the overdue connections."""

    def __init__(self, config: uvicorn.Config, listener: Listener) -> None:
        # If httptools is installed it would be chosen, and it accepts headers of any length.
        config.http = "h11"
        # Another loop would accept connections without asking the listener.
        config.loop = "asyncio"
        config.timeout_keep_alive = _KEEP_ALIVE_SECONDS
        config.load()
        config.loaded_app = listener.watching(config.loaded_app)
        super().__init__(config)
        self._listener = listener

    async def on_tick(self, counter: int) -> bool:
        self._listener.close_overdue(time.monotonic())
        return await super().on_tick(counter)


class _Connection(socket.socket):
    """An accepted socket that reports when it is closed."""

    def __init__(self, accepted: socket.socket, on_close: Callable[[], None]) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        self._on_close = on_close

    def close(self) -> None:
        if self.fileno() >= 0:
            self._on_close()
        super().close()
