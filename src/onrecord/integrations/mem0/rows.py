"""Helpers for Mem0's messages and rows, and for the link from a row to its record."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from onrecord.model import inputs
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError
from onrecord.vault.adapter_api import without_secrets

Row = dict[str, Any]

LINK = "onrecord_id"
SCOPES = ("user_id", "agent_id", "run_id")

_DERIVED_NAME = "mem0:"
_WIDENING = 4


def principal_of(scope: Mapping[str, Any]) -> str:
    """Return the principal for a Mem0 scope or row.

    It is the `user_id` if that is a valid name without a credential. Otherwise it is a hash of the
    user, or failing that of the agent or run.

    Raises:
        InputError: The scope has none of these ids.
    """
    key = next((key for key in SCOPES if scope.get(key) is not None), None)
    if key is None:
        raise InputError("missing_field", f"Give one of: {', '.join(SCOPES)}.")
    given = str(scope[key]).strip()
    if key == "user_id" and not given.startswith(_DERIVED_NAME) and without_secrets(given) == given:
        with suppress(InputError):
            return inputs.name(given, key)
    return _DERIVED_NAME + digest_of(key, given)[:24]


def scope_of(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of `user_id`, `agent_id` and `run_id` that a row has."""
    return {key: row[key] for key in SCOPES if row.get(key) is not None}


def link_of(row: Row) -> str | None:
    """Return the id of the record that a row links to, or None."""
    link = (row.get("metadata") or {}).get(LINK)
    return link if isinstance(link, str) else None


def clean_metadata(metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return a copy of the metadata without credentials and without the link to a record."""
    if not isinstance(metadata, Mapping | None):
        raise InputError("invalid_type", "Give the metadata as a mapping.")
    return dict(without_secrets({k: v for k, v in (metadata or {}).items() if k != LINK}))


def read_messages(given: object) -> list[Row]:
    """Validate the input of `add`, and return its messages without system or blank ones.

    All are checked before any is stored.
    """
    if isinstance(given, str):
        given = {"role": "user", "content": inputs.text(given)}
    messages: list[Any] = given if isinstance(given, list) else [given]
    if not all(isinstance(m, Mapping) and isinstance(m.get("role"), str) for m in messages):
        raise InputError("invalid_type", "Give each message as a mapping with a role and content.")
    spoken = ((m, _text(m.get("content"))) for m in messages if m["role"] != "system")
    return [
        {"role": message["role"], "content": inputs.text(text)}
        | ({"name": without_secrets(message["name"])} if message.get("name") else {})
        for message, text in spoken
        if text.strip()
    ]


def _text(content: object) -> str:
    """Return a message's content as one text, and raise `InputError` for any other part."""
    if not isinstance(content, list):
        return inputs.string(content or "", "content")
    if not all(isinstance(part, Mapping) and part.get("type") == "text" for part in content):
        raise InputError("invalid_type", "Only text can be gated. Describe images in words first.")
    return "\n".join(inputs.string(part.get("text"), "content") for part in content)


def growing_pages(fetch: Callable[..., list[Row]], top_k: int) -> Iterator[list[Row]]:
    """Yield ever longer lists of rows from `fetch`, until one has them all.

    Mem0 has no way to ask for the next page.
    """
    while True:
        rows = fetch(top_k=top_k)
        yield rows
        if len(rows) < top_k:
            return
        top_k *= _WIDENING
