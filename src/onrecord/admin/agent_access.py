"""Computes each agent's effective access to each pack from the owner's rights."""

from collections.abc import Iterable

from onrecord.model.rights import Access, Reach
from onrecord.policy.rights_rules import reach
from onrecord.vault.owner import Owner


def access_table(
    owner: Owner, agents: Iterable[str], packs: Iterable[str]
) -> dict[str, dict[str, Access]]:
    """Return the effective access, keyed by pack and then by agent.

    The agent `*` stands for any agent that has no rule of its own.
    """
    rights = owner.rights()
    reaches = {agent: reach(rights, agent) for agent in agents}
    return {pack: {name: _level(r, pack) for name, r in reaches.items()} for pack in packs}


def _level(allowed: Reach, pack: str) -> Access:
    if allowed.may_write(pack):
        return Access.WRITE
    return Access.READ if allowed.may_read(pack) else Access.NONE
