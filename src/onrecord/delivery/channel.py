"""The hook's end of the local socket for semantic searches by a running `onrecord mcp`.

Each server listens on a socket of its own in the vault's folder, which only the user can enter.
A request and its response are a line of JSON each. The response has only ids and scores: the hook
loads, checks and gates each record itself. After any failure, the hook matches by words alone.
"""

import json
import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from onrecord.delivery.semantic_scores import NEAREST, NEAREST_ENTRIES, SemanticScores
from onrecord.model.digests import digest_of
from onrecord.store.flags import MARKS_FOLDER

if TYPE_CHECKING:
    import socket

FOLDER = os.path.join(MARKS_FOLDER, "channels")
DEADLINE_SECONDS = 0.5
LONGEST_LINE = 1 << 16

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


def read_line(connection: "socket.socket", deadline: float) -> bytes:
    """Return one line, or what came before the other end closed.

    Raises:
        TimeoutError: If it is not there by the deadline, which is a `time.monotonic`.
    """
    data = b""
    while not data.endswith(b"\n") and len(data) < LONGEST_LINE:
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        if not (more := connection.recv(LONGEST_LINE)):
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
        for path in _sockets(os.path.join(vault_folder, FOLDER), name_prefix(principal)):
            self._path = path
            if time.monotonic() > self._deadline or self._send(line.encode()):
                break

    def answer(self) -> SemanticScores | None:
        """Return the server's scores, or None if no valid response arrives in time."""
        if self._connection is None:
            return None
        try:
            return _parse_scores(read_line(self._connection, self._deadline))
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            self._deprioritise()
            return None

    def close(self) -> None:
        """Close the connection, if there is one."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def _send(self, line: bytes) -> bool:
        """Send the request to the current socket, and return whether that worked."""
        import socket

        if not hasattr(socket, "AF_UNIX"):
            return False
        try:
            self._connection = socket.socket(socket.AF_UNIX)
            self._connection.settimeout(max(self._deadline - time.monotonic(), 0.001))
            with address_of(self._path) as address:
                self._connection.connect(address)
            self._connection.sendall(line)
        except OSError as error:
            self.close()
            if isinstance(error, ConnectionRefusedError):
                # Its server was killed. A live server recreates its socket.
                with suppress(OSError):
                    os.unlink(self._path)
            self._deprioritise()
        return self._connection is not None

    def _deprioritise(self) -> None:
        """Have later hooks try other servers first, so that a suspended one costs one deadline."""
        with suppress(OSError):
            os.utime(self._path, (0, os.stat(self._path).st_mtime / 2))


def _sockets(folder: str, prefix: str) -> list[str]:
    """Return the principal's sockets, the likeliest to answer first."""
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
