"""Finds concurrent revisions: records in use that descend from one record, by different lines.

Only two devices can make them, each revising before it had heard from the other. They are found
by their links, so neither their wording nor the query matters.
"""

from collections.abc import Collection

from onrecord.language.words import wording
from onrecord.ledger.verified_records import decode_event
from onrecord.model.events import Role
from onrecord.model.vocabulary import Status
from onrecord.store.interface import Reader

# A recall cannot afford to walk the whole history of a row that changes every day.
_VERSIONS_BACK = 32


def rivals_of(reader: Reader, record_id: str) -> list[str]:
    """Return the other records in use that replaced an earlier version of this one.

    Those with the same wording are left out.
    """
    line, frontier = {record_id}, {record_id}
    branches: set[str] = set()
    for _ in range(_VERSIONS_BACK):
        events = map(decode_event, reader.events_naming(frontier, (Role.SUBJECT,)))
        targets = {target for event in events if event for target in event.change.replaces}
        standings = reader.standings(targets - line)
        frontier = {i for i, standing in standings.items() if line & set(standing.replaced_by)}
        if not frontier:
            break
        line |= frontier
        branches.update(*(standings[i].replaced_by for i in frontier))
    others = latest_versions(reader, branches - line) - {record_id}
    rows = reader.records([record_id, *others]) if others else {}
    wordings = {i: wording(row.content.text) for i, row in rows.items() if row.content}
    return sorted(i for i in others if wordings.get(i) != wordings.get(record_id))


def latest_versions(reader: Reader, ids: Collection[str]) -> set[str]:
    """Return the records in use that are among these, or that have replaced them."""
    seen, frontier = set(ids), set(ids)
    latest: set[str] = set()
    while frontier:
        standings = reader.standings(frontier)
        latest.update(i for i, standing in standings.items() if standing.status is Status.ACTIVE)
        frontier = {i for standing in standings.values() for i in standing.replaced_by} - seen
        seen |= frontier
    return latest
