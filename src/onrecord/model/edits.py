"""An exported pack's entries as they were read back, and how they differ from the vault."""

from datetime import date
from enum import StrEnum

from onrecord.model.results import Outcome
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Trust


class PageLine(Value):
    """One entry read back from an exported file. None of its fields is verified."""

    pack: str
    file: str
    span: range  # of the file's lines, from 0
    text: str
    kind: Kind
    id: str | None = None
    day: date | None = None
    tag: Trust | None = None
    problem: str | None = None  # why it cannot be understood

    @property
    def place(self) -> str:
        """The entry's location, as FILE:LINE."""
        return f"{self.file}:{self.span.start + 1}"


class Difference(StrEnum):
    """The ways in which an entry of an exported file can differ from the vault."""

    ADDED = "added"
    REVISED = "revised"
    DELETED = "deleted"
    CONFIRMED = "confirmed"
    IGNORED = "ignored"  # a date, tag or pack was changed, which a file cannot do
    FORGOTTEN = "forgotten"  # the line is still there, but its record was forgotten
    UNUSABLE = "unusable"  # its text is neither stored nor storable as it is


class Edit(Value):
    """One difference between an exported pack and the vault."""

    difference: Difference
    pack: str
    place: str | None = None
    record: str | None = None
    old: str | None = None
    new: str | None = None
    trust: Trust | None = None  # the trust that the new text would have
    problem: str | None = None
    outcome: Outcome | None = None  # once the new text has been through the gate
    _line: PageLine | None = None

    @property
    def unsaved(self) -> bool:
        """Whether overwriting the file would lose text that the vault does not have."""
        return self.difference in (Difference.ADDED, Difference.REVISED, Difference.UNUSABLE)

    @property
    def actionable(self) -> bool:
        """Whether the edit has no problem that keeps it from being applied."""
        return self.problem is None
