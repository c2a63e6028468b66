"""The protocols that a database must implement for the vault.

Every reader and writer is bound to one principal, and no method takes another. Nothing here
depends on SQL or on files. `tests/store/test_contract.py` tests an implementation against them.

A record is an immutable envelope plus erasable content. Its *listing* (what it is found by) and
its *standing* (its current status and trust) are derived, and can be rebuilt. Its *serial* is its
number in the order in which this store received records.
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

    from onrecord.store.blocks import Blocks


# Bulk work commits this many records at a time and then pauses, so that other writers get a turn.
BATCH_RECORDS = 250
BATCH_GAP_SECONDS = 0.005


class Reader(Protocol):
    """A consistent snapshot of one principal's ledger. It never waits for a writer."""

    @property
    def principal(self) -> str:
        """The principal whose ledger this is."""

    @property
    def foreign(self) -> ForeignReader:
        """The reader for keys, imports and aliases, in the same transaction."""

    def heads(self) -> list[StoredEvent]:
        """Return the last event of each replica's chain."""

    def seal(self, replica: str) -> str | None:
        """Return the signed checkpoint that was committed with the chain's last write."""

    def event(self, replica: str, position: int) -> StoredEvent | None:
        """Return the event at a position in a replica's chain, or None."""

    def chain(self, replica: str) -> Iterator[StoredEvent]:
        """Yield one replica's events in order of position."""

    def events_naming(self, ids: Collection[str], roles: Collection[Role]) -> list[StoredEvent]:
        """Return the events that mention any of these records in any of these roles."""

    def records_naming(self, ids: Collection[str], roles: Collection[Role]) -> list[str]:
        """Return the ids of the records that the events of `events_naming` are about.

        Each appears once, oldest first. The events are not verified.
        """

    def latest_naming(
        self, record_id: str, roles: Collection[Role], limit: int, offset: int = 0
    ) -> list[StoredEvent]:
        """Return one page of `events_naming` for one record, latest arrival first."""

    def count_naming(self, record_id: str, roles: Collection[Role]) -> int:
        """Count the events that mention a record in any of these roles."""

    def latest_events(self, limit: int, actor: str | None) -> list[StoredEvent]:
        """Return the events that arrived last, newest first, optionally of one actor."""

    def is_linked(self, event: Event) -> bool:
        """Return whether `events_naming` would find this event under all of its mentions."""

    def ids_starting(self, prefix: str, limit: int, *, forgotten: bool) -> list[str]:
        """Return the record ids that start with these hex digits.

        Forgotten records are included only with `forgotten`. Staged records never are.
        """

    def records(self, ids: Collection[str]) -> dict[str, StoredRecord]:
        """Return the stored records by id, unverified. Unknown ids are left out."""

    def record_count(self) -> int:
        """Count the record envelopes, whether or not they are listed."""

    def standings(self, ids: Collection[str]) -> dict[str, Standing]:
        """Return the stored standings by record id, without missing or unreadable ones."""

    def is_listed(self, record_id: str, listing: Listing) -> bool:
        """Return whether the record's index entries match `listing` exactly."""

    def find(self, selection: Selection, limit: int | None = None, offset: int = 0) -> list[str]:
        """Return the ids of the selected records, newest first."""

    def unlisted(self, phrases: Collection[str]) -> set[str]:
        """Return the phrases that are not the wording or subject of any record."""

    def search(self, terms: Sequence[str], selection: Selection, limit: int) -> list[Candidate]:
        """Return the selected records that have any of the terms, best first."""

    def about_files(
        self, terms: Sequence[str], attached: Sequence[str], selection: Selection, limit: int
    ) -> list[str]:
        """Return the ids of the selected records that may be about some files, latest first.

        They have one of the terms, or one of the `attached` strings in their attachments. Those
        are read only for the `EARLY_RECORDS` oldest, since later records have their files as terms.
        """

    def candidates(self, serials: Collection[int], selection: Selection) -> list[Candidate]:
        """Return the selected records among these serials, unordered and unscored."""

    def tick(self) -> int:
        """Return a counter that grows whenever a listing or a standing changes."""

    def last_change(self) -> tuple[int, str, int] | None:
        """Return (serial, id, tick) for a record that was listed or changed last, if any."""

    def has_change(self, serial: int, record_id: str, tick: int) -> bool:
        """Return whether that record has that serial, and changed at that tick or later."""

    def outlines(self, after: int) -> Iterable[Outline]:
        """Return the outlines of the records listed or changed after a tick, in any order."""

    def codes(self, terms: Sequence[str]) -> list[str]:
        """Return each term's index code, which is how `Outline.lead` names a term."""

    def postings(self, *terms: str) -> "NDArray[int64]":
        """Return the sorted serials of all records that have any of the terms."""

    def serials(self, first: int, limit: int) -> list[int]:
        """Return up to `limit` serials of listed records, in order, from `first` on."""

    @property
    def blocks(self) -> "Blocks | None":
        """The packed ranking data, if this store keeps any."""

    def texts(self, serials: Collection[int]) -> list[tuple[int, str]]:
        """Return (serial, "subject: text") for each of these records that has content."""

    def vectors(self, model: str, after: int, limit: int) -> list[tuple[int, int, bytes]]:
        """Return a model's vectors as (arrival number, record serial, bytes), in order.

        Args:
            after: The arrival number after which to start.
        """

    def vectors_of(self, model: str, serials: Collection[int]) -> list[tuple[int, bytes]]:
        """Return (serial, bytes) for those of these records that have vectors of a model."""

    def single_vectors(self, model: str, dimensions: int) -> list[int]:
        """Return the serials of the records that have just one vector of a model."""

    def vector_count(self, model: str) -> int:
        """Count the records that have vectors of a model."""

    def frequencies(self, terms: Sequence[str], cap: int) -> dict[str, int]:
        """Count the records that have each term, stopping at `cap`."""

    def count(self, selection: Selection) -> int:
        """Count the selected records."""

    def tally(self) -> list[tuple[str, str, str, int]]:
        """Return (status, trust, pack, number of records) for each combination in use."""

    def writers(self) -> list[str]:
        """Return the sorted writers, without those that have only forgotten or staged records."""

    def origins(self, containing: str) -> dict[str, str]:
        """Return the origins that contain this text, by record id, latest arrival first.

        ASCII case is ignored. Staged records are never included.
        """

    def has_tombstone(self, code: str) -> bool:
        """Return whether this code of a forgotten wording is stored."""

    def tombstones(self) -> list[str]:
        """Return all tombstone codes, sorted."""

    def registered_files(self) -> list[DerivedFile]:
        """Return all registered files, sorted by path."""

    def files_holding(self, ids: Collection[str]) -> list[DerivedFile]:
        """Return the registered files made from any of these records, sorted by path."""

    def overdue_files(self) -> list[DerivedFile]:
        """Return the registered files that still hold a forgotten record."""

    def records_in_file(self, path: str) -> list[str]:
        """Return the ids of the records that a registered file was made from."""


