"""Converts session scratch and audit entries to and from rows, for every SQL store."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from onrecord.model.canonical import timestamp
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import Prompt, SeenContent
from onrecord.model.vocabulary import Source

# Every write reads a session's scratch, so only the latest of each kind is consulted.
LATEST = 64
READ = "at, actor, action, detail, receipt, verdicts, records, withheld"


def _prompt(row: Sequence[Any]) -> Prompt:
    return Prompt(text=row[0], long=bool(row[1]), at=datetime.fromisoformat(row[2]))


def _sighting(row: Sequence[Any]) -> SeenContent:
    return SeenContent(source=Source(row[0]), origin=row[1], fingerprints=row[2])


SCRATCH: dict[str, tuple[str, Callable[[Sequence[Any]], Any]]] = {
    "prompts": ("text, long, at", _prompt),
    "sightings": ("source, origin, fingerprints", _sighting),
}


def read(row: Sequence[Any]) -> AuditEntry:
    """Build an audit entry from the columns of `READ`."""
    at, actor, action, detail, receipt_id, verdicts, records, withheld = row
    return AuditEntry(
        at=datetime.fromisoformat(at),
        actor=actor,
        action=action,
        records=tuple(records.split()),
        withheld=tuple(withheld.split()),
        detail=detail,
        receipt_id=receipt_id,
        _verdicts=verdicts,
    )


def of_read(entry: AuditEntry) -> tuple[str | None, ...]:
    """Return an audit entry's values for the columns of `READ`."""
    what = (entry.actor, entry.action, entry.detail, entry.receipt_id, entry._verdicts)
    return timestamp(entry.at), *what, " ".join(entry.records), " ".join(entry.withheld)
