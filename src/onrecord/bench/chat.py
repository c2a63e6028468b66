"""Uses a real model as the benchmark's agent, through any OpenAI-compatible endpoint."""

import json
import re
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit

from onrecord.files import text_files
from onrecord.files.os_failures import file_errors
from onrecord.model.canonical import MALFORMED, canonical, sha256
from onrecord.model.errors import InputError, StoreError
from onrecord.model.limits import SHORT_ID

KEY_VARIABLE = "ONRECORD_BENCH_KEY"

_INSTRUCTION = "Answer from memory in one short sentence. Give every code or address that applies."
_TIMEOUT_SECONDS = 300
_MOST_REPLY_BYTES = 1 << 20
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ID = re.compile(rf"\b[0-9a-f]{{{SHORT_ID}}}(?=\] | \()")
_RECEIPT = re.compile(r"^Receipt: .*\n", re.MULTILINE)
_DAY_IN_LABEL = re.compile(r"^(\[\d+\] .*), \d{4}-\d\d-\d\d", re.MULTILINE)


class ChatAgent:
    """An agent that asks a chat model to answer a request from what memory showed.

    The temperature is 0, so each reply is cached by prompt. The file `replies` keeps the cache
    between runs.
    """

    def __init__(
        self, endpoint: str, model: str, *, max_tokens: int, key: str | None, replies: Path | None
    ) -> None:
        direct = [urllib.request.ProxyHandler({})] if _host(endpoint) in _LOOPBACK else []
        self._opener = urllib.request.build_opener(*direct)
        self._url = f"{endpoint.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        self._settings = {"model": model, "temperature": 0, "max_tokens": max_tokens}
        self._key = key
        self._file = replies
        self._replies = _read_replies(replies) if replies and replies.exists() else {}

    def __call__(self, request: str, shown: str) -> str:
        messages = [
            {"role": "system", "content": _INSTRUCTION},
            {"role": "user", "content": f"Memory:\n{_repeatable(shown)}\n\nRequest: {request}"},
        ]
        body = canonical({**self._settings, "messages": messages})
        if (digest := sha256(body)) not in self._replies:
            self._replies[digest] = self._ask(body)
            self._keep(digest)
        return self._replies[digest]

    def _ask(self, body: str) -> str:
        request = urllib.request.Request(
            self._url, body.encode(), {"Content-Type": "application/json"}
        )
        if self._key:
            request.add_unredirected_header("Authorization", f"Bearer {self._key.strip()}")
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return _content(response.read(_MOST_REPLY_BYTES))
        except HTTPError as error:
            error.close()
            advice = f"Check its URL, the model's name and {KEY_VARIABLE}."
            raise _failure(f"answered with status {error.code}. {advice}") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = type(getattr(error, "reason", error)).__name__
            raise _failure(f"cannot be reached ({cause}). Check that it is running.") from None

    def _keep(self, digest: str) -> None:
        """Append the reply for a prompt's digest to the cache file, if there is one."""
        if self._file:
            with file_errors(str(self._file)), self._file.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({"prompt": digest, "reply": self._replies[digest]}))


def _host(endpoint: str) -> str:
    """Return an endpoint's host, or raise `InputError` unless it is a plain HTTP(S) URL."""
    with suppress(ValueError):
        parts = urlsplit(endpoint)
        if parts.scheme in ("http", "https") and parts.hostname and not parts.username:
            return parts.hostname
    raise InputError("invalid_url", "Give the endpoint as a URL like http://localhost:8080/v1")


def _repeatable(shown: str) -> str:
    """Return recall output with ids renumbered, and without receipts and the labels' dates.

    They differ between runs, and would make a small model's reply differ too.
    """
    numbers: dict[str, str] = {}
    numbered = _ID.sub(lambda match: numbers.setdefault(match[0], str(len(numbers) + 1)), shown)
    return _DAY_IN_LABEL.sub(r"\1", _RECEIPT.sub("", numbered))


def _content(data: bytes) -> str:
    """Return the message text of a chat completion response."""
    with suppress(IndexError, *MALFORMED):
        content = json.loads(data)["choices"][0]["message"]["content"]
        if isinstance(content, str | None):
            return content or ""
    raise _failure("gave no chat completion. Check its URL, which usually ends in /v1.")


def _read_replies(path: Path) -> dict[str, str]:
    with file_errors(str(path)):
        text = text_files.decode(path.read_bytes(), str(path))
    replies = {}
    for line in text.split("\n"):
        # A line that an interrupted run cut short is simply asked again.
        with suppress(*MALFORMED):
            entry = json.loads(line)
            replies[entry["prompt"]] = str(entry["reply"])
    if text.strip() and not replies:
        raise InputError("invalid_file", f"{path} holds something else. Name a new file.")
    return replies


def _failure(detail: str) -> StoreError:
    return StoreError("endpoint_failed", f"The endpoint {detail}")
