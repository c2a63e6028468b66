"""Serves the calls of `Memory` over HTTP. An application's token names their namespace."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, request_response

from onrecord import InputError, OnrecordError, Vault
from onrecord.memory import Memory
from onrecord.memory.arguments import ID_FIELDS
from onrecord.model.tokens import TokenKind
from onrecord.server import openapi
from onrecord.server.admission import Admission, token_of
from onrecord.server.remote_errors import rest_refusal
from onrecord.server.workers import Workers
from onrecord.vault.handles import context_of

_log = logging.getLogger("onrecord.server")

_MOST_APPLICATIONS = 16  # whose caches are kept
# These can take long, and must see the erasures that they start.
_ERASING = ("update", "delete", "delete_all", "reset")


def memory_routes(vault: Vault, workers: Workers, admission: Admission) -> Iterator[Route]:
    """Yield a route for each path of the OpenAPI document, and one for the document."""
    memory_of = lru_cache(_MOST_APPLICATIONS)(lambda name: Memory(vault, namespace=name))
    for path, operations in openapi.operations():
        answer = partial(_answer, vault, memory_of, operations)
        endpoint = request_response(partial(_respond, workers, answer))
        guarded = admission.guarded(endpoint, TokenKind.APP, rest_refusal)
        yield Route(path, guarded, methods=list(operations))
    yield Route("/openapi.json", JSONResponse(openapi.document()), methods=["GET"])


async def _respond(
    workers: Workers, answer: Callable[[Request, bytes], Response], request: Request
) -> Response:
    try:
        return await workers.run(answer, request, await request.body())
    except OnrecordError as error:
        return rest_refusal(error)


def _answer(
    vault: Vault,
    memory_of: Callable[[str | None], Memory],
    operations: Mapping[str, openapi.Operation],
    request: Request,
    body: bytes,
) -> Response:
    memory = memory_of(token_of(request).agent)
    operation = operations["GET" if request.method == "HEAD" else request.method]
    call, fields = operation.name, operation.fields(request.scope["query_string"], body)
    with nullcontext() if call in _ERASING else context_of(vault).serving_request():
        result = getattr(memory, call)(**request.path_params, **_arguments(call, fields))
    return JSONResponse(_reply(call, result), headers={"Cache-Control": "no-store"})


def _arguments(call: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return a request's fields as a call's arguments. A null is left out, unless it clears."""
    given = {k: v for k, v in fields.items() if v is not None or k == "expiration_date"}
    if "top_k" in given:
        given["top_k"] = int(given["top_k"])  # in JSON, 5.0 is a whole number
    if call in ("search", "get_all") and given.keys() & ID_FIELDS:
        # Both must hold, so a filter that an end user chose cannot widen the ids beside it.
        ids = [{field: {"eq": given.pop(field)}} for field in ID_FIELDS if field in given]
        given["filters"] = {"AND": [*ids, given.get("filters", {})]}
    return given


def _reply(call: str, result: Any) -> object:
    """Return a call's result as a remote caller gets it, which is without the server's paths."""
    if call == "reset":
        return {"message": "All memories reset"}
    if not result:
        raise InputError("not_found", "A memory with that id was not found. Search for it.")
    if "copies" in result:
        _log.warning("Erased memories are still in: %s", ", ".join(result["copies"]))
        return result | {"copies": len(result["copies"])}
    return result
