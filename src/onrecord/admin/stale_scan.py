"""Looks for stale records, one batch at a time.

Staleness depends on the clock, on files and on the shared state, so no index can hold it.
"""

from onrecord.admin.record_pages import PAGE, audit_shown, read_offset
from onrecord.ledger.verified_records import load
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.staleness.judge import Staleness

STRETCH = 1_000

_IN_USE = Selection(statuses=(Status.ACTIVE,))
_MOST_CHECKED = 8 * PAGE


class StaleScan(Value):
    """The stale records found in one batch, and how far the scan has got."""

    stale: tuple[Record, ...]
    reached: int  # how many active records, from the newest, have been scanned
    total: int


def sweep(owner: Owner, offset: int = 0, most: int = PAGE) -> StaleScan:
    """Scan the active records from `offset`, newest first, for up to `most` stale ones.

    One call covers at most `STRETCH` records, and fully checks only a limited number of suspects.
    Pass the result's `reached` as the next offset to continue.
    """
    context, author = owner_parts(owner)
    stale: list[Record] = []
    reached, checked = read_offset(offset), 0
    with context.store.reading(owner.principal) as reader:
        staleness, total = Staleness(context, reader, author), reader.count(_IN_USE)
        ids = reader.find(_IN_USE, STRETCH, offset)
        rows = reader.records(ids)
        for record_id in ids:
            if len(stale) == most or checked == _MOST_CHECKED:
                break
            reached += 1
            if (row := rows.get(record_id)) and row.content and staleness.may_be_stale(row.content):
                checked += 1
                records = map(staleness.marked, load(reader, [record_id]).values())
                stale += [record for record in records if record.stale_because]
    audit_shown(owner, "state_fresh", [record.id for record in stale])
    return StaleScan(stale=tuple(stale), reached=reached if ids else total, total=total)
