"""Decides which records may be exported, so that no replaced one arrives as current."""

from onrecord.ledger.verified_records import load
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Status
from onrecord.store.interface import Reader
from onrecord.uamp.dependency_order import targets_first


class Succession:
    """Follows chains of corrections in one snapshot, caching so that each is walked once."""

    def __init__(self, reader: Reader, scope: Selection) -> None:
        self._reader, self._scope = reader, scope
        self._travels: dict[str, bool] = {}

    def travels(self, record: Record) -> bool:
        """Return whether the record is active, or its corrections lead to an active record.

        Every record on the way must be within the scope.
        """
        if record.status is not Status.SUPERSEDED:
            return self._is_current(record)
        successors: dict[str, tuple[str, ...]] = {}

        def successors_of(record_id: str) -> tuple[str, ...]:
            found = load(self._reader, [record_id]).get(record_id)
            self._travels[record_id] = found is not None and self._is_current(found)
            replaced = (
                found and found.status is Status.SUPERSEDED and self._scope.covers(found.pack)
            )
            successors[record_id] = found.replaced_by if found and replaced else ()
            return successors[record_id]

        for record_id in targets_first(record.id, successors_of, self._travels.__contains__):
            self._travels[record_id] |= any(map(self._travels.get, successors.pop(record_id)))
        return self._travels[record.id]

    def _is_current(self, record: Record) -> bool:
        return record.status is Status.ACTIVE and self._scope.covers(record.pack)
