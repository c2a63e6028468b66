"""A client for any OpenAI-compatible chat endpoint."""

import json
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import suppress
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlsplit

from onrecord.memory.arguments import RequestError
from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.errors import StoreError

_TIMEOUT_SECONDS = 300
_MOST_REPLY_BYTES = 1 << 20
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class ChatEndpoint:
    """A chat model behind an OpenAI-compatible URL. Call it with messages to get its reply's text.

    Args:
        url: The base URL, such as `http://localhost:11434/v1`.
        model: The model's name there.
        api_key: The bearer token, if the endpoint needs one. No variable is read for it.
        options: Further fields of each request, such as `temperature`.

    Raises:
        RequestError: `url` is not a plain HTTP or HTTPS URL (`invalid_url`).
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api_key: str | None = None,
        options: Mapping[str, object] | None = None,
    ) -> None:
        direct = [urllib.request.ProxyHandler({})] if _host(url) in _LOOPBACK else []
        self._opener = urllib.request.build_opener(*direct)
        self._url = f"{url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        self._fields = {**(options or {}), "model": model}
        self._key = api_key

    def __call__(self, messages: Sequence[Mapping[str, str]]) -> str:
        body = canonical({**self._fields, "messages": messages}).encode()
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        if self._key:
            request.add_unredirected_header("Authorization", f"Bearer {self._key.strip()}")
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return _content(response.read(_MOST_REPLY_BYTES))
        except HTTPError as error:
            error.close()
            advice = "Check its URL, the model's name and the key."
            raise _failure(f"answered with status {error.code}. {advice}") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = type(getattr(error, "reason", error)).__name__
            raise _failure(f"cannot be reached ({cause}). Check that it is running.") from None


def _host(url: str) -> str:
    """Return an endpoint's host, or raise `RequestError` unless it is a plain HTTP(S) URL."""
    with suppress(ValueError):
        parts = urlsplit(str(url))
        if parts.scheme in ("http", "https") and parts.hostname and not parts.username:
            return parts.hostname
    raise RequestError("invalid_url", "Give the endpoint as a URL like http://localhost:8080/v1")


def _content(data: bytes) -> str:
    """Return the message text of a chat completion response."""
    with suppress(IndexError, *MALFORMED):
        content = json.loads(data)["choices"][0]["message"]["content"]
        if isinstance(content, str | None):
            return content or ""
    raise _failure("gave no chat completion. Check its URL, which usually ends in /v1.")


def _failure(detail: str) -> StoreError:
    return StoreError("endpoint_failed", f"The endpoint {detail}")
