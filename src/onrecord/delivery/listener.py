"""The server's end of the local socket for semantic searches. `channel.py` describes it."""

import json
import os
import select
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from onrecord.delivery import channel, loopback, shared_index
from onrecord.files.folders import make_folder
from onrecord.files.permissions import FILE_MODE, make_private
from onrecord.model.canonical import MALFORMED
from onrecord.model.errors import OnrecordError
from onrecord.search.requests import Finds, Search, SearchUnavailableError
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.index.model_choice import is_model_present
from onrecord.vault.vault import Vault

# Loading the model holds the interpreter, and the client's `initialize` comes first.
_WARM_AFTER_SECONDS = 0.25
_CHECK_SECONDS = 10.0
_LATEST_TIME = 1 << 32


@contextmanager
def answering_hooks(vault: Vault, principal: str) -> Iterator[None]:
    """Answer this principal's hooks in the background, and share one index with other servers."""
    stopper, stopped = socket.socketpair()
    listener = _Listener(context_of(vault), principal, stopped)
    listener.listen()
    worker = threading.Thread(target=listener.run)
    worker.start()
    context_of(vault).shared_index = listener
    try:
        yield
    finally:
        context_of(vault).shared_index = None
        stopper.close()
        worker.join()
        stopped.close()


class _Listener:
    """Serves semantic searches on one socket, until the other end of `stopped` is closed."""

    def __init__(self, context: Context, principal: str, stopped: socket.socket) -> None:
        self._context, self._principal, self._stopped = context, principal, stopped
        name = channel.name_prefix(principal) + os.urandom(4).hex()
        self._path = os.path.join(context.folder, channel.FOLDER, name)
        self._socket: socket.socket | None = None
        self._secrets = b""  # of a loopback port
        # The longest running server comes first, so a new one never displaces a loaded model.
        self._priority = _LATEST_TIME - time.time()
        self._is_warm = False

    def other_host(self, principal: str) -> str | None:
        """Return the socket of the server whose index to use, unless that is this one."""
        first = channel.first_live_socket(self._context.folder, principal)
        return None if first == self._path else first

    def finder(self, reader: Reader, search: Search) -> Finds:
        """Return a finder that asks another server, or raise `SearchUnavailableError`."""
        if not (path := self.other_host(reader.principal)):
            raise SearchUnavailableError
        return shared_index.RemoteFinder(path, reader, search)

    def listen(self) -> None:
        """Make the socket if it is missing, and there is a model to answer with."""
        if os.path.lexists(self._path) or not is_model_present(self._context.folder):
            return
        self._close()
        try:
            if os.path.isdir(self._context.folder):
                make_folder(folder := os.path.dirname(self._path))
                make_private(folder, os.stat(folder).st_mode)
            self._socket = channel.local_socket()
            if self._socket:
                with channel.address_of(self._path) as address:
                    self._socket.bind(address)
                self._socket.listen()
            else:
                self._socket, self._secrets = loopback.listen(self._path)
            self._socket.setblocking(False)
            os.chmod(self._path, FILE_MODE)
            os.utime(self._path, (0, self._priority))
        except (OSError, OnrecordError):
            self._close()

    def run(self) -> None:
        """Answer requests until stopped. The first server loads the model when it is idle."""
        pause = _WARM_AFTER_SECONDS
        try:
            while self._stopped not in (ready := self._wait(pause)):
                self.listen()
                # A hook that gets no answer matches by words. A recall will report the fault.
                with suppress(OSError, OnrecordError, *MALFORMED):
                    if ready and self._socket:
                        self._answer(self._socket)
                    elif self._socket and not (self._is_warm or self.other_host(self._principal)):
                        self._warm()
                pause = pause if ready else _CHECK_SECONDS
        finally:
            self._close()

    def _wait(self, seconds: float) -> list[socket.socket]:
        watched = [self._stopped, self._socket] if self._socket else [self._stopped]
        return select.select(watched, [], [], seconds)[0]

    def _answer(self, listening: socket.socket) -> None:
        with closing(listening.accept()[0]) as connection:
            deadline = time.monotonic() + channel.DEADLINE_SECONDS
            if self._secrets:
                loopback.admit(connection, self._secrets, deadline)
            asked = json.loads(channel.read_line(connection, deadline))
            if asked["principal"] != self._principal:
                return
            try:
                connection.sendall(f"{json.dumps(self._response(asked))}\n".encode())
            finally:
                # Whoever gave up waiting has moved this socket back, though its server works.
                os.utime(self._path, (0, self._priority))

    def _response(self, asked: dict[str, Any]) -> dict[str, object] | None:
        if "search" in asked:
            return shared_index.answer(self._context, self._principal, asked)
        return self._search(tuple(map(str, asked["projects"])), str(asked["text"]))

    def _warm(self) -> None:
        """Load the model and the index. A first search leaves the vectors in the store."""
        self._is_warm = True
        for _ in range(2):
            self._search((), "warm")

    def _search(self, projects: tuple[str, ...], text: str) -> dict[str, object] | None:
        from onrecord.delivery.semantic_search import nearest

        found = nearest(self._context, self._principal, projects, text)
        return found.as_dict() if found else None

    def _close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None
            with suppress(OSError):
                os.unlink(self._path)
