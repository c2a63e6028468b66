"""Computes the counts for `status`, and the leading records for `handoff`."""

from collections import Counter
from datetime import datetime
from itertools import islice

from onrecord.ledger.verified_records import load_selected
from onrecord.model.portable import their_kind
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Status, Trust
from onrecord.uamp.snapshot import ProtocolSnapshot, View

_ANCHORED_KINDS = (Kind.GOAL, Kind.CONTINUITY, Kind.DECISION, Kind.SUMMARY)
_IN_USE = (Status.ACTIVE, Status.SUPERSEDED)
_HELD = (Status.QUARANTINED, Status.REVIEW, Status.REJECTED)


class MemoryStats(Value):
    """Counts of records by kind and by admission, and the time of the latest record."""

    by_kind: dict[str, int]
    admissions: dict[str, int]
    in_use: int
    latest: datetime | None


def count_records(view: ProtocolSnapshot) -> MemoryStats:
    """Count the records that the agent can read, including held ones."""
    reader, in_use = view.reader, view.scope.replace(statuses=_IN_USE)
    everything = view.scope.replace(statuses=(*_IN_USE, *_HELD))
    by_kind: Counter[str] = Counter()
    for kind in Kind:
        by_kind[their_kind(kind)] += reader.count(everything.replace(kind=kind))
    usable = reader.count(in_use)
    imported, signed = reader.foreign.count_imported(in_use)
    latest = load_selected(reader, everything, 1)
    return MemoryStats(
        by_kind=dict(+by_kind),
        admissions={
            "quarantined": by_kind.total() - usable,
            "local_unsigned": usable - imported,
            "accepted_unsigned": imported - signed,
            "verified": signed,
        },
        in_use=usable,
        latest=latest[0].at if latest else None,
    )


def anchored(view: ProtocolSnapshot, looked_at: int) -> list[View]:
    """Return the best current goal, continuity, decision and summary derived from an episode.

    Args:
        looked_at: The most records of each kind to consider.
    """
    views: list[View] = []
    for kind in _ANCHORED_KINDS:
        ids = view.reader.find(view.scope.replace(statuses=(Status.ACTIVE,), kind=kind), looked_at)
        records = [record for record in view.records(ids).values() if _is_anchored(view, record)]
        records.sort(key=lambda record: _rank(view, record))
        current = (view for view in map(view.view, records) if view.status == "current")
        views += islice(current, 1)
    return views


def _is_anchored(view: ProtocolSnapshot, record: Record) -> bool:
    """Return whether the record is derived from an admitted episode."""
    parents = view.records(record.derived_from).values()
    return any(parent.kind is Kind.EPISODE and parent.status.admitted for parent in parents)


def _rank(view: ProtocolSnapshot, record: Record) -> tuple[int, bool]:
    """Return a sort key that puts higher trust first, and then verified records."""
    return tuple(Trust).index(record.trust), view.admission(record)[0] != "verified"
