"""Links the rows of a shared state table to their records in the vault.

A row that has passed the write gate is an ordinary record of the kind `state`, whose subject names
its table and its fact. So trust, review, history and `forget` apply to it as to any other.
"""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from onrecord.language.words import wording
from onrecord.ledger.muted_records import muted_among
from onrecord.ledger.verified_records import load, load_selected
from onrecord.model.derived_files import STATE_TABLE
from onrecord.model.digests import digest_of
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.queries import Candidate, Selection
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.shared_state import Row, StateConfig
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Purpose, Status
from onrecord.policy.recall_gate import RecallGate
from onrecord.policy.staleness.state_table import name_of, parse_row, row_text
from onrecord.search.terms import Query
from onrecord.store.interface import BATCH_RECORDS, Reader
from onrecord.vault import file_register, rights
from onrecord.vault.context import Context
from onrecord.vault.handles import handle_parts
from onrecord.vault.reads.hits import gated
from onrecord.vault.reads.read_log import log_read_and_attach_receipt
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.staleness.record_age import HISTORY, affirmed_at, can_age
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.projects import repository_root
from onrecord.vault.workspace.roots import Workspace

if TYPE_CHECKING:
    from onrecord.vault.owner import Owner
    from onrecord.vault.session import Session

_VERSIONS = 20
_VOUCHED = RecallGate(purpose=Purpose.ANSWER, vouched_only=True)
_NO_QUERY = Query(text="", terms=(), identifiers=())


class RowStanding(Value):
    """A row of the file, with the versions of it that the vault holds."""

    row: Row  # as the file has it
    accepted: Row | None = None  # as the gate or the owner accepted it
    newer: Row | None = None  # a later version that has not reached the file
    held: str | None = None  # the record of that version, if it awaits review


