"""Keeps one principal's Mem0 rows in step with their records, using the owner's rights."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from onrecord.admin import record_removal
from onrecord.admin.browser import STATUSES
from onrecord.integrations.mem0.row_store import RowStore
from onrecord.integrations.mem0.rows import (
    LINK,
    Row,
    growing_pages,
    link_of,
    principal_of,
    scope_of,
)
from onrecord.language.words import content_words
from onrecord.model import limits
from onrecord.model.errors import InputError
from onrecord.model.results import Outcome, Record
from onrecord.model.vocabulary import Reason, Status
from onrecord.vault.adapter_api import unwatched
from onrecord.vault.vault import Vault

_MARK = {"source_ref": "mem0"}
_SCOPE_REFS = {"agent_id": "agent_ref", "run_id": "conversation_ref"}
_FIRST_PAGE = 256
_NEAREST = 5
# A record in use with any other reason was held first, and so was never given to Mem0.
_NOT_HOLDS = {Reason.SECRET_REMOVED, Reason.USERS_WORDS, Reason.OTHER_TOPIC, Reason.EARLIER}


def provenance_of(scope: Mapping[str, Any]) -> dict[str, str]:
    """Return provenance that records a write's Mem0 scope.

    It says where a held write belongs in Mem0, should the owner approve it.
    """
    return _MARK | {ref: str(scope[key]) for key, ref in _SCOPE_REFS.items() if scope.get(key)}


def admitted(outcome: Outcome) -> bool:
    """Return whether a write was stored as active or was a duplicate."""
    return outcome.status in (Status.ACTIVE, Status.DUPLICATE)


class Links:
    """The links between the Mem0 rows of one scope and their records in the vault."""

    def __init__(
        self, memory: RowStore, vault: Vault, agent: str, scope: Mapping[str, Any]
    ) -> None:
        self._memory = memory
        self._scope = scope_of(scope)
        self.owner = vault.owner(principal_of(scope))
        self.session = unwatched(vault, self.owner.principal, agent)

    def record(self, record_id: str | None) -> Record | None:
        """Return the record with this id, or None if there is none."""
        try:
            return self.owner.get(record_id) if record_id else None
        except InputError:
            return None

    def rows(self, *, everywhere: bool = False) -> list[Row]:
        """Return the scope's rows, or with `everywhere` all of the principal's.

        No store is asked to filter by the link: some ignore such a filter, and some refuse it.
        """
        filters = dict(list(self._scope.items())[:1]) if everywhere else self._scope
        fetch = partial(self._memory.get_all, filters=filters, show_expired=True)
        *_, rows = growing_pages(fetch, _FIRST_PAGE)
        return [row for row in rows if principal_of(row) == self.owner.principal]

    def rows_of(self, record_id: str) -> list[Row]:
        """Return all the principal's rows that link to a record."""
        return [row for row in self.rows(everywhere=True) if link_of(row) == record_id]

    def has_unvouched_row(self, text: str) -> bool:
        """Return whether a row that is no basis for action says mostly what `text` does."""
        words = content_words(text)
        for row in self._memory.search(text, filters=self._scope, top_k=_NEAREST):
            said, record = content_words(row["memory"]), self.record(link_of(row))
            vouched = record and record.status is Status.ACTIVE and record.trust.vouched
            if not vouched and said and 2 * len(said & words) >= len(said):
                return True
        return False

    def adopt(self, row: Row) -> str | None:
        """Create a record for a row, link the two, and return its id, or None if refused.

        If the record is held, the row is no longer shown.
        """
        outcome = self.session.remember(row["memory"], provenance=provenance_of(row))
        if outcome.id:
            self._memory.update(row, outcome.text, {LINK: outcome.id})
        return outcome.id

    def release_others(self, row: Row, record: Record) -> None:
        """Deal with the other rows of a record that `row` is about to revise or forget.

        One message can become many rows. Those of a vouched record were shown as one, so those in
        the same scope are deleted. Those of any other record each get a record of their own.
        """
        for other in self.rows_of(record.id):
            if other["id"] == row["id"]:
                continue
            if not record.trust.vouched:
                self.adopt(other)
            elif scope_of(other) == scope_of(row):
                self._memory.delete(other)

    def delete(self, row: Row) -> None:
        """Delete a row, and forget its record unless another row still links to it.

        The record goes first: a row that outlives it is withheld, and can be deleted again.
        """
        if record := self.record(link_of(row)):
            self.release_others(row, record)
            if all(other["id"] == row["id"] for other in self.rows_of(record.id)):
                self.owner.forget(record.id)
        self._memory.delete(row)

    def delete_all(self) -> None:
        """Delete the scope's rows and forget its records, but for those that other rows link to.

        That includes the messages from which Mem0 extracted nothing, and those that were held.
        """
        rows = self.rows()
        ids, wanted = {row["id"] for row in rows}, provenance_of(self._scope).items()
        needed = {link_of(row) for row in self.rows(everywhere=True) if row["id"] not in ids}
        doomed = {r.id for r in self._records(STATUSES["all"]) if wanted <= r.provenance.items()}
        doomed.update(record.id for record in map(self.record, map(link_of, rows)) if record)
        if removal_ids := sorted(doomed - needed):
            removal = record_removal.Removal(ids=removal_ids)
            record_removal.forget(self.owner, removal, record_removal.preview(self.owner, removal))
        for row in rows:
            self._memory.delete(row)

    def reconcile(self) -> dict[str, int]:
        """Bring the scope's rows in line with the vault, and return a count of each change."""
        done = Counter(map(self._sync_row, self.rows()))
        linked = set(map(link_of, self.rows(everywhere=True)))
        for record in self._approved():
            if record.id not in linked:
                self._add(record)
                done["added"] += 1
        return {name: done[name] for name in ("adopted", "added", "updated", "deleted")}

    def _sync_row(self, row: Row) -> str | None:
        """Adopt, update or delete a row to match the vault, and return which was done, if any."""
        if not link_of(row):
            return self.adopt(row) and "adopted"
        record = self.record(link_of(row))
        while record and record.status is Status.SUPERSEDED:
            record = next(filter(None, map(self.record, record.replaced_by)), None)
        moved = record and record.id != link_of(row)
        if not record or record.status is Status.REJECTED or (moved and self._has_row(record, row)):
            self._memory.delete(row)
            return "deleted"
        if moved:
            self._memory.update(row, record.text, {LINK: record.id})
        return "updated" if moved else None

    def _has_row(self, record: Record, beside: Row) -> bool:
        """Return whether a record already has a row in the same scope as `beside`."""
        return scope_of(beside) in map(scope_of, self.rows_of(record.id))

    def _approved(self) -> Iterator[Record]:
        """Yield the records written through Mem0 that were held at first and are now in use."""
        for record in self._records([Status.ACTIVE]):
            if _MARK.items() <= record.provenance.items() and {*record.reasons} - _NOT_HOLDS:
                yield record

    def _records(self, statuses: Iterable[Status]) -> Iterator[Record]:
        """Yield the principal's records that have one of these statuses."""
        offset, more = 0, True
        while more:
            page = self.owner.records(status=statuses, limit=limits.PAGE_ROWS, offset=offset)
            yield from page.records
            offset, more = offset + limits.PAGE_ROWS, page.omitted > 0

    def _add(self, record: Record) -> None:
        """Add a record's text to Mem0 verbatim, in the scope that its provenance names."""
        scope = {key: record.provenance.get(ref) for key, ref in _SCOPE_REFS.items()}
        if user := self._scope.get("user_id"):
            scope["user_id"] = user
        self._memory.add(record.text, infer=False, metadata={LINK: record.id}, **scope)
