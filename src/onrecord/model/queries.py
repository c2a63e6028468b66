"""Index entries, queries to a store, and the unverified matches that it returns."""

from datetime import datetime
from typing import NamedTuple, Self

from onrecord.model.canonical import timestamp
from onrecord.model.packs import in_scope
from onrecord.model.results import Record
from onrecord.model.rights import PackSet
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Status, Trust


class Listing(Value):
    """A record's index entry. All of it can be rebuilt from the record."""

    pack: str
    kind: str
    writer: str
    session: str | None
    at: datetime
    wording: str | None  # these five are empty once the record is forgotten
    subject: str | None
    thread: str | None = None
    terms: tuple[str, ...]
    traits: int = 0  # see `search.traits`
    grounded: bool = False  # it was stored with at least one grounded sentence
    about_files: bool = False  # it cites files, or was written while working on some


class Outline(NamedTuple):
    """The fields that ranking needs of a record.

    It is a tuple for speed, since those of all of a principal's records are read at once.
    """

    serial: int  # its place in the order in which this store received records
    group: str  # its status, trust and pack, with a space between each
    at: int  # in seconds since 1970, as is the next
    replaced_at: int | None
    thread: str | None  # equal for the records of one thread
    lead: str | None  # the code of its first term
    traits: int


class Selection(Value):
    """A filter on records. A field at its default does not narrow the result."""

    statuses: tuple[Status, ...] | None = None
    trusts: tuple[Trust, ...] | None = None
    pack: str | None = None
    projects: tuple[str, ...] | None = None  # of the project packs, only these
    readable: PackSet | None = None  # the packs that the agent may read
    kind: Kind | None = None
    without_kind: Kind | None = None
    writer: str | None = None
    without_writer: str | None = None
    session: str | None = None  # its name, or the start of that
    as_of: datetime | None = None  # dated up to then, and not yet replaced then
    since: datetime | None = None  # these two go by the date alone, and include their ends
    until: datetime | None = None
    pinned: bool = False
    forget_requested: bool = False
    wording: str | None = None
    subject: str | None = None
    without_subject: bool = False
    unasked: bool = False  # vouched for, or with a grounded sentence; only the store applies it
    serials: tuple[int, ...] | None = None  # only ranking applies it

    def covers(self, pack: str) -> bool:
        """Return whether records in this pack can match the selection."""
        allowed = self.readable is None or pack in self.readable
        return allowed and self.pack in (None, pack) and in_scope(pack, self.projects)


class Candidate(Value):
    """An unverified match from the index. It is enough to rank by, but must not be shown."""

    id: str
    score: float
    text: str
    subject: str | None
    pack: str
    at: str  # a timestamp, good only for ordering
    status: Status = Status.ACTIVE
    trust: Trust = Trust.RESEARCHED
    serial: int = 0
    close: bool = False  # it is about what was asked, however other records compare
    weak: bool = False  # it is only a plausible answer
    conflicting: bool = False

    @classmethod
    def of(cls, record: Record) -> Self:
        """Return a candidate for a loaded record, with a score of 0."""
        return cls(
            id=record.id,
            score=0,
            text=record.text,
            subject=record.subject,
            pack=record.pack,
            status=record.status,
            trust=record.trust,
            at=timestamp(record.at),
        )
