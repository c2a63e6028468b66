"""Uses a real model as the benchmark's agent, through any OpenAI-compatible endpoint."""

import json
import re
from contextlib import suppress
from pathlib import Path

from onrecord.files import text_files
from onrecord.files.os_failures import file_errors
from onrecord.memory.endpoint import ChatEndpoint
from onrecord.model.canonical import MALFORMED, canonical, sha256
from onrecord.model.errors import InputError
from onrecord.model.limits import SHORT_ID

KEY_VARIABLE = "ONRECORD_BENCH_KEY"

_INSTRUCTION = "Answer from memory in one short sentence. Give every code or address that applies."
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
        options = {"temperature": 0, "max_tokens": max_tokens}
        self._ask = ChatEndpoint(endpoint, model, api_key=key, options=options)
        self._settings = {"model": model, **options}
        self._file = replies
        self._replies = _read_replies(replies) if replies and replies.exists() else {}

    def __call__(self, request: str, shown: str) -> str:
        messages = [
            {"role": "system", "content": _INSTRUCTION},
            {"role": "user", "content": f"Memory:\n{_repeatable(shown)}\n\nRequest: {request}"},
        ]
        body = canonical({**self._settings, "messages": messages})
        if (digest := sha256(body)) not in self._replies:
            self._replies[digest] = self._ask(messages)
            self._keep(digest)
        return self._replies[digest]

    def _keep(self, digest: str) -> None:
        """Append the reply for a prompt's digest to the cache file, if there is one."""
        if self._file:
            with file_errors(str(self._file)), self._file.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({"prompt": digest, "reply": self._replies[digest]}))


def _repeatable(shown: str) -> str:
    """Return recall output with ids renumbered, and without receipts and the labels' dates.

    They differ between runs, and would make a small model's reply differ too.
    """
    numbers: dict[str, str] = {}
    numbered = _ID.sub(lambda match: numbers.setdefault(match[0], str(len(numbers) + 1)), shown)
    return _DAY_IN_LABEL.sub(r"\1", _RECEIPT.sub("", numbered))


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
