"""What is asked of a store, and the unchecked matches that it offers."""

from datetime import datetime

from onrecord.model.value import Value
from onrecord.model.vocabulary import Status, Trust


class Listing(Value):
    """What a record is found by. All of it can be rebuilt from the record."""

    pack: str
    writer: str
    session: str | None
    at: datetime
    wording: str | None  # these three are empty once the record is forgotten
    subject: str | None
    terms: tuple[str, ...]


class Selection(Value):
    """Which records are meant. A field at its default does not narrow the choice."""

    statuses: tuple[Status, ...] | None = None
    trusts: tuple[Trust, ...] | None = None
    pack: str | None = None
    writer: str | None = None
    session: str | None = None
    as_of: datetime | None = None  # dated up to then, and not yet replaced then
    pinned: bool = False
    forget_requested: bool = False
    wording: str | None = None
    subject: str | None = None


class Candidate(Value):
    """A match from the index. Enough to rank by, but nothing in it may be shown."""

    id: str
    score: float
    text: str
    subject: str | None
    pack: str
    at: str  # a timestamp, good only for ordering
    conflicting: bool = False
