"""Finds the packs that may hold a project's earlier memory, to offer them to the owner."""

import os
from collections.abc import Callable, Collection

from onrecord.model.digests import digest_of
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.store.flags import FlagFiles
from onrecord.vault.workspace.project_register import Checkout, ProjectRegister
from onrecord.vault.workspace.projects import pack_for, project_name

_STARTS_WITH_OFFER = 3


def candidates(
    register: ProjectRegister, checkout: Checkout, in_use: Collection[str] | None
) -> list[str]:
    """Return the packs that may be a checkout's although it does not have them, likeliest first.

    Besides those that the register noted, they are the packs of a project of the same name, and of
    a folder next to this one that vanished before the register could see it.

    Args:
        in_use: The packs that hold records, or None if only a team server knows.
    """
    own, others = register.packs_of(checkout), register.checkouts()
    found = [pack for noted in checkout.candidates for pack in register.joined_with(noted)]
    if in_use is not None:
        names = set(map(project_name, own))
        # A repository without a remote that is still in its place is another one.
        others = [each for each in others if each.fingerprints or os.path.isdir(each.git_folder)]
        alive = {e.folder_pack for e in others if not (e.fingerprints and e.is_gone)}
        seen = {each.folder_pack for each in others}
        for pack in sorted(p for p in in_use if p.startswith(PROJECT_PREFIX) and p not in alive):
            if project_name(pack) in names or (pack not in seen and _was_next_to(checkout, pack)):
                found.append(pack)
        found = [pack for pack in found if pack in in_use]
    return [pack for pack in dict.fromkeys(found) if pack not in (*own, *checkout.declined)]


def offer_at_start(
    vault_folder: str, folder: str | None, packs_in_use: Callable[[], Collection[str] | None]
) -> str | None:
    """Return the notice that offers a join, in the first few sessions after a project changed."""
    register = ProjectRegister(vault_folder)
    if not (checkout := register.checkout(folder)):
        return None
    starts = FlagFiles(vault_folder, "project-starts")
    name = digest_of(*checkout.own_packs, *checkout.candidates)
    if len(starts.get(name) or "") >= _STARTS_WITH_OFFER:
        return None
    starts.append(name, ".")
    in_use = packs_in_use()
    has_memory = in_use is None or any(pack in in_use for pack in register.packs_of(checkout))
    if has_memory and not checkout.candidates:
        return None  # a name alone is too little to trouble the user of a project that is under way
    if not (found := candidates(register, checkout, in_use)):
        return None
    return f"{doubt(found[0])} If so, run `onrecord project join {found[0]}` here."


def doubt(pack: str) -> str:
    """Return the sentence that says that a pack may be this project's."""
    return f"The memory in {pack} is not shown here, but may be this project's under another name."


def _was_next_to(checkout: Checkout, pack: str) -> bool:
    """Return whether a pack is that of a missing folder beside the checkout's."""
    parent, name = os.path.dirname(os.path.dirname(checkout.git_folder)), project_name(pack)
    # A pack's name keeps neither capitals nor the marks between words.
    spellings = {n.replace("-", mark) for n in (name, name.title()) for mark in "-_. "}
    folders = (os.path.join(parent, spelling, ".git") for spelling in spellings)
    return any(pack_for(folder) == pack and not os.path.exists(folder) for folder in folders)
