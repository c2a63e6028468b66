"""Loads the records that one session may be shown unasked, as it would see them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from onrecord.ledger.muted_records import muted_among
from onrecord.ledger.verified_records import load
from onrecord.model.display import short
from onrecord.model.errors import InputError
from onrecord.model.host_memory import read_host_memory_link
from onrecord.model.queries import Candidate, Selection
from onrecord.model.recall import Hit
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Kind, Status, Trust
from onrecord.policy.recall_gate import freshness
from onrecord.policy.staleness.record_times import dates_in
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.staleness.record_age import HISTORY

if TYPE_CHECKING:
    from onrecord.vault.staleness.later_statements import StoreLookup


class DeliveryGate:
    """Decides which records a session may be shown unasked, during one read of the store.

    Indexes and other processes only suggest ids. The gate loads and checks each record itself.
    """

    def __init__(
        self, context: Context, reader: Reader, author: Author, shown: frozenset[str]
    ) -> None:
        self.reader, self.now = reader, context.now()
        self.strict = _is_strict(context)
        self.in_use = rights.readable(
            reader, author, Selection(projects=author.projects, statuses=(Status.ACTIVE,))
        )
        self.vouched = self.in_use.replace(trusts=(Trust.TOLD, Trust.OBSERVED))
        self.showable = self.vouched if self.strict else self.in_use.replace(unasked=True)
        self._session, self._shown = author.session, shown
        self._context, self._author = context, author
        self._staleness = Staleness(context, reader, author)
        self._updates: dict[str, Record | None] = {}

    def load(self, ids: Iterable[str]) -> list[Record]:
        """Return those of the checked records that may be shown, cut to their grounded sentences.

        Nothing else of an unvouched record's words is left in them, so none can be matched,
        excerpted or quoted.
        """
        shown, wanted = [], dict.fromkeys(ids)
        muted = muted_among(self.reader, wanted)
        for record in load(self.reader, [i for i in wanted if i not in muted]).values():
            in_use = record.status is Status.ACTIVE and self.in_use.covers(record.pack)
            if not in_use or record.kind is Kind.MANIFEST or self._staleness.expired(record):
                continue
            if record.trust.vouched:
                shown.append(record)
            elif not self.strict and (verdict := record.grounding) and verdict.sentences:
                text = verdict.shown_text(record.text)
                shown.append(record.replace(text=text, subject=None, origin=None))
        return shown

    def is_new(self, record: Record) -> bool:
        """Return whether the session neither wrote the record nor has it in its context."""
        has_it = self.was_shown(record.id) or self._is_in_hosts_memory(record)
        return record.session != self._session and not has_it

    def _is_in_hosts_memory(self, record: Record) -> bool:
        """Return whether a record copies an entry that this session's host loads by itself."""
        tie = (
            read_host_memory_link(record._attachments)
            if record.writer == self._author.actor
            else None
        )
        here = tie is not None and tie.project in (None, *self._author.projects)
        return here and tie is not None and tie.replica == self._context.key.replica

    def was_shown(self, record_id: str) -> bool:
        """Return whether the session's context has been shown this record already."""
        return short(record_id) in self._shown

    def outdated(self, record: Record) -> str | None:
        """Return why later work has overtaken a record, if it has."""
        return self._staleness.outdated(record)

    def is_settled(self, record: Record) -> bool:
        """Return whether what a record waits for has happened since."""
        return self._staleness.settled(record) is not None

    def with_updates(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield each record once, after any later one that changes it and is new to the session."""
        seen = set()
        for record in records:
            update = self._update_of(record)
            for each in (update, record) if update and self.is_new(update) else (record,):
                if each.id not in seen:
                    seen.add(each.id)
                    yield each

    def _update_of(self, record: Record) -> Record | None:
        """Return the record that changes what this one states, if that may be shown too."""
        if record.id not in self._updates:
            update = None
            if record.kind not in HISTORY:
                from onrecord.vault.staleness.later_statements import corrections_of, updates_of

                shown = [Candidate.of(record)]
                update = updates_of(self.reader, shown, None, self._later).get(record.id)
                if update is None and record.trust is Trust.TOLD:
                    later = corrections_of(self.reader, shown, lambda r: self.in_use.covers(r.pack))
                    update = later.get(record.id)
            self._updates[record.id] = next(iter(self.load([update.id])), None) if update else None
        return self._updates[record.id]

    @cached_property
    def _later(self) -> "StoreLookup":
        # Imported late: most hooks show nothing, and need not read any statement.
        from onrecord.vault.staleness.later_statements import StoreLookup

        return StoreLookup(self.reader, self.showable)

    def hit(self, record: Record) -> Hit:
        """Return a record from `load` as a hit, with its trust and freshness labels."""
        cause, verdict = self._staleness.why(record), record.grounding
        contested = self._staleness.is_contested(record) or bool(self._update_of(record))
        return Hit(
            id=record.id,
            text=record.text,
            trust=record.trust,
            source=record.source,
            at=record.at,
            freshness=freshness(record.status, conflicting=contested, stale=bool(cause)),
            pack=record.pack,
            kind=record.kind,
            pinned=record.pinned,
            # A cause can name a cited path, which an unvouched record's writer chose.
            stale_because=cause if record.trust.vouched else cause and self.outdated(record),
            expires_at=record.expires_at,
            dates=dates_in(record.text, record.dates),
            grounded=verdict is not None,
            left_out=verdict.left_out if verdict else 0,
        )


def _is_strict(context: Context) -> bool:
    try:
        return context.settings().strict
    except InputError:
        # The owner may have chosen strict mode, and a typo must not show more.
        return True
