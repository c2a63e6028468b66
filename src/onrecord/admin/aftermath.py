"""Finds what an erasure leaves: whether it has happened, and what has nothing in its place."""

from collections.abc import Sequence

from onrecord.admin.record_pages import PAGE, audit_shown
from onrecord.ledger.verified_records import decode_event, load, resolve
from onrecord.model.events import Role
from onrecord.model.results import Erasure, Record
from onrecord.model.vocabulary import Status
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner
from onrecord.vault.staleness.rivals import latest_versions


def are_erased(owner: Owner, ids: Sequence[str]) -> bool:
    """Return whether there are ids, and each is that of a record which has been forgotten."""
    with context_of(owner).store.reading(owner.principal) as reader:
        return bool(ids) and all(
            resolve(reader, given, forgotten=True) and not resolve(reader, given) for given in ids
        )


def left_out_of_use(owner: Owner, erasure: Erasure) -> list[Record]:
    """Return the first page of the records that only the erased ones had replaced.

    Forgetting a correction does not bring back the old value, so the owner has to be told of it.
    The result is the same for a preview and for the erasure itself.
    """
    gone = {item.id for item in erasure.records}
    with context_of(owner).store.reading(owner.principal) as reader:
        events = filter(None, map(decode_event, reader.events_naming(gone, (Role.SUBJECT,))))
        aimed_at = {i for event in events for i in event.change.replaces}
        standings = reader.standings(sorted(aimed_at - gone - {*erasure.reactivated}))
        ids = [
            record_id
            for record_id, standing in standings.items()
            if standing.status is Status.SUPERSEDED
            and not gone.isdisjoint(standing.replaced_by)
            and latest_versions(reader, standing.replaced_by) <= gone
        ]
        records = load(reader, ids[:PAGE])
    audit_shown(owner, "preview_forget", list(records))
    return list(records.values())