class Writer(Reader, Protocol):
    """A transaction that holds the principal's write lock and is durable once it ends."""

    @property
    def foreign(self) -> ForeignWriter:
        """The writer for keys, imports and aliases, in the same transaction."""

    def append(self, event: Event, stored: StoredEvent) -> None:
        """Add an event and index its mentions. A position can be filled only once."""

    def rewind(self, replica: str, length: int, clock: int) -> None:
        """Remove a chain's events beyond `length`, and lift the revocations from `clock` on.

        This is the one exception to the ledger being append-only. The caller must append the same
        changes again in this transaction. See `vault/integrity/own_chain.py`.
        """

    def set_seal(self, replica: str, seal: str) -> None:
        """Replace the signed checkpoint of a replica's chain."""

    def link(self, event: Event) -> None:
        """Index an already stored event under each record that it mentions."""

    def add_record(self, record: StoredRecord) -> None:
        """Store a record's envelope and content. `list_record` makes it findable."""

    def list_record(self, record_id: str, listing: Listing, standing: Standing) -> None:
        """Add a stored record to the catalog and the search index."""

    def set_standing(self, record_id: str, standing: Standing) -> None:
        """Replace a listed record's standing."""

    def set_standing_of_all(self, ids: Collection[str], standing: Standing) -> None:
        """Give many records the same standing.

        It is one step, because the write lock is held for all the records of an import.
        """

    def set_terms(self, record_id: str, terms: Sequence[str]) -> None:
        """Replace the terms of a record that has some."""

    def add_vectors(self, model: str, rows: Sequence[tuple[int, bytes]]) -> None:
        """Store (serial, vector) pairs for a model, and drop other models' vectors.

        Records that have been erased meanwhile are skipped.
        """

    def erase(self, record_id: str) -> None:
        """Remove a record's content and index entries, and mark its files overdue.

        Call `Store.finish_erasure` after the commit.
        """

    def register_file(self, file: DerivedFile, records: Collection[str]) -> None:
        """Register a file made from these records, replacing any entry with the same path.

        `clear_derived` leaves the entry.
        """

    def unregister_file(self, path: str) -> None:
        """Remove a file's entry from the register."""

    def add_tombstone(self, code: str) -> None:
        """Store the code of a forgotten wording permanently.

        It cannot be derived again, so `clear_derived` leaves it.
        """

    def clear_derived(self) -> None:
        """Drop every link, listing and standing, for a rebuild."""


