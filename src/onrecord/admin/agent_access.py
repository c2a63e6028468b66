"""Computes each agent's effective access to each pack, and changes the owner's rights."""

from collections.abc import Iterable
from datetime import datetime

from onrecord.model.errors import InputError
from onrecord.model.hosts import HOSTS
from onrecord.model.records import agent_actor
from onrecord.model.rights import EVERY, Access, Reach
from onrecord.model.value import Value
from onrecord.policy.rights_rules import reach
from onrecord.vault import rights
from onrecord.vault.handles import context_of, owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.writes.names import refuse_credential


class RightChange(Value):
    """A change to the right of one agent on one pack. None stands for no right being set."""

    at: datetime
    agent: str
    pack: str
    before: Access | None
    after: Access | None


def access_table(
    owner: Owner, agents: Iterable[str], packs: Iterable[str]
) -> dict[str, dict[str, Access]]:
    """Return the effective access, keyed by pack and then by agent.

    The agent `*` stands for any agent that has no rule of its own.
    """
    in_force = owner.rights()
    reaches = {agent: reach(in_force, agent) for agent in agents}
    return {pack: {name: _level(r, pack) for name, r in reaches.items()} for pack in packs}


def unknown_names(owner: Owner, agent: str, pack: str) -> list[str]:
    """Return a sentence for each of the two names that this memory has never met.

    A right with a mistyped name would leave the intended pack open unnoticed.
    """
    context, author = owner_parts(owner)
    right, said = rights.read_right(author, agent, pack, Access.NONE), []
    with context.store.reading(owner.principal) as reader:
        writers, packs = reader.writers(), {row[2] for row in reader.tally()}
    has_written = agent_actor(right.agent) in map(str.casefold, writers)
    if not (right.agent in (EVERY, *HOSTS) or has_written or owner.audit(agent=agent, limit=1)):
        said.append(f"No agent {right.agent} has used this memory yet.")
    if right.pack not in (EVERY, *packs, *author.projects):
        said.append(f"There is no pack {right.pack} yet.")
    return said


def change_right(
    owner: Owner, agent: str, pack: str, access: str, seen: str | None
) -> datetime | None:
    """Set a right or, if `access` is empty, remove it. Return when, or None if it was so already.

    Args:
        seen: The access that the owner saw it have, which is empty if it was not set. None changes
            it whatever it is.

    Raises:
        InputError: A name or the access is invalid, or the right is not as it was seen.
    """
    context, author = owner_parts(owner)
    right = rights.read_right(author, agent, pack, access or Access.NONE)
    for field, name in (("agent", agent), ("pack", pack)):
        refuse_credential(name, field)
    with context.transaction(owner.principal) as transaction:
        table = {(r.agent, r.pack): r.access for r in rights.in_force(transaction.store)}
        if (now := table.get((right.agent, right.pack), "")) == access:
            return None
        if seen not in (None, now):
            raise InputError("changed", "That right has changed since you saw it. Look again.")
        if access:
            rights.set_right(transaction, right)
        else:
            rights.remove_right(transaction, right.agent, right.pack)
        return transaction.now


def latest_change(owner: Owner) -> RightChange | None:
    """Return the last change to any right, if there has been one."""
    with context_of(owner).store.reading(owner.principal) as reader:
        found = rights.latest_change(reader)
    if found is None:
        return None
    at, before, after = found
    if (right := after or before) is None:
        return None
    return RightChange(
        at=at,
        agent=right.agent,
        pack=right.pack,
        before=before.access if before else None,
        after=after.access if after else None,
    )


def _level(allowed: Reach, pack: str) -> Access:
    if allowed.may_write(pack):
        return Access.WRITE
    return Access.READ if allowed.may_read(pack) else Access.NONE
