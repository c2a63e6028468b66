"""Journal entries, before they are stored as records."""

from collections.abc import Mapping
from typing import Any

from onrecord.model.value import Value

ASKED, EDITED = "Asked: ", "Edited: "
MOST_FILES = 60


class Failure(Value):
    """A command that failed in a turn, described only by checksums."""

    lines: tuple[int, ...]  # its signature
    words: frozenset[int]
    is_task: bool  # it failed before any edit, so the turn's own work did not cause it


class JournalEntry(Value):
    """What one turn found, decided or changed."""

    asked: str  # in a line; empty if the prompt said nothing that is worth keeping
    said: str  # the chosen sentences of the reply
    edited: str = ""  # the names of the first few files
    files: tuple[str, ...] = ()  # all of them, from the workspace's top, with forward slashes
    failure: tuple[int, ...] = ()  # the signature of what the turn fixed

    @property
    def text(self) -> str:
        """The text of the entry's record, laid out so that no two parts read as one sentence."""
        asked = self.asked and f"{ASKED}{self.asked}\n" + "\n" * (self.said[:2] != "- ")
        return f"{asked}{self.said}" + (self.edited and f"\n\n{EDITED}{self.edited}")

    @classmethod
    def decode(cls, fields: Mapping[str, Any]) -> "JournalEntry":
        """Rebuild an entry from its `as_dict`. Raises one of `MALFORMED` for anything else."""
        return cls(
            asked=str(fields["asked"]),
            said=str(fields["said"]),
            edited=str(fields["edited"]),
            files=tuple(map(str, fields["files"][:MOST_FILES])),
            failure=tuple(map(int, fields["failure"])),
        )


class PendingEntry(Value):
    """A journal entry, with the evidence and citations that only its session's machine has."""

    entry: JournalEntry
    evidence: Mapping[str, Any] | None = None  # the encoded evidence on the entry's text
    cites: str = ""  # encoded citations of what it edited

    def encode(self) -> dict[str, Any]:
        """Return the fields as JSON data."""
        return self.as_dict() | {"entry": self.entry.as_dict()}

    @classmethod
    def decode(cls, fields: Mapping[str, Any]) -> "PendingEntry":
        """Rebuild an entry from its `encode`. Raises one of `MALFORMED` for anything else."""
        entry = JournalEntry.decode(fields["entry"])
        return cls(entry=entry, evidence=fields["evidence"], cites=str(fields["cites"]))