class Activity(Protocol):
    """Storage for sessions, their scratch data and the audit log of reads.

    Scratch is a session's recent prompts and the fingerprints of outside content that it read.
    Nothing here waits for the ledger's write lock.
    """

    def open_session(
        self, principal: str, session: str, state: SessionState, now: datetime
    ) -> None:
        """Record a new session, or refresh the date of a known one, which keeps its state."""

    def session(self, principal: str, session: str, since: datetime) -> SessionState | None:
        """Return a session's state with its scratch after `since`, or None if it is unknown."""

    def unwatch(self, principal: str, session: str) -> None:
        """Record that the session is no longer watched."""

    def expose(self, principal: str, session: str) -> None:
        """Mark the session as exposed. This is durable on return, and never undone."""

    def add_prompt(self, principal: str, session: str, prompt: Prompt, now: datetime) -> None:
        """Add a user's prompt to the session's scratch."""

    def add_sighting(
        self, principal: str, session: str, sighting: SeenContent, now: datetime
    ) -> None:
        """Add the fingerprints of outside content to the session's scratch, and log its source."""

    def purge(self, principal: str, doomed: Callable[[Prompt | SeenContent], bool]) -> int:
        """Erase the scratch that `doomed` selects, in all sessions, and return the count."""

    def end_session(self, principal: str, session: str) -> None:
        """Erase the session's scratch. Its exposure stays known."""

    def expire(self, scratch_before: datetime, sessions_before: datetime) -> None:
        """Erase all principals' scratch and sessions that date from before these times."""

    def expire_reads(self, before: datetime, *, inherited: bool) -> bool:
        """Delete one batch of all principals' reads from before this time. Return False if none.

        Args:
            inherited: Include those that release 0.1.0 logged, when the log had no retention.
        """

    def log_read(self, principal: str, entry: AuditEntry) -> None:
        """Append an entry to the audit log of reads."""

    def recent_sessions(self, principal: str, limit: int) -> list[str]:
        """Return the sessions that are still known, the one that was last opened first."""

    def usage(self, principal: str, since: datetime) -> tuple[set[str], int]:
        """Return the sessions that were given a record since then, and the calls stopped."""

    def session_log(self, principal: str, session: str, limit: int) -> list[AuditEntry]:
        """Return a session's latest entries, newest first, with those that `reads` leaves out."""

    def read(self, principal: str, receipt_id: str) -> AuditEntry | None:
        """Return the audit entry that has this receipt, or None."""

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
        """Return one page of the audit log of reads, newest first.

        Args:
            actor: If given, only this actor's reads.
            record_id: If given, only the reads that returned or withheld this record.
            agents_only: Leave out the owner's reads.
        """


class Store(Protocol):
    """A vault's database: the ledger, activity and tokens of all principals."""

    @property
    def activity(self) -> Activity:
        """The storage for sessions and the audit log of reads."""

    @property
    def access(self) -> "AccessStore":
        """The storage for tokens and tickets."""

    def reading(self, principal: str) -> AbstractContextManager[Reader]:
        """Open a snapshot of one principal's ledger."""

    def writing(self, principal: str, *, wait: bool = True) -> AbstractContextManager[Writer]:
        """Open a write transaction on one principal's ledger.

        Without `wait`, it fails at once if someone else is writing.
        """

    def follow(self) -> None:
        """Switch to the database that is now at the store's location, as every transaction does.

        Raises:
            StoreError: It is gone, or cannot be followed.
        """

    def pinned(self) -> AbstractContextManager[None]:
        """Make this thread's transactions fail in the block if the database is replaced."""

    def principals(self) -> list[str]:
        """Return the principals that have any event or record."""

    def ticks(self) -> dict[str, int]:
        """Return `Reader.tick` for each principal that has listed a record, in one cheap step."""

    def principals_with_overdue_files(self) -> list[str]:
        """Return the principals with a registered file that holds a forgotten record."""

    def finish_erasure(self, *, own: bool = False) -> bool:
        """Try to remove the last copies of erased text, and return whether none is left.

        It gives up rather than wait for a long-running reader.

        Args:
            own: Allow it to ignore what others have erased since this thread's last erasure.
        """

    def compact_index(self) -> None:
        """Reorganise the search index so that searches stay fast."""

    def mend_index(self) -> None:
        """Repair the search index's internal structure, for all principals."""

    def faults(self) -> list[str]:
        """Return one line for each sign of damage to the database itself."""

    def close(self) -> None:
        """Close all connections."""


class AccessStore(Protocol):
    """Storage for bearer tokens and remote hooks' tickets. It never waits for the ledger's lock."""

    def add_token(self, token: Token, digest: str) -> None:
        """Store a token under the digest of its secret. This is durable on return."""

    def token(self, principal: str, digest: str) -> Token | None:
        """Return the token with this digest, even if expired or revoked, or None."""

    def tokens(self, principal: str) -> list[Token]:
        """Return all of a principal's tokens, oldest first."""

    def revoke_tokens(self, principal: str, ids: Collection[str], now: datetime) -> None:
        """Revoke tokens durably. One that is already revoked keeps its date."""

    def put_ticket(self, principal: str, name: str, text: str, now: datetime) -> None:
        """Store a ticket under an unused name. Neither name nor text may be free text."""

    def tickets(self, principal: str, prefix: str, since: datetime) -> dict[str, str]:
        """Return the text, by name, of the tickets after `since` that have this prefix."""

    def drop_ticket(self, principal: str, name: str) -> bool:
        """Delete a ticket, and return whether it existed.

        If several processes drop the same ticket, exactly one gets True.
        """

    def expire_tickets(self, principal: str, before: datetime) -> None:
        """Delete the tickets stored up to this time."""
