"""What the vault needs from a database.

Every reader and writer is bound to one principal, and no method takes another. Nothing here is
SQL or a file. `tests/store/test_contract.py` holds an implementation to it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from onrecord.model.derived_files import DerivedFile
from onrecord.model.events import Event, Role, StoredEvent
from onrecord.model.queries import Candidate, Listing, Outline, Selection
from onrecord.model.records import Standing, StoredRecord
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import Prompt, SeenContent, SessionState
from onrecord.model.tokens import Token
from onrecord.store.foreign_interface import ForeignReader, ForeignWriter

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray


# Bulk work commits this many records at a time and then pauses, so that other writers get a turn.
BATCH_RECORDS = 250
BATCH_GAP_SECONDS = 0.005


class Reader(Protocol):
    """One consistent view of one principal's ledger. It never waits for a writer."""

    @property
    def principal(self) -> str: ...

    @property
    def foreign(self) -> ForeignReader: ...

    def heads(self) -> list[StoredEvent]:
        """The last event of each replica's chain."""

    def seal(self, replica: str) -> str | None:
        """The signed checkpoint that was committed with the chain's last write."""

    def event(self, replica: str, position: int) -> StoredEvent | None: ...

    def chain(self, replica: str) -> Iterator[StoredEvent]:
        """One replica's events, by position."""

    def events_naming(self, ids: Collection[str], roles: Collection[Role]) -> list[StoredEvent]:
        """The events in which any of these records plays any of these roles."""

    def records_naming(self, ids: Collection[str], roles: Collection[Role]) -> list[str]:
        """The records that those events are about, each once, oldest first and unchecked."""

    def latest_naming(
        self, record_id: str, roles: Collection[Role], limit: int, offset: int = 0
    ) -> list[StoredEvent]:
        """Part of `events_naming` for one record, with the last to arrive first."""

    def count_naming(self, record_id: str, roles: Collection[Role]) -> int: ...

    def latest_events(self, limit: int, actor: str | None) -> list[StoredEvent]:
        """The events that arrived last, newest first."""

    def is_linked(self, event: Event) -> bool:
        """Whether `events_naming` would find this event under all of its mentions."""

    def ids_starting(self, prefix: str, limit: int, *, forgotten: bool) -> list[str]:
        """The ids that start with these hex digits, with or without forgotten records.

        Staged records are never among them.
        """

    def records(self, ids: Collection[str]) -> dict[str, StoredRecord]: ...

    def record_count(self) -> int:
        """How many envelopes there are, whether or not they are listed."""

    def standings(self, ids: Collection[str]) -> dict[str, Standing]: ...

    def is_listed(self, record_id: str, listing: Listing) -> bool:
        """Whether the record is found by exactly what `listing` says."""

    def find(self, selection: Selection, limit: int | None = None, offset: int = 0) -> list[str]:
        """The ids of the selected records, newest first."""

    def unlisted(self, phrases: Collection[str]) -> set[str]:
        """Those that are no record's wording or subject."""

    def search(self, terms: Sequence[str], selection: Selection, limit: int) -> list[Candidate]:
        """The selected records that have any of the terms, best first."""

    def about_files(
        self, terms: Sequence[str], attached: Sequence[str], selection: Selection, limit: int
    ) -> list[str]:
        """Return the ids of the selected records that may be about some files, latest first.

        They have one of the terms, or one of the `attached` strings in their attachments. Those
        are read only for the `EARLY_RECORDS` oldest, since later records have their files as terms.
        """

    def candidates(self, serials: Collection[int], selection: Selection) -> list[Candidate]:
        """Those of these records that are selected, in any order and with no score."""

    def tick(self) -> int:
        """A number that grows whenever a listing or a standing changes."""

    def outlines(self, after: int) -> Iterable[Outline]:
        """Of the records that were listed or changed after that tick, in any order."""

    def codes(self, terms: Sequence[str]) -> list[str]:
        """Each term as an outline would name it."""

    def postings(self, term: str) -> "NDArray[int64]":
        """The serials of all records that have the term, in order."""

    def texts(self, serials: Collection[int]) -> list[tuple[int, str]]:
        """Each serial that has content, with its subject and text."""

    def vectors(self, model: str, after: int, limit: int) -> list[tuple[int, int, bytes]]:
        """Each one's place in the order of their arrival, its record's serial, and its bytes."""

    def vector_count(self, model: str) -> int: ...

    def frequencies(self, terms: Sequence[str], cap: int) -> dict[str, int]:
        """How many records have each term, counted no further than `cap`."""

    def count(self, selection: Selection) -> int: ...

    def tally(self) -> list[tuple[str, str, str, int]]:
        """How many records there are of each status, trust and pack."""

    def writers(self) -> list[str]:
        """In order, and without those who have only forgotten or staged records."""

    def origins(self, containing: str) -> dict[str, str]:
        """By id, the last to arrive first: the origins that hold this text, in any ASCII case.

        Staged records are never among them.
        """

    def has_tombstone(self, code: str) -> bool: ...

    def tombstones(self) -> list[str]:
        """Every code, in order."""

    def files_holding(self, ids: Collection[str]) -> list[DerivedFile]:
        """The registered files that were made from any of these records, by path."""

    def overdue_files(self) -> list[DerivedFile]: ...

    def records_in_file(self, path: str) -> list[str]: ...


