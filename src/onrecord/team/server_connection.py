"""Posts JSON to a team server. It follows no redirect, so a token reaches that server alone."""

import json
import ssl
from collections.abc import Mapping
from http import HTTPStatus, client
from typing import Any
from urllib.parse import urlsplit

from onrecord.model.canonical import MALFORMED
from onrecord.model.display import gist
from onrecord.model.errors import InputError, StoreError
from onrecord.model.shapes import fits
from onrecord.team.server_link import ServerLink

HOOKS_PATH = "/hooks/v1"
TOKENS_PATH = "/tokens/v1"
MCP_PATH = "/mcp"

_LARGEST_REPLY = 1 << 20
_LONGEST_MESSAGE = 300


class ServerConnection:
    """An HTTP connection to a team server, opened on first use. It is not thread-safe."""

    def __init__(self, link: ServerLink, token: str, timeout: float) -> None:
        if not (token.isascii() and token.isprintable()):
            raise InputError("invalid_token", "That is not a token. One starts with onr_.")
        self._link = link
        self._timeout = timeout
        self._http: client.HTTPConnection | None = None
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }

    def post(self, path: str, body: Mapping[str, object]) -> dict[str, Any]:
        """Post a JSON body to a path, and return the JSON reply.

        Raises:
            StoreError: If the server is unreachable, untrusted or failing, or says to try again.
            InputError: If the server refuses the request.
        """
        try:
            http = self._http = self._http or self._connect()
            http.request("POST", path, json.dumps(body).encode(), self._headers)
            with http.getresponse() as response:
                return self._read(response.status, response.read(_LARGEST_REPLY))
        except ssl.SSLCertVerificationError as error:
            raise StoreError(
                "untrusted_server",
                f"The certificate of {self._link.url} is not trusted ({error.verify_message}). "
                "For a private authority, run setup with its file in SSL_CERT_FILE.",
            ) from error
        except (OSError, UnicodeError, client.HTTPException) as error:
            self.close()
            why = getattr(error, "strerror", None) or type(error).__name__
            message = f"{self._link.url} cannot be reached ({why}). Try again."
            raise StoreError("unavailable", message) from error

    def expect(self, reply: dict[str, Any], shape: Mapping[str, object]) -> dict[str, Any]:
        """Return the reply if it fits `shape`, or else raise `StoreError`.

        Extra fields are allowed, since a newer server may add some.
        """
        if not fits(reply, shape):
            raise StoreError("server_failed", f"{self._link.url} failed. Tell whoever runs it.")
        return reply

    def close(self) -> None:
        """Close the connection, if it was opened."""
        if self._http:
            self._http.close()

    def _connect(self) -> client.HTTPConnection:
        url = urlsplit(self._link.url)
        if url.scheme == "http":
            return client.HTTPConnection(url.netloc, timeout=self._timeout)
        trust = ssl.create_default_context(cafile=self._link.ca_file)
        return client.HTTPSConnection(url.netloc, timeout=self._timeout, context=trust)

    def _read(self, status: int, data: bytes) -> dict[str, Any]:
        """Parse a successful response, or raise the error that the server sent."""
        try:
            reply = dict(json.loads(data))
            if status == HTTPStatus.OK:
                return reply
            error = reply["error"]
            code, message = str(error["data"]["code"]), gist(error["message"], _LONGEST_MESSAGE)
            failed = error["data"]["retryable"] or status >= HTTPStatus.INTERNAL_SERVER_ERROR
        except MALFORMED:
            raise StoreError(
                "unavailable",
                f"{self._link.url} answered with status {status}, and not as onrecord does. "
                "Check the address, or try again.",
            ) from None
        raise (StoreError if failed else InputError)(code, message)
