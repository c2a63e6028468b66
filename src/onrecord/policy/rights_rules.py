"""Computes what one agent may read and write from the owner's grants and denials."""

from collections.abc import Collection, Mapping

from onrecord.model.rights import EVERY, Access, PackSet, Reach, Right

_LEAST_FIRST = tuple(Access)


def reach(rights: Collection[Right], agent: str) -> Reach:
    """Return the packs that an agent may read and those that it may write."""
    table = {(right.agent, right.pack): right.access for right in rights}
    packs = sorted({EVERY, *(right.pack for right in rights)})
    granted = {pack: _access(table, agent.casefold(), pack) for pack in packs}
    return Reach(
        readable=_packs_with(granted, {Access.READ, Access.WRITE}),
        writable=_packs_with(granted, {Access.WRITE}),
    )


def _access(table: Mapping[tuple[str, str], Access], agent: str, pack: str) -> Access:
    """Return an agent's access to one pack, which is write access if no rule applies.

    The most specific rule wins. Of two that are equally specific, the stricter wins.
    """
    general = (EVERY, EVERY)
    for keys in ({(agent, pack)}, {(agent, EVERY), (EVERY, pack)} - {general}, {general}):
        if found := [table[key] for key in keys if key in table]:
            return min(found, key=_LEAST_FIRST.index)
    return Access.WRITE


def _packs_with(granted: Mapping[str, Access], enough: set[Access]) -> PackSet | None:
    """Return the packs whose access is in `enough`, or None if that is all of them."""
    others = granted[EVERY] in enough
    named = tuple(pack for pack, access in granted.items() if (access in enough) != others)
    return None if others and not named else PackSet(others=others, named=named)
