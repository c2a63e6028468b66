"""Converts session scratch and audit entries to and from rows, for every SQL store."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from onrecord.model.canonical import timestamp
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import PASSED_ACTION, SAW_OUTSIDE, STOPPED_ACTION, Prompt, SeenContent
from onrecord.model.vocabulary import Source

# Every write reads a session's scratch, so only the latest of each kind is consulted.
LATEST = 64
READ = "at, actor, action, detail, receipt, verdicts, records, withheld"
IS_READ = f"action NOT IN ('{SAW_OUTSIDE}', '{PASSED_ACTION}')"
# For each session, whether it was given a record and how many of its calls were stopped. `expires`
# is named so that the index by age serves. The principal and the time are to be filled in.
USAGE = f"""SELECT session, count(*) FILTER (WHERE records <> ''),
        count(*) FILTER (WHERE action = '{STOPPED_ACTION}')
    FROM reads WHERE expires IN (true, false) AND principal = {{}} AND at >= {{}}
        AND (records <> '' OR action = '{STOPPED_ACTION}')
    GROUP BY session"""


def usage(rows: Sequence[Sequence[Any]]) -> tuple[set[str], int]:
    """Return the result of `Activity.usage` from the rows of `USAGE`."""
    helped = {session for session, given, _ in rows if session and given}
    return helped, sum(stopped for *_, stopped in rows)


def _prompt(row: Sequence[Any]) -> Prompt:
    return Prompt(text=row[0], long=bool(row[1]), at=datetime.fromisoformat(row[2]))


def _sighting(row: Sequence[Any]) -> SeenContent:
    at = datetime.fromisoformat(row[3])
    return SeenContent(source=Source(row[0]), origin=row[1], fingerprints=row[2], _at=at)


SCRATCH: dict[str, tuple[str, Callable[[Sequence[Any]], Any]]] = {
    "prompts": ("text, long, at", _prompt),
    "sightings": ("source, origin, fingerprints, at", _sighting),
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


def of_read(entry: AuditEntry) -> tuple[str | bool | None, ...]:
    """Return an audit entry's values for the columns of `READ`, then `expires` and `session`."""
    what = (entry.actor, entry.action, entry.detail, entry.receipt_id, entry._verdicts)
    ids = (" ".join(entry.records), " ".join(entry.withheld))
    return timestamp(entry.at), *what, *ids, True, entry._session


def trace_of(sighting: SeenContent, session: str, now: datetime) -> AuditEntry:
    """Return what outlasts the scratch of outside content: its time and its kind of source."""
    return AuditEntry(
        at=now, actor="", action=SAW_OUTSIDE, records=(), detail=sighting.source, _session=session
    )
