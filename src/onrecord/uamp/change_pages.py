"""Builds pages for the `changes` operation: admitted records with their dependencies."""

from collections.abc import Callable
from itertools import islice

from onrecord.model.events import Action, Change
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.uamp.cursors import arrival_of, cursor_at
from onrecord.uamp.dependency_order import targets_first
from onrecord.uamp.snapshot import ProtocolSnapshot, View
from onrecord.uamp.succession import Succession
from onrecord.vault.integrity.bulk_update import arrivals

MOST_RECORDS = 1_024

_ADMITTING = (Action.WRITE, Action.ADMIT, Action.APPROVE)
_MOST_EVENTS = 4_096
_OVER_BUDGET = "dependency_budget_exceeded"


class ChangesRequest(Value):
    """The cursor, limits and signature filter of a `changes` request."""

    after: int
    limit: int
    most_bytes: int
    only_signed: bool


class Blocked(Value):
    """A record that cannot be sent with its dependencies, and the reason."""

    view: View
    sequence: int
    reason: str


class _BlockedError(Exception):
    """Ends the walk of one record's dependencies. Its argument is the reason."""


class ChangePage:
    """One page of the change feed, which `fill` populates.

    Args:
        weigh: Returns the number of bytes that a record takes in the reply.
    """

    def __init__(
        self,
        view: ProtocolSnapshot,
        wanted: ChangesRequest,
        weigh: Callable[[View], int],
        is_signed: Callable[[View], bool],
    ) -> None:
        self._view, self._wish, self._weigh, self._is_signed = view, wanted, weigh, is_signed
        self.views: dict[str, View] = {}
        self.blocked: list[Blocked] = []
        self.cursor = wanted.after
        self.has_more = False
        self._succession = Succession(view.reader, view.scope)
        self._room = wanted.most_bytes
        self._too_deep: set[str] = set()  # so that a long chain is walked once for a page

    def fill(self, dead_import: str | None) -> None:
        """Add the records admitted after the cursor, until a limit or a running import.

        Args:
            dead_import: The batch id of an abandoned import, which is not waited for.
        """
        reader = self._view.reader
        reached = after = arrival_of(reader, self._wish.after)
        running = reader.foreign.open_import()
        changes, waits = 0, False
        for sequence, event in islice(arrivals(reader, after), _MOST_EVENTS):
            # Once past the staged records of an import, the cursor would never come back for them.
            if waits := event.change.batch == running and running != dead_import:
                break
            if record := self._admitted_by(event.change):
                if changes == self._wish.limit or not self._take(record, sequence):
                    break
                changes += 1
            reached = sequence
        if reached > after:
            self.cursor = cursor_at(reader, reached)
            self.has_more = not waits and reached < reader.foreign.last_arrival()

    def _admitted_by(self, change: Change) -> Record | None:
        """Return the exportable record that the change admits, unless the page has it."""
        if change.action not in _ADMITTING or not change.record or change.record in self.views:
            return None
        record = self._view.records([change.record]).get(change.record)
        return record if record and self._succession.travels(record) else None

    def _take(self, record: Record, sequence: int) -> bool:
        """Add a record and its dependencies, or list it as blocked.

        Return False if it has to wait for the next page.
        """
        try:
            needed = self._closure(record)
        except _BlockedError as error:
            if error.args[0] == _OVER_BUDGET:
                if self.views:
                    return False
                self._too_deep.add(record.id)
            view = self._view.view(record)
            self.blocked.append(Blocked(view=view, sequence=sequence, reason=error.args[0]))
            return True
        self.views |= needed
        self._room -= sum(map(self._weigh, needed.values()))
        return True

    def _closure(self, record: Record) -> dict[str, View]:
        """Return the record and its dependencies that the page lacks, targets first."""
        seen: dict[str, View] = {}
        room = self._room

        def targets_of(record_id: str) -> list[str]:
            nonlocal room
            view = seen[record_id] = self._dependency(record_id)
            room -= self._weigh(view)
            if (
                room < 0
                or record_id in self._too_deep
                or len(seen) + len(self.views) > MOST_RECORDS
            ):
                raise _BlockedError(_OVER_BUDGET)
            return [link.target for link in view.named.links]

        order = targets_first(record.id, targets_of, lambda i: i in seen or i in self.views)
        return {record_id: seen[record_id] for record_id in order}

    def _dependency(self, record_id: str) -> View:
        """Return a record's view, or raise `_BlockedError` if it may not be sent."""
        record = self._view.records([record_id]).get(record_id)
        if record is None or not record.status.admitted:
            raise _BlockedError("dependency_not_admitted")
        view = self._view.view(record)
        if self._wish.only_signed and not self._is_signed(view):
            raise _BlockedError("unsigned_dependency")
        return view