class Writer(Reader, Protocol):
    """One transaction, which holds the principal's write lock and is durable once it ends."""

    @property
    def foreign(self) -> ForeignWriter: ...

    def append(self, event: Event, stored: StoredEvent) -> None:
        """Add an event and link it. A position can be filled only once."""

    def set_seal(self, replica: str, seal: str) -> None: ...

    def link(self, event: Event) -> None: ...

    def add_record(self, record: StoredRecord) -> None: ...

    def list_record(self, record_id: str, listing: Listing, standing: Standing) -> None: ...

    def set_standing(self, record_id: str, standing: Standing) -> None: ...

    def set_standing_of_all(self, ids: Collection[str], standing: Standing) -> None:
        """In one step, since the write lock is held for all the records of an import."""

    def add_vectors(self, model: str, rows: Sequence[tuple[int, bytes]]) -> None:
        """Drop other models' vectors, and skip records that have been erased meanwhile."""

    def erase(self, record_id: str) -> None:
        """Remove a record's content and all that it is found by, and mark its files overdue.

        `finish_erasure` follows.
        """

    def register_file(self, file: DerivedFile, records: Collection[str]) -> None:
        """Takes the place of any entry with the same path. `clear_derived` leaves it."""

    def unregister_file(self, path: str) -> None: ...

    def add_tombstone(self, code: str) -> None:
        """Keep a code for good. It cannot be derived again, so `clear_derived` leaves it."""

    def clear_derived(self) -> None:
        """Drop every link, listing and standing, for a rebuild."""


class Activity(Protocol):
    """Session scratch and the read audit. Neither waits for the ledger's write lock."""

    def open_session(
        self, principal: str, session: str, state: SessionState, now: datetime
    ) -> None:
        """Record a new session. A known one keeps its state."""

    def session(self, principal: str, session: str, since: datetime) -> SessionState | None:
        """The session's state, with what it has heard and seen since then."""

    def unwatch(self, principal: str, session: str) -> None: ...

    def expose(self, principal: str, session: str) -> None:
        """Durable on return, and never undone."""

    def add_prompt(self, principal: str, session: str, prompt: Prompt, now: datetime) -> None: ...

    def add_sighting(
        self, principal: str, session: str, sighting: SeenContent, now: datetime
    ) -> None: ...

    def purge(self, principal: str, doomed: Callable[[Prompt | SeenContent], bool]) -> int:
        """Erase the chosen scratch from all of the principal's sessions, and count it."""

    def end_session(self, principal: str, session: str) -> None:
        """Erase the session's scratch. Its exposure stays known."""

    def expire(self, scratch_before: datetime, sessions_before: datetime) -> None: ...

    def log_read(self, principal: str, entry: AuditEntry) -> None: ...

    def read(self, principal: str, receipt_id: str) -> AuditEntry | None: ...

    def reads(
        self,
        principal: str,
        limit: int,
        actor: str | None,
        record_id: str | None,
        *,
        offset: int = 0,
        agents_only: bool = False,
    ) -> list[AuditEntry]:
        """Newest first."""


class Store(Protocol):
    @property
    def activity(self) -> Activity: ...

    @property
    def access(self) -> "AccessStore": ...

    def reading(self, principal: str) -> AbstractContextManager[Reader]: ...

    def writing(self, principal: str, *, wait: bool = True) -> AbstractContextManager[Writer]:
        """Without `wait`, it fails at once if someone else is writing."""

    def principals(self) -> list[str]: ...

    def principals_with_overdue_files(self) -> list[str]: ...

    def finish_erasure(self, *, own: bool = False) -> bool:
        """Try, without waiting, to remove the last copies of erased text. True if none is left.

        With `own`, what others have erased since this thread last did need not count.
        """

    def compact_index(self) -> None: ...

    def mend_index(self) -> None:
        """Undo damage to the search index's own structure, for all principals."""

    def faults(self) -> list[str]:
        """Damage to the database itself, a line each."""

    def close(self) -> None: ...


class AccessStore(Protocol):
    """Bearer tokens, and the tickets of remote hooks. Neither waits for the ledger's write lock."""

    def add_token(self, token: Token, digest: str) -> None:
        """Durable on return."""

    def token(self, principal: str, digest: str) -> Token | None:
        """Also one that has expired or been revoked."""

    def tokens(self, principal: str) -> list[Token]:
        """Oldest first."""

    def revoke_tokens(self, principal: str, ids: Collection[str], now: datetime) -> None:
        """Durable on return. A token that is already revoked keeps its date."""

    def put_ticket(self, principal: str, name: str, text: str, now: datetime) -> None:
        """A name is used once. Neither it nor the text is free text."""

    def tickets(self, principal: str, prefix: str, since: datetime) -> dict[str, str]:
        """The text of each later ticket whose name starts this way."""

    def drop_ticket(self, principal: str, name: str) -> bool:
        """Of several processes that drop one ticket, exactly one gets True."""

    def expire_tickets(self, principal: str, before: datetime) -> None: ...
