"""What the modules here share: the owner's handle, and a page of checked records."""

from collections.abc import Sequence
from copy import copy

from onrecord.model import inputs
from onrecord.model.results import Page
from onrecord.model.sessions import Author
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.ledger.checking import load
from onrecord.vault.owner import Owner
from onrecord.vault.reads.staleness import Staleness

PAGE = 25


def from_afar(owner: Owner) -> Owner:
    """The same handle for someone on another machine, for whom no file of this one is read."""
    remote = copy(owner)
    remote._author = owner._author.replace(remote=True, roots=(), projects=())
    return remote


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
        owner._context.audit_read(owner.principal, owner._author.actor, action, ids)
