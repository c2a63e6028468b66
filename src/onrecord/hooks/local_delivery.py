"""Delivery from a local vault."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from onrecord.hooks.site import HookSite
from onrecord.model.hooks import Briefing, Cue

if TYPE_CHECKING:
    from onrecord.model.sessions import Author
    from onrecord.vault.context import Context
    from onrecord.vault.sessions.watching import Watch


def deliver_locally(
    site: HookSite, cue: Cue, open_vault: "Callable[[], tuple[Context, Author, Watch]]"
) -> Briefing | None:
    """Return what memory has to say on a cue. `open_vault` is called only if it is needed."""
    from onrecord.delivery.service import deliver

    return deliver(*open_vault(), cue)
