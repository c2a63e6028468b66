"""An MCP server with no tools, for a plugin whose host already runs the one that `setup` wrote.

A server that exits is reported as failed. This one does without the SDK, which would cost every
session a second of processor time and some 70 MB for nothing.
"""

import json
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any

_PROTOCOL = "2025-06-18"


def replies(lines: Iterable[bytes]) -> Iterator[str]:
    """Yield the reply to each request among a client's lines."""
    for line in lines:
        try:
            message = json.loads(line)
        except ValueError:
            continue
        if isinstance(message, dict) and "id" in message and "method" in message:
            yield json.dumps({"jsonrpc": "2.0", "id": message["id"], **_answer(message["method"])})


def _answer(method: object) -> dict[str, Any]:
    if method == "initialize":
        about = {"name": "onrecord", "version": version("onrecord")}
        return {"result": {"protocolVersion": _PROTOCOL, "capabilities": {}, "serverInfo": about}}
    if method == "ping":
        return {"result": {}}
    return {"error": {"code": -32601, "message": "Method not found"}}