class StateRecords:
    """Access to the vault for one shared state table, on behalf of one author."""

    def __init__(self, context: Context, author: Author, config: StateConfig) -> None:
        self._context, self._author = context, author
        self._file = os.path.realpath(config.state_file)
        root = repository_root(os.path.dirname(self._file))
        register = ProjectRegister(context.folder)
        self._packs = register.packs(root) or (DEFAULT_PACK,)
        self._projects = register.packs(config.root)
        # Clones and worktrees of one repository have one table.
        self._table = digest_of(os.path.relpath(self._file, root) if root else self._file)[:8]

    @classmethod
    def of(cls, handle: "Owner | Session", config: StateConfig) -> Self:
        """Create one that acts as this owner or session."""
        return cls(*handle_parts(handle), config)

    def filing(self, fact: str) -> dict[str, Any]:
        """Return the kind, pack and subject to pass to `remember` or `tell` for a row."""
        return {"kind": Kind.STATE, "pack": self._packs[0], "subject": self._subject(fact)}

    def standings(self, rows: tuple[Row, ...]) -> list[RowStanding]:
        """Return each row with its accepted and pending versions in the vault."""
        with self._context.store.reading(self._author.principal) as reader:
            return [self._standing(reader, row) for row in rows]

    def audit(self, action: str, ids: list[str]) -> None:
        """Log a read of these records under `action`, if there are any."""
        if ids:
            self._context.audit_read(self._author.principal, self._author.actor, action, ids)

    def wanted(self, rows: list[Row]) -> list[Row]:
        """Return the rows without those that the owner has marked as not useful."""
        with self._context.store.reading(self._author.principal) as reader:
            muted = muted_among(reader, [row.record for row in rows if row.record])
        return [row for row in rows if row.record not in muted]

    def deliver(self, ids: list[str]) -> None:
        """Log that these rows were shown to an agent, with a receipt like any other read."""
        if not ids:
            return
        context, author = self._context, self._author
        with context.store.reading(author.principal) as reader:
            records = load(reader, ids)
            rows = [Candidate.of(record) for record in records.values()]
            staleness = Staleness(context, reader, author)
            shown = gated(records, rows, _VOUCHED, Selection(), _NO_QUERY, staleness)
        log_read_and_attach_receipt(context, author, "shared_state", shown)

    def register(self, record_id: str) -> None:
        """Register the table file as holding a copy of this record.

        Call it before the row is written, so that `forget` can name the file.
        """
        context, principal = self._context, self._author.principal
        earlier = file_register.records_in(context, principal, self._file)
        with context.store.reading(principal) as reader:
            rows = [i for i, s in reader.standings(earlier).items() if s.status is Status.ACTIVE]
        file_register.note(context, principal, STATE_TABLE, self._file, {*rows, record_id})

    def taint(self) -> None:
        """Taint the table file, so that a session that reads it directly becomes exposed."""
        Workspace(self._context.folder, self._author.roots).taint([self._file])

    def notes(self) -> Iterator[tuple[str, str]]:
        """Yield the id and text of each active record in the project's scope, unverified."""
        in_use = Selection(statuses=(Status.ACTIVE,), projects=self._projects or None)
        with self._context.store.reading(self._author.principal) as reader:
            ids = reader.find(in_use)
        for start in range(0, len(ids), BATCH_RECORDS):
            with self._context.store.reading(self._author.principal) as reader:
                stored = reader.records(ids[start : start + BATCH_RECORDS]).values()
            yield from ((record.id, record.content.text) for record in stored if record.content)

    def claim(self, record_id: str) -> Record | None:
        """Return the verified record, or None if it is missing, a row, or about the past."""
        with self._context.store.reading(self._author.principal) as reader:
            record = load(reader, [record_id]).get(record_id)
        return record if record and record.kind not in HISTORY else None

    def ages_from(self, record: Record) -> datetime | None:
        """Return when a record was last affirmed, or None if it does not age."""
        with self._context.store.reading(self._author.principal) as reader:
            return affirmed_at(reader, record) if can_age(record) else None

    def _subject(self, fact: str) -> str:
        return f"state {self._table}: {name_of(fact)}"

    def _standing(self, reader: Reader, row: Row) -> RowStanding:
        """Compare a row with its records.

        A row whose state matches neither the active record nor a superseded one was edited outside
        the gate, and has no accepted version.
        """
        current = self._versions(reader, row, Status.ACTIVE, Status.REVIEW)
        active = next((pair for pair in current if pair[0].status is Status.ACTIVE), None)
        if active is None:
            return RowStanding(row=row)
        record, stored = active
        behind = not _has_same_state(stored, row)
        if behind and not any(
            _has_same_state(old, row) for _, old in self._versions(reader, row, Status.SUPERSEDED)
        ):
            return RowStanding(row=row)
        latest, proposed = current[0]
        held = latest.id if latest.status is Status.REVIEW else None
        return RowStanding(
            row=row,
            accepted=stored.replace(record=record.id) if record.trust.vouched else None,
            newer=proposed if held or behind else None,
            held=held,
        )

    def _versions(self, reader: Reader, row: Row, *statuses: Status) -> list[tuple[Record, Row]]:
        """Return a fact's records with these statuses and their parsed rows, newest first."""
        subject = wording(self._subject(row.fact))
        selection = Selection(statuses=statuses, subject=subject, projects=self._packs)
        readable = rights.readable(reader, self._author, selection)
        return [
            (record, stored)
            for record in load_selected(reader, readable, _VERSIONS)
            if record.kind is Kind.STATE and record.pack in self._packs
            if (stored := parse_row(record.text)) and name_of(stored.fact) == name_of(row.fact)
        ]


def workspace_of(session: "Session") -> str | None:
    """Return a session's first workspace root, or None."""
    _, author = handle_parts(session)
    return next(iter(author.roots), None)


def is_same_row(one: Row, other: Row) -> bool:
    """Return whether two rows have the same normalised wording in all cells."""
    return wording(row_text(one)) == wording(row_text(other))


def _has_same_state(one: Row, other: Row) -> bool:
    return wording(one.state) == wording(other.state)
