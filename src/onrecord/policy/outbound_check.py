"""Checks content before it leaves the device, by the current rules whenever it was stored."""

import json
import re
from collections.abc import Iterator
from functools import cache

from onrecord.language.lexicon import table
from onrecord.model.canonical import MALFORMED
from onrecord.model.records import Content
from onrecord.policy.credentials.record_redaction import scrub
from onrecord.policy.credentials.redaction import redact


def objection(content: Content, *, encrypted: bool) -> str | None:
    """Return why content may not leave ("credential" or "local_path"), or None if it may.

    Args:
        encrypted: Only the owner's devices can read it, so local paths may pass. Credentials never
            do.
    """
    attached = [text for encoded in content.attachments.values() for text in _attached(encoded)]
    if scrub(content, declared_secret=False).kinds or any(redact(t).kinds for t in attached):
        return "credential"
    if encrypted:
        return None
    texts = filter(None, (content.text, *content.labels().values(), *attached))
    return "local_path" if any(path.search(t) for t in texts for path in _local_paths()) else None


def _attached(encoded: str) -> list[str]:
    """Return the strings in a JSON attachment, or the whole attachment if it is malformed."""
    try:
        return list(_strings(json.loads(encoded)))
    except MALFORMED:
        return [encoded]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


@cache
def _local_paths() -> list[re.Pattern[str]]:
    return list(map(re.compile, table("policy/data/local_paths.toml")["patterns"]))
