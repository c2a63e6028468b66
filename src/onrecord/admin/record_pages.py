"""Helpers that load a page of verified records and audit what was shown."""

from collections.abc import Sequence

from onrecord.ledger.verified_records import load
from onrecord.model import inputs
from onrecord.model.results import Page
from onrecord.model.sessions import Author
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.staleness.judge import Staleness

PAGE = 25


def read_offset(offset: object) -> int:
    """Validate a paging offset, and return it as an integer."""
    return inputs.number(offset, "offset", 0, 1 << 40)


def page_of(
    context: Context, reader: Reader, author: Author, ids: Sequence[str], omitted: int
) -> Page:
    """Load these records as a `Page`, marking stale ones and listing damaged ones."""
    staleness, found = Staleness(context, reader, author), load(reader, ids)
    return Page(
        records=tuple(map(staleness.marked, found.values())),
        omitted=max(omitted, 0),
        damaged=tuple(record_id for record_id in ids if record_id not in found),
    )


def audit_shown(owner: Owner, action: str, ids: Sequence[str]) -> None:
    """Write an audit entry that these records were shown to the owner, if there are any."""
    if ids:
        context, author = owner_parts(owner)
        context.audit_read(owner.principal, author.actor, action, ids)
