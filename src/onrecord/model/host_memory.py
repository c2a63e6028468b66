"""Changes to a host's own memory files, and the link from a record to its entry there."""

import json
from collections.abc import Mapping
from typing import Any

from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind

HOST_MEMORY = "host_memory"  # the attachment of a record that was copied from such a file
MOST_ENTRIES = 200  # the most entries that one call adds


class HostEntry(Value):
    """One memory that a session has written to a file."""

    text: str
    key: str  # see `policy.host_memory.key_of`
    file: str
    thread: str | None = None  # the headings with which the text begins
    kind: Kind = Kind.FACT
    witnessed: bool = False  # a hook saw its words typed, and no exposed session wrote to the file
    fetched: bool = False  # the file is a download
    evidence: Mapping[str, Any] | None = None  # encoded


class MemoryChange(Value):
    """The entries added to and removed from one memory folder or standalone file."""

    place: str
    personal: bool  # the host loads it in every project
    added: tuple[HostEntry, ...] = ()
    removed: tuple[str, ...] = ()  # the keys of the entries that are there no longer
    met_outside: bool = True  # whoever changed it has met outside content, or may have


class HostMemoryLink(Value):
    """A link from a record to the entry that it copies, and to where the host loads that entry."""

    key: str
    replica: str
    project: str | None  # None for every project

    def as_attachment(self) -> dict[str, str]:
        """Return the link as one entry of `Content.attachments`."""
        return {HOST_MEMORY: canonical(self.as_dict())}


def read_host_memory_link(attachments: Mapping[str, str]) -> HostMemoryLink | None:
    """Return a record's link to a host's memory entry, or None if it has no readable one."""
    if HOST_MEMORY not in attachments:
        return None
    try:
        fields = json.loads(attachments[HOST_MEMORY])
        return HostMemoryLink(
            key=str(fields["key"]), replica=fields["replica"], project=fields["project"]
        )
    except MALFORMED:
        return None
