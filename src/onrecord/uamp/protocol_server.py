"""Answers requests, one JSON object to a line each way."""

from collections.abc import Callable
from typing import Any, BinaryIO

from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.uamp import operations, request_forms, strict_json
from onrecord.uamp.protocol_session import IdempotentRequest, ProtocolSession
from onrecord.uamp.record_format import Json
from onrecord.uamp.reply_parts import AUTHORITY
from onrecord.uamp.translation import name_of
from onrecord.vault.session import Session

SCHEMA = "universal-agent-memory-result/v1"
RESPONSE_BYTES = 4 << 20

Explain = Callable[[OnrecordError], None]


def serve(
    open_session: Callable[[], Session], incoming: BinaryIO, outgoing: BinaryIO, explain: Explain
) -> None:
    """Answer requests from `incoming` until it ends or a line is unterminated or too long.

    Args:
        explain: Called with each error, since a reply may carry only the error's code.
    """
    server = Server(open_session, explain)
    try:
        while line := incoming.readline(request_forms.REQUEST_BYTES + 1):
            outgoing.write(server.answer(line))
            outgoing.flush()
            if not line.endswith(b"\n"):
                break  # there is no telling where the next request starts
    finally:
        server.close()


class Server:
    """A request handler that opens its vault session on first need."""

    def __init__(self, open_session: Callable[[], Session], explain: Explain) -> None:
        self._open_session, self._explain = open_session, explain
        self._protocol_session: ProtocolSession | None = None

    def answer(self, line: bytes) -> bytes:
        """Return the reply line for one request line. An `OnrecordError` becomes an error reply."""
        request = None
        try:
            if not line.endswith(b"\n"):
                raise InputError("invalid_frame", "A request is one line of up to 2 MiB, with LF.")
            request = strict_json.parse(line)
            result = self._dispatch(request) | {"network_accessed": False}
            if len(reply := _reply(request, ok=True, result=result)) > RESPONSE_BYTES:
                raise InputError("response_too_large", "The reply is over 4 MiB. Ask for less.")
        except OnrecordError as error:
            self._explain(error)
            return _reply(request, ok=False, error=_error(error))
        return reply

    def close(self) -> None:
        """End the session, if one was opened."""
        if self._protocol_session:
            self._protocol_session.close()

    def _dispatch(self, sent: Any) -> Json:
        request = request_forms.check(sent)
        if (name := request["op"]) == "capabilities":
            return operations.capabilities()
        # Opened only now, since asking for the capabilities must not create a vault.
        protocol = self._protocol_session = self._protocol_session or ProtocolSession(
            self._open_session(), name_of
        )
        if name in operations.READS:
            return operations.READS[name](protocol, request)
        request_id = request_forms.id_of(sent)
        retry = (
            IdempotentRequest(id=request_id, digest=strict_json.digest(sent))
            if request_id
            else None
        )
        return operations.WRITES[name](protocol, request, retry)


def _error(error: OnrecordError) -> Json:
    if isinstance(error, StoreError):
        busy = error.code == "busy"
        return {"code": "busy" if busy else "storage_unavailable", "retryable": busy}
    return {"code": error.code, "retryable": False}


def _reply(request: Any, **body: Any) -> bytes:
    echo = {"request_id": request_id} if (request_id := request_forms.id_of(request)) else {}
    return (
        strict_json.encode({"schema_version": SCHEMA, "authority": AUTHORITY, **echo, **body})
        + b"\n"
    )
