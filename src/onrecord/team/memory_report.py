"""Validates a client's report of a change to its host's memory files."""

import re
from collections.abc import Mapping
from typing import Any

from onrecord.model import inputs, limits
from onrecord.model.canonical import MALFORMED
from onrecord.model.errors import InputError
from onrecord.model.host_memory import MOST_ENTRIES, HostEntry, MemoryChange
from onrecord.model.vocabulary import Kind
from onrecord.policy.grounding.evidence import Evidence

_KINDS = {kind.value: kind for kind in (Kind.FACT, Kind.PREFERENCE, Kind.POINTER)}


def read_change(fields: Mapping[str, Any]) -> MemoryChange:
    """Return the change that a report describes. The write gate screens its texts."""
    try:
        return MemoryChange(
            place=inputs.text(fields["place"], "place", limits.LABEL_BYTES),
            personal=inputs.flag(fields["personal"], "personal"),
            added=tuple(map(_entry, fields["added"][:MOST_ENTRIES])),
            removed=tuple(map(_key, fields["removed"])),
            met_outside=inputs.flag(fields["met_outside"], "met_outside"),
        )
    except MALFORMED:
        raise InputError("invalid_report", "The change is malformed. Upgrade onrecord.") from None


def _entry(fields: Mapping[str, Any]) -> HostEntry:
    return HostEntry(
        text=inputs.text(fields["text"]),
        key=_key(fields["key"]),
        file=inputs.string(fields["file"], "file"),
        thread=fields["thread"] and inputs.string(fields["thread"], "thread"),
        kind=_KINDS[fields["kind"]],
        witnessed=inputs.flag(fields["witnessed"], "witnessed"),
        fetched=inputs.flag(fields["fetched"], "fetched"),
        evidence=Evidence.decode(fields["evidence"]).encode(),
    )


def _key(given: str) -> str:
    """Validate an entry's key.

    The write gate does not screen keys, so a key may not be free text.
    """
    if not re.fullmatch(r"[0-9a-f]{12}", given):
        raise ValueError("not a key")
    return given
