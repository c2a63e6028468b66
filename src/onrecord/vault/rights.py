"""Restricts agents to the packs that the owner allows them.

Code that acts for a session calls `reach` inside the same read or transaction, so a change binds
running sessions at once. A query carries the result as `Selection.readable`, and `Selection.covers`
checks it again on each loaded record. A lookup by id passes it to `verified_records.resolve`.
"""

from datetime import datetime

from onrecord.ledger.declarations import declarations, declare, declared
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import ids_in_packs, require
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.events import Event
from onrecord.model.packs import named_pack
from onrecord.model.queries import Selection
from onrecord.model.records import agent_actor
from onrecord.model.results import Record
from onrecord.model.rights import EVERY, UNLIMITED, Access, Reach, Right
from onrecord.model.sessions import Author
from onrecord.store.interface import Reader

_LINKS = ("derived_from", "replaces", "replaced_by", "clashes")
_TOPIC = "rights"
_SEPARATOR = " on "  # a pack's name has no space


def reach(reader: Reader, author: Author) -> Reach:
    """Return the packs that an author may read and write.

    An author without a session is unrestricted: only the owner acts outside a session, whatever
    agent name an import is filed under.
    """
    if author.session is None:
        return UNLIMITED
    return reach_of(reader, author.actor.removeprefix(agent_actor("")))


def reach_of(reader: Reader, agent: str) -> Reach:
    """Return the packs that the named agent may read and write."""
    if not (rights := in_force(reader)):
        return UNLIMITED
    from onrecord.policy import rights_rules as policy

    return policy.reach(rights, agent)


def readable(reader: Reader, author: Author, selection: Selection) -> Selection:
    """Return the selection narrowed to the packs that the author may read."""
    packs = reach(reader, author).readable
    return selection if packs is None else selection.replace(readable=packs)


def require_readable(reader: Reader, author: Author, given: object) -> Record:
    """Return the record with this id or id prefix, from the packs that the author may read.

    Its links to records in denied packs are removed, since even an id would reveal that such a
    record exists. Raises as `verified_records.require` does.
    """
    packs = reach(reader, author).readable
    record = require(reader, given, packs)
    return record.replace(
        **{n: tuple(ids_in_packs(reader, getattr(record, n), packs)) for n in _LINKS}
    )


def read_right(author: Author, agent: object, pack: object, access: object) -> Right:
    """Validate the arguments of `Owner.grant`, and return them as a `Right`."""
    named = EVERY if pack == EVERY else named_pack(inputs.pack(pack), author.projects)
    if named is None:
        raise InputError("invalid_name", f"Name a pack, or {EVERY} for all of them.")
    return Right(
        agent=EVERY if agent == EVERY else inputs.name(agent, "agent").casefold(),
        pack=named,
        access=inputs.choice(access, Access, "access"),
    )


def in_force(reader: Reader) -> list[Right]:
    """Return the rights that the ledger currently declares."""
    return [_right(e) for _, e in sorted(declared(reader, _TOPIC, (Access.NONE,)).items())]


def latest_change(reader: Reader) -> tuple[datetime, Right | None, Right | None] | None:
    """Return when a right was last set or removed, and that right before and after, if any."""
    if not (events := declarations(reader, [_TOPIC], (Access.NONE,))):
        return None
    same = (event for event in events if event.change.name == events[-1].change.name)
    *_, before, after = None, *(_right(event) if event.change.value else None for event in same)
    return events[-1].at, before, after


def set_right(transaction: Transaction, right: Right) -> None:
    """Declare a right in the ledger, unless it is in force already."""
    if right not in in_force(transaction.store):
        declare(transaction, _TOPIC, f"{right.agent}{_SEPARATOR}{right.pack}", right.access.value)


def remove_right(transaction: Transaction, agent: str, pack: str) -> Right:
    """Withdraw the right that is set for exactly this agent and pack, and return it."""
    for right in in_force(transaction.store):
        if (right.agent, right.pack) == (agent, pack):
            declare(transaction, _TOPIC, f"{agent}{_SEPARATOR}{pack}", "")
            return right
    raise InputError("not_found", "No such right is set. `onrecord pack list` shows them.")


def _right(event: Event) -> Right:
    agent, _, pack = event.change.name.rpartition(_SEPARATOR)
    # An access level that only a later version knows counts as `none`.
    access = next((level for level in Access if level == event.change.value), Access.NONE)
    return Right(agent=agent, pack=pack, access=access)
