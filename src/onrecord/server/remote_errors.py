"""Converts errors into the form that a remote caller may see."""

import logging
import math
import time
from collections.abc import Callable
from functools import lru_cache
from http import HTTPStatus

from starlette.responses import JSONResponse

from onrecord import InputError, OnrecordError, StoreError
from onrecord.mcp.replies import RETRYABLE

Refusal = Callable[[OnrecordError], JSONResponse]

_log = logging.getLogger("onrecord.server")

_REPEAT_SECONDS = 10
# From the range that JSON-RPC reserves for server-defined errors.
_SERVER_ERROR = -32000
_STATUSES = {
    "unauthorized": HTTPStatus.UNAUTHORIZED,
    "wrong_origin": HTTPStatus.FORBIDDEN,
    "too_large": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "rate_limited": HTTPStatus.TOO_MANY_REQUESTS,
    "unavailable": HTTPStatus.SERVICE_UNAVAILABLE,
    "server_failed": HTTPStatus.INTERNAL_SERVER_ERROR,
}
_REST_STATUSES = _STATUSES | {"not_found": HTTPStatus.NOT_FOUND, "held": HTTPStatus.CONFLICT}


class RateLimitError(InputError):
    """The error for a caller who is over the rate limit and must wait `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = math.ceil(seconds)
        super().__init__("rate_limited", f"Too many requests. Try again in {self.seconds} s.")


def for_caller(error: OnrecordError) -> OnrecordError:
    """Return the error to show to a remote caller.

    The server's own faults name its files and its database, so they are logged and replaced with a
    generic error.
    """
    if error.code == "no_project":
        return InputError(error.code, "No hook has reported a git repository. Name another pack.")
    if isinstance(error, InputError) and error.code != "invalid_settings":
        return error
    _log_once(error.code, error.message, time.monotonic() // _REPEAT_SECONDS)
    if error.code in RETRYABLE:
        return StoreError("unavailable", "The server's database is unavailable. Try again.")
    return StoreError("server_failed", f"The server failed ({error.code}). Tell whoever runs it.")


@lru_cache(maxsize=32)
def _log_once(code: str, message: str, _period: float) -> None:
    """Log a fault once per period, since in an outage every request meets the same fault."""
    _log.warning("%s: %s", code, message)


def refusal(fault: OnrecordError) -> JSONResponse:
    """Return the HTTP response for an error.

    The body is a JSON-RPC error, since MCP clients show that message to their user.
    """
    error = for_caller(fault)
    data = {"code": error.code, "retryable": error.code in RETRYABLE}
    body = {"code": _SERVER_ERROR, "message": error.message, "data": data}
    status = _STATUSES.get(error.code, HTTPStatus.BAD_REQUEST)
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": body}, status, _headers(error))


def rest_refusal(fault: OnrecordError) -> JSONResponse:
    """Return the response for an error on a memory route, with its message where Mem0 has it."""
    error = for_caller(fault)
    body = {"detail": error.message, "code": error.code, "retryable": error.code in RETRYABLE}
    status = _REST_STATUSES.get(error.code, HTTPStatus.BAD_REQUEST)
    return JSONResponse(body, status, _headers(error))


def _headers(error: OnrecordError) -> dict[str, str]:
    headers = {"WWW-Authenticate": "Bearer"} if error.code == "unauthorized" else {}
    if error.code in RETRYABLE:
        headers["Retry-After"] = str(error.seconds if isinstance(error, RateLimitError) else 1)
    return headers
