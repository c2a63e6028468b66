"""Stands in for a socket in the vault's folder where Python has none, as on Windows.

The server listens on a loopback port. A private file in the socket's place has that port and two
secrets. The client sends the first, and says no more until the server has sent the second. So
another user who connects learns nothing, and neither does one who takes over a dead server's port.
"""

import hmac
import os
import socket
import time

from onrecord.files.atomic import atomic_write
from onrecord.files.reads import read_file

_HOST = "127.0.0.1"
_SECRET_BYTES = 32
# The system accepts for a live server at once. Windows takes seconds to refuse for a dead one.
_CONNECT_SECONDS = 0.05


def listen(path: str) -> tuple[socket.socket, bytes]:
    """Listen on a free port and describe it in the file `path`. Return the socket and secrets."""
    listening, secrets = socket.socket(socket.AF_INET), os.urandom(2 * _SECRET_BYTES)
    try:
        # Without it, Windows may let another program bind the same port.
        if exclusive := getattr(socket, "SO_EXCLUSIVEADDRUSE", None):
            listening.setsockopt(socket.SOL_SOCKET, exclusive, 1)
        listening.bind((_HOST, 0))
        listening.listen()
        temporary = os.path.join(os.path.dirname(path), f".{os.path.basename(path)}")
        atomic_write(path, secrets + listening.getsockname()[1].to_bytes(2), temporary=temporary)
    except BaseException:
        listening.close()
        raise
    return listening, secrets


def admit(connection: socket.socket, secrets: bytes, deadline: float) -> None:
    """Answer a client that knows the first secret with the second, or else raise `OSError`."""
    _expect(connection, secrets[:_SECRET_BYTES], deadline)
    connection.sendall(secrets[_SECRET_BYTES:])


def connect(path: str, deadline: float, *, verify: bool) -> socket.socket:
    """Connect to the server that `path` describes. With `verify`, exchange the secrets too.

    Raises:
        ConnectionError: If the server is gone.
        OSError: If it does not answer by the deadline.
    """
    described = read_file(path) or b""
    secrets, port = described[:-2], int.from_bytes(described[-2:])
    if len(secrets) != 2 * _SECRET_BYTES:
        raise ConnectionRefusedError
    connection = socket.socket(socket.AF_INET)
    try:
        connection.settimeout(_CONNECT_SECONDS)
        if connection.connect_ex((_HOST, port)):
            raise ConnectionRefusedError
        if verify:
            connection.sendall(secrets[:_SECRET_BYTES])
            _expect(connection, secrets[_SECRET_BYTES:], deadline)
    except OSError:
        connection.close()
        raise
    return connection


def _expect(connection: socket.socket, secret: bytes, deadline: float) -> None:
    """Read a secret, and raise `ConnectionRefusedError` if it is not this one."""
    given = b""
    while len(given) < len(secret) and time.monotonic() < deadline:
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        if not (more := connection.recv(len(secret) - len(given))):
            raise ConnectionRefusedError
        given += more
    if not hmac.compare_digest(given, secret):
        raise ConnectionRefusedError if len(given) == len(secret) else TimeoutError
