"""Finds the row of shared state that contradicts a record.

A row that nothing vouches for is never quoted. It can make a claim stale that would have aged
anyway, or one that is no basis for action; it cannot take a lasting fact out of use.
"""

from functools import cached_property, lru_cache

from onrecord.ledger.verified_records import load
from onrecord.model.display import short
from onrecord.model.errors import InputError
from onrecord.model.packs import DEFAULT_PACK, in_scope
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.shared_state import Markers, Row, StateConfig
from onrecord.model.vocabulary import Kind, Status
from onrecord.policy.staleness.drift import Watchlist
from onrecord.policy.staleness.row_keys import key_fault
from onrecord.policy.staleness.state_table import name_of, parse_row
from onrecord.policy.staleness.status_claims import is_status_claim
from onrecord.store.interface import Reader
from onrecord.vault.staleness.record_age import can_age
from onrecord.vault.staleness.state_files import (
    VAULT_STORE,
    finding_key,
    read_adjudications,
    read_state,
)


class RowJudge:
    """A judge of records against the shared state rows in the vault and in the workspace."""

    def __init__(
        self, reader: Reader, author: Author, ids: list[str], config: StateConfig | None
    ) -> None:
        """Load the rows. `ids` are the vault's row records, which are verified only on a match."""
        self._reader, self._author, self._config = reader, author, config
        texts = tuple((i, r.content.text) for i, r in reader.records(ids).items() if r.content)
        in_file = read_state(config).rows if config else ()
        self._watchlist = _watchlist(texts, in_file, config.markers if config else Markers())

    def objection(self, record: Record) -> str | None:
        """Return why a row makes this record stale, or None. Dismissed findings are ignored."""
        rows = [r for r in self.contradicting(record.text) if not self._is_dismissed(r, record)]
        yields = bool(rows) and (not record.trust.vouched or _would_age(record))
        return self._strongest(rows, record, yields=yields)

    def objection_to_row(self, record: Record) -> str | None:
        """Return why another row for the same fact makes this row's record stale, or None.

        An accepted "pending" is stale once the file or a waiting change says "published".
        """
        own = parse_row(record.text)
        if own is None or not is_status_claim(claim := f"{own.fact}: {own.state}"):
            return None
        rows = [row for row in self.contradicting(claim) if name_of(row.fact) == name_of(own.fact)]
        return self._strongest(rows, record, yields=True)

    def contradicting(self, text: str) -> list[Row]:
        """Return the rows that contradict a text."""
        return [drift.row for drift in self._watchlist.drift_in(text)] if self._watchlist else []

    def _strongest(self, rows: list[Row], record: Record, *, yields: bool) -> str | None:
        """Return the reason for staleness that the most trusted applicable row gives, or None.

        Args:
            yields: Whether a row that nothing vouches for is enough.
        """
        unvouched = []
        for row in rows:
            if row.record is None:
                if in_scope(record.pack, self._author.projects or None):
                    unvouched.append(f"line {row.line} of the shared state")
            elif source := self._source(row.record, record):
                if source.status is Status.ACTIVE and source.trust.vouched:
                    return f"the shared state says: {source.text}"
                unvouched.append(f"record {short(source.id)}")
        if unvouched and yields:
            return f"{unvouched[0]}, a row that nobody has accepted, says otherwise"
        return None

    def _source(self, row_id: str, record: Record) -> Record | None:
        """Return the checked record of a row, if its table can be about `record`."""
        projects = self._author.projects
        source = load(self._reader, [row_id]).get(row_id)
        if source is None:
            return None
        if record.kind is Kind.STATE and source.subject != record.subject:
            return None
        here = source.pack in projects and in_scope(record.pack, projects)
        return source if here or source.pack in (record.pack, DEFAULT_PACK) else None

    def _is_dismissed(self, row: Row, record: Record) -> bool:
        return finding_key(VAULT_STORE, row.fact, record.id) in self._dismissed

    @cached_property
    def _dismissed(self) -> frozenset[str]:
        return frozenset(read_adjudications(self._config)[0] if self._config else ())


def _would_age(record: Record) -> bool:
    return can_age(record) and is_status_claim(record.text)


@lru_cache(maxsize=2)
def _watchlist(
    texts: tuple[tuple[str, str], ...], in_file: tuple[Row, ...], markers: Markers
) -> Watchlist | None:
    """Return a watchlist of the stored rows and the file's rows, or None if it is refused."""
    parsed = ((record_id, parse_row(text)) for record_id, text in texts)
    stored = [row.replace(record=i) for i, row in parsed if row and not key_fault(row)]
    try:
        return Watchlist([*stored, *in_file], markers)
    except InputError:
        return None
