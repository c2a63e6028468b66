"""What the modules here share: a page of checked records, and its audit."""

from collections.abc import Sequence

from onrecord.ledger.verified_records import load
from onrecord.model import inputs
from onrecord.model.results import Page
from onrecord.model.sessions import Author
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.handles import behind
from onrecord.vault.owner import Owner
from onrecord.vault.staleness.judge import Staleness

PAGE = 25


def read_offset(offset: object) -> int:
    return inputs.number(offset, "offset", 0, 1 << 40)


def page_of(
    context: Context, reader: Reader, author: Author, ids: Sequence[str], omitted: int
) -> Page:
    staleness, found = Staleness(context, reader, author), load(reader, ids)
    return Page(
        records=tuple(map(staleness.marked, found.values())),
        omitted=max(omitted, 0),
        damaged=tuple(record_id for record_id in ids if record_id not in found),
    )


def note_shown(owner: Owner, action: str, ids: Sequence[str]) -> None:
    if ids:
        context, author = behind(owner)
        context.audit_read(owner.principal, author.actor, action, ids)
