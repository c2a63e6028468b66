"""The hook's end of the local socket for semantic searches by a running `onrecord mcp`.

Each server listens on a socket of its own in the vault's folder, which only the user can enter.
The sockets' times put them in order, and the first one's server answers for all: the others need
then load no model. A request and its response are a line of JSON each. The response has only ids
and scores: the hook loads, checks and gates each record itself. After any failure, the hook matches
by words alone. Where there are no such sockets, `loopback.py` stands in for them.
"""

import json
import math
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from onrecord.delivery.semantic_scores import NEAREST, NEAREST_ENTRIES, SemanticScores
from onrecord.model.digests import digest_of
from onrecord.store.flags import MARKS_FOLDER

if TYPE_CHECKING:
    import socket

FOLDER = os.path.join(MARKS_FOLDER, "channels")
DEADLINE_SECONDS = 0.5
LONGEST_LINE = 1 << 20

_VERSION = "1"  # of the protocol; it is part of each socket's name
_LONGEST_ADDRESS = 100  # macOS allows 104 bytes, and Linux 108
_ENDS = 2_000  # so many characters at each end of a text are sent
_HEX = frozenset("0123456789abcdef")


def name_prefix(principal: str) -> str:
    """Return the name prefix of the sockets that serve this principal."""
    return f"{digest_of(_VERSION, principal)[:8]}-"


@contextmanager
def address_of(path: str) -> Iterator[str]:
    """Yield a name for `path` that fits in a socket's address, through a link if it is too long."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield path
        return
    # Not TMPDIR, which may be as long. The link gives no access that its target does not.
    link = f"/tmp/onrecord-{os.urandom(8).hex()}"
    os.symlink(os.path.dirname(path), link)
    try:
        yield os.path.join(link, os.path.basename(path))
    finally:
        os.unlink(link)


def local_socket() -> "socket.socket | None":
    """Return a new socket of the kind that is named by a path, or None if the system has none."""
    import socket

    if sys.platform != "win32" and hasattr(socket, "AF_UNIX"):
        return socket.socket(socket.AF_UNIX)
    return None


def read_line(connection: "socket.socket", deadline: float) -> bytes:
    """Return one line, or what came before the other end closed.

    Raises:
        TimeoutError: If it is not there by the deadline, which is a `time.monotonic`.
    """
    data = b""
    while not data.endswith(b"\n") and len(data) < LONGEST_LINE:
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        if not (more := connection.recv(1 << 16)):
            break
        data += more
    return data


class SemanticQuery:
    """One semantic search. It is sent on creation, so the server works while the hook does."""

    def __init__(self, vault_folder: str, principal: str, projects: Sequence[str], text: str):
        self._deadline = time.monotonic() + DEADLINE_SECONDS
        self._connection: socket.socket | None = None
        text = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}"
        line = json.dumps({"principal": principal, "projects": projects, "text": text}) + "\n"
        for path in sockets(vault_folder, principal):
            if time.monotonic() > self._deadline:
                break
            with suppress(OSError):
                self._path, self._connection = path, _send(path, line.encode(), self._deadline)
                break

    def answer(self) -> SemanticScores | None:
        """Return the server's scores, or None if no valid response arrives in time."""
        if self._connection is None:
            return None
        try:
            return _parse_scores(read_line(self._connection, self._deadline))
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            _deprioritise(self._path)
            return None

    def close(self) -> None:
        """Close the connection, if there is one."""
        if self._connection:
            self._connection.close()
            self._connection = None


def exchange(path: str, line: str, seconds: float) -> bytes:
    """Send a line to a socket and return the response, or raise `OSError` if there is none."""
    deadline = time.monotonic() + seconds
    with closing(_send(path, f"{line}\n".encode(), deadline)) as connection:
        try:
            return read_line(connection, deadline)
        except OSError:
            _deprioritise(path)
            raise


def first_live_socket(vault_folder: str, principal: str) -> str | None:
    """Return the first of a principal's sockets whose server is running."""
    for path in sockets(vault_folder, principal):
        with suppress(OSError):
            _send(path, b"", time.monotonic() + DEADLINE_SECONDS).close()
            return path
    return None


def _send(path: str, data: bytes, deadline: float) -> "socket.socket":
    """Connect to a socket, send the data and return the connection, or raise `OSError`."""
    connection = local_socket()
    try:
        if connection:
            connection.settimeout(max(deadline - time.monotonic(), 0.001))
            with address_of(path) as address:
                connection.connect(address)
        else:
            from onrecord.delivery import loopback

            connection = loopback.connect(path, deadline, verify=bool(data))
        connection.sendall(data)
    except OSError as error:
        if connection:
            connection.close()
        if isinstance(error, ConnectionRefusedError):
            # Its server was killed. A live server recreates its socket.
            with suppress(OSError):
                os.unlink(path)
        _deprioritise(path)
        raise
    return connection


def _deprioritise(path: str) -> None:
    """Have others try other servers first, so that a suspended one costs one deadline."""
    with suppress(OSError):
        os.utime(path, (0, os.stat(path).st_mtime / 2))


def sockets(vault_folder: str, principal: str) -> list[str]:
    """Return the principal's sockets, in the order in which to ask them."""
    folder, prefix = os.path.join(vault_folder, FOLDER), name_prefix(principal)
    dated = []
    with suppress(OSError):
        for name in os.listdir(folder):
            with suppress(OSError):
                if name.startswith(prefix):
                    path = os.path.join(folder, name)
                    dated.append((os.stat(path).st_mtime, path))
    return [path for _, path in sorted(dated, reverse=True)]


def _parse_scores(line: bytes) -> SemanticScores | None:
    """Parse a server's response into scores, or None if it has none. Raise if it is invalid."""
    if (fields := json.loads(line)) is None:
        return None
    listed = list(fields["scores"].items())[: NEAREST + NEAREST_ENTRIES]
    scores = {name: float(score) for name, score in listed}
    unfamiliar = float(fields["unfamiliar"])
    if not all(map(math.isfinite, (unfamiliar, *scores.values()))) or set("".join(scores)) - _HEX:
        raise ValueError
    return SemanticScores(scores=scores, unfamiliar=unfamiliar)
